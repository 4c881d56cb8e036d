"""The table of host and device symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from inspector.core import packed, records
from inspector.core.columns import plain
from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Described, Names
from inspector.core.records import Source
from inspector.core.table import Table

_COLUMNS = "symbol", "name", "family", "defined", "source", "member", "side", "kind", "binding"
_ALL_FLAGS = range(128)
_DEFINED = [None if flags & records.UNSTATED else bool(flags & records.DEFINED) for flags in _ALL_FLAGS]
_KINDS = ["kernel" if flags & records.KERNEL else "function" if flags & records.CODE else None for flags in _ALL_FLAGS]
_BINDINGS = [
    next((word for bit, word in ((records.UNSTATED, None), (records.LOCAL, "local"), (records.HIDDEN, "hidden"),
                                 (records.WEAK, "weak")) if flags & bit), "global")
    for flags in _ALL_FLAGS
]  # fmt: skip


class Listing(NamedTuple):
    """Symbols of one place."""

    source: str
    member: str | None
    side: str | None
    symbols: Sequence[str]
    flags: bytes


class _Chunk:
    """Listings that one worker names at a time. It iterates as their symbols."""

    def __init__(self) -> None:
        self.listings: list[Listing] = []
        self._size = 0

    def add(self, listing: Listing) -> None:
        self.listings.append(listing)
        self._size += len(listing.flags)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(listing.symbols for listing in self.listings)


def listings(sources: Sequence[Source], host_tables_only: bool = False) -> Iterator[Listing]:
    for source in sources:
        for table in source.findings.tables:
            if table.platform != "cuda":
                side = None if table.platform == "text" else "host"
                yield Listing(source.label, table.member, side, table.names, table.flags)
        if not host_tables_only:
            yield from _other_listings(source)


def table(listed: Sequence[Listing], names: Names, loader: Loader, query: str = "") -> Table:
    if query.strip():  # only the rows that match need come back from the workers
        _table([], [], []).filter(query)  # This refuses a field that symbols lack.
        parts = list(names.each(_chunks(listed), partial(_matching, query), loader))
        return Table({name: [value for part in parts for value in part.columns[name]] for name in _COLUMNS})
    if len({listing.member for listing in listed}) > 2:  # the members of an archive share many symbols
        symbols = list(chain.from_iterable(listing.symbols for listing in listed))
        names.add(symbols, loader)
        return _table(listed, *map(plain, names.columns(symbols).values()))
    return _table(listed, *names.describe(_chunks(listed), loader))


class Stream(Table):
    """A table only for writing out: workers name and format its rows, and nothing holds them all.

    Its columns have one row without a name for each kind of symbol, which is enough to lay them out.
    """

    def __init__(self, listed: Sequence[Listing], names: Names, loader: Loader) -> None:
        kinds = [(listing, bytes(set(listing.flags))) for listing in listed]
        samples = [listing._replace(symbols=[""] * len(flags), flags=flags) for listing, flags in kinds]
        blanks = [""] * sum(len(flags) for _, flags in kinds)
        super().__init__(_table(samples, blanks, blanks).columns)
        self._chunks, self._names, self._loader = _chunks(listed), names, loader

    def __len__(self) -> int:
        return sum(map(len, self._chunks))

    def only(self, names: Iterable[str]) -> Table:
        narrower = copy(self)
        narrower.stored = narrower.columns = super().only(names).columns  # type: ignore[assignment]
        return narrower

    def by_blocks(self, function: Callable[[Table], str]) -> Iterator[str]:
        work = partial(_written, function, list(self.columns))
        return chain.from_iterable(self._names.each(self._chunks, work, self._loader, "family" in self.columns))


def _written(function: Callable[[Table], str], columns: list[str], chunk: _Chunk, described: Described) -> list[str]:
    return list(_table(chunk.listings, *described).only(columns).by_blocks(function))


def _matching(query: str, chunk: _Chunk, described: Described) -> Table:
    return _table(chunk.listings, *described).filter(query)


def _table(listed: Iterable[Listing], names: Sequence[str], families: Sequence[str]) -> Table:
    columns: dict[str, Any] = {name: [] for name in _COLUMNS}
    flags = bytearray()
    for listing in listed:
        columns["symbol"] += listing.symbols
        flags += listing.flags
        for name in ("source", "member", "side"):
            columns[name] += [getattr(listing, name)] * len(listing.flags)
    for name, values in (("defined", _DEFINED), ("kind", _KINDS), ("binding", _BINDINGS)):
        columns[name] = list(map(values.__getitem__, flags))
    return Table({**columns, "name": names, "family": families})


def _chunks(listed: Iterable[Listing]) -> list[_Chunk]:
    chunks: list[_Chunk] = []
    for listing in listed:
        start = 0
        for symbols in packed.in_blocks(listing.symbols):
            if not chunks or len(chunks[-1]) + len(symbols) > packed.BLOCK:
                chunks.append(_Chunk())
            chunks[-1].add(listing._replace(symbols=symbols, flags=listing.flags[start : start + len(symbols)]))
            start += len(symbols)
    return chunks


def _other_listings(source: Source) -> Iterator[Listing]:
    """A device symbol is listed once for each member, however many architectures have it."""
    device: dict[tuple[str | None, str | None], dict[str, int]] = {}
    for symbol, kind, member in source.findings.functions.fields("symbol", "kind", "member"):
        is_mention = source.is_loose_text and not kind
        flags = records.CODE | records.KERNEL * (kind == "kernel")
        flags |= records.UNSTATED if is_mention else records.DEFINED
        device.setdefault((member, None if is_mention else "device"), {})[symbol] = flags
    for table in source.findings.tables:
        if table.platform == "cuda":
            known = device.setdefault((table.member, "device"), {})
            for symbol, flags in zip(table.names, table.flags, strict=True):
                known[symbol] = known.get(symbol, 0) | flags
    for reference in source.findings.references:
        side = "device" if reference.on_device else "host"
        device.setdefault((reference.member, side), {}).setdefault(reference.symbol, 0)
    for (member, listed_side), symbols in device.items():
        yield Listing(source.label, member, listed_side, list(symbols), bytes(symbols.values()))
