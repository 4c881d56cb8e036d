"""Prices plans. Whole images are simply counted; of those that a plan only changes, a sample is cut and measured."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from inspector.core.analysis.build import Build
from inspector.core.analysis.savings.plan import Place, Plan
from inspector.core.model.records import Edit, Measured, Payload, Source, Wanted

# So much is measured for each plan and kind of image. Compressing for size is slow, so it has a count too.
_SAMPLE_BYTES, _SLOW_IMAGES = 24 << 20, 8
# A kernel's host stub, its registration and its entries in the tables, beyond the copies of its name.
_HOST_BYTES, _NAME_COPIES, _HOST_ZIPPED = 400, 3, 0.15
_FUNCTION_BYTES = 150  # of any other host function: its unwinding, and its entries in the dynamic tables
_HEADER = 64  # that stays when an image is edited


class Price(NamedTuple):
    file_bytes: int
    download_bytes: int


class Stock(NamedTuple):
    """One image and its functions."""

    place: Place
    payload: Payload
    shares: dict[str, float]  # by symbol, of the image's bytes
    has_lines: bool

    @property
    def can_be_tried(self) -> bool:
        return self.payload.arch.startswith(("sm", "compute"))


def _stock_of(source: Source) -> list[Stock]:
    findings = source.findings
    sizes: dict[tuple[str | None, int | None, str], dict[str, float]] = {}
    for symbol, size, member, offset, arch in findings.functions.fields(
        "symbol", "size_bytes", "member", "image_offset", "arch"
    ):
        if size:
            sizes.setdefault((member, offset, arch), {})[symbol] = size
    for kernel in findings.bare_kernels:
        sizes.setdefault((kernel.member, kernel.offset, kernel.arch), {}).setdefault(kernel.symbol, 1)
    stock = []
    for payload in findings.payloads:
        own = sizes.get((*payload[:2], payload.arch), {})
        whole = sum(own.values()) if payload.arch.startswith(("sm", "compute")) else payload.size
        shares = {symbol: size / whole for symbol, size in own.items()}
        stock.append(Stock((source.label, *payload[:2]), payload, shares, any(findings.debugged)))
    return stock


class _Change(NamedTuple):
    stock: Stock
    edit: Edit
    guess: float  # of the bytes saved, to which the measurements are proportioned


class Pricer:
    def __init__(self, build: Build) -> None:
        self._build = build
        self.sources = [source for source in build.sources if source.is_binary]
        self.stock = [stock for source in self.sources for stock in _stock_of(source)]
        self._units: dict[Place, list[Stock]] = {}  # the images of each source file
        for stock in self.stock:
            self._units.setdefault((*stock.place[:2], stock.payload.container), []).append(stock)

    def _is_dropped(self, stock: Stock, plan: Plan) -> bool:
        return stock.payload.arch in plan.archs or (plan.leftovers and stock.payload.is_leftover)

    def dropped_bytes(self, plan: Plan) -> int:
        """Of the images that go whole, which takes no measuring."""
        return sum(stock.payload.stored for stock in self.stock if self._is_dropped(stock, plan))

    def _changes(self, plan: Plan) -> list[list[_Change]]:
        """By kind of image, each in a random but repeatable order."""
        copies: dict[Place, set[str]] = {}
        for place, symbol in plan.copies:
            copies.setdefault(place, set()).add(symbol)
        kinds: dict[tuple[object, ...], list[_Change]] = {}
        for stock in self.stock:
            dropped = (plan.symbols.intersection(stock.shares) if plan.symbols else frozenset()) | copies.get(
                stock.place, set()
            )
            edit = Edit(dropped, plan.lines and stock.has_lines, plan.compress)
            if any(edit) and not self._is_dropped(stock, plan):
                share = (
                    1 if edit.without_lines or edit.compressed else sum(stock.shares.get(name, 0) for name in dropped)
                )
                kind = stock.payload.arch[:2], stock.payload.method, bool(dropped)
                kinds.setdefault(kind, []).append(_Change(stock, edit, share * stock.payload.stored))
        chance = random.Random(0)
        for changes in kinds.values():  # Those that promise more tend to come earlier.
            changes.sort(key=lambda change: chance.expovariate(1) / max(change.guess, 1) ** 0.5)
        return list(kinds.values())

    def prices(self, plans: Sequence[Plan]) -> list[Price]:
        changes = list(map(self._changes, plans))
        trials: dict[Place, list[Edit]] = {}
        for kind in (kind for kinds in changes for kind in kinds if kind[0].stock.can_be_tried):
            room = _SAMPLE_BYTES
            for number, (stock, edit, _) in enumerate(kind):
                if not number or (
                    stock.payload.size <= room
                    and not (edit.compressed and number >= _SLOW_IMAGES and room < _SAMPLE_BYTES * 0.75)
                ):
                    room -= stock.payload.size
                    trials.setdefault(stock.place, []).append(edit)
        measured = self._measured(trials)
        return [self._price(plan, kinds, trials, measured) for plan, kinds in zip(plans, changes, strict=True)]

    def _measured(self, trials: dict[Place, list[Edit]]) -> dict[Place, Measured]:
        sources = [source for source in self.sources if source.findings.payloads or source.findings.host_sections]
        paths = {source.label: source.path for source in sources}
        by_path = {(paths[label], member, offset or 0): edits for (label, member, offset), edits in trials.items()}
        read = self._build.read_again(sources, Wanted(functions=False, trials=by_path))
        return {
            (source.label, found.member, found.offset): found
            for source, findings in zip(sources, read, strict=True)
            for found in findings.measured
        }

    def _price(
        self, plan: Plan, kinds: list[list[_Change]], trials: dict[Place, list[Edit]], measured: dict[Place, Measured]
    ) -> Price:
        def zipped(stock: Stock) -> int:
            found = measured.get(stock.place)
            return min(found.zipped, stock.payload.stored) if found else stock.payload.stored

        gone = [stock for stock in self.stock if self._is_dropped(stock, plan)]
        parts: list[tuple[float, float]] = [(stock.payload.stored, zipped(stock)) for stock in gone]
        for kind in kinds:
            tried, untried = [], []
            for change in kind:
                stock, edits = change.stock, trials.get(change.stock.place, [])
                outcomes = measured[stock.place].outcomes if stock.place in measured else ()
                if outcomes and change.edit in edits:
                    stored, download = outcomes[edits.index(change.edit)]
                    tried.append(
                        (change.guess, max(stock.payload.stored - _HEADER - stored, 0), zipped(stock) - download)
                    )
                else:
                    untried.append(change)
            parts += [saved[1:] for saved in tried]
            if guessed := sum(saved[0] for saved in tried):
                scale = sum(change.guess for change in untried) / guessed
                parts += [(stored * scale, download * scale) for _, stored, download in tried]
            else:
                parts += [_in_proportion(change, zipped(change.stock)) for change in untried]
        for source in self.sources:
            for section in source.findings.host_sections:
                if section.category in plan.host_categories and (found := measured.get((source.label, *section[:2]))):
                    parts.append((section.size, found.zipped))
        host = self._host_bytes(plan)
        parts.append((host, host * _HOST_ZIPPED))
        return Price(round(sum(part[0] for part in parts)), round(sum(part[1] for part in parts)))

    def _host_bytes(self, plan: Plan) -> int:
        """Each source file that holds a kernel registers it, and has a stub to launch it."""
        has_host = {source.label for source in self.sources if source.findings.host_sections}
        total = sum(size + len(symbol) + _FUNCTION_BYTES for symbol, size in plan.launchers)
        for unit, images in self._units.items():
            if unit[0] in has_host and (plan.symbols or plan.copies):
                going = set[str]().union(*(plan.symbols.intersection(stock.shares) for stock in images))
                going.update(
                    symbol for symbol in (images[0].shares if plan.copies else ())
                    if all((stock.place, symbol) in plan.copies for stock in images if symbol in stock.shares)
                )  # fmt: skip
                total += sum(_HOST_BYTES + _NAME_COPIES * len(symbol) for symbol in going)
        return total


def _in_proportion(change: _Change, zipped: int) -> tuple[float, float]:
    payload = change.stock.payload
    kept = 1 - sum(change.stock.shares.get(name, 0) for name in change.edit.dropped)
    if change.edit.compressed and not payload.method:
        after = zipped * kept  # zstd does at least as well as a zip file.
        return payload.stored - after, zipped - after
    return payload.stored * (1 - kept), zipped * (1 - kept)
