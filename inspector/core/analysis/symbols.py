"""The table of host and device symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Described, Names
from inspector.core.model import records
from inspector.core.model.records import Source
from inspector.core.table import name_blocks
from inspector.core.table.columns import plain
from inspector.core.table.table import Table

_COLUMNS = "symbol", "name", "family", "defined", "source", "member", "side", "kind", "binding"
_ALL_FLAGS = range(128)
_DEFINED = [None if flags & records.UNSTATED else bool(flags & records.DEFINED) for flags in _ALL_FLAGS]
_KINDS = ["kernel" if flags & records.KERNEL else "function" if flags & records.CODE else None for flags in _ALL_FLAGS]
_BINDINGS = [
    next((word for bit, word in ((records.UNSTATED, None), (records.LOCAL, "local"), (records.HIDDEN, "hidden"),
                                 (records.WEAK, "weak")) if flags & bit), "global")
    for flags in _ALL_FLAGS
]  # fmt: skip
_BY_FLAGS: dict[str, Sequence[Any]] = {"defined": _DEFINED, "kind": _KINDS, "binding": _BINDINGS}
_PLACES = "source", "member", "side"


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


class Stream:
    """Rows that workers name and format as they are written out, so that no process holds them all."""

    def __init__(
        self, listed: Sequence[Listing], names: Names, loader: Loader, columns: Iterable[str] = _COLUMNS
    ) -> None:
        self._listed, self._names, self._loader = listed, names, loader
        self.names = list(columns)

    def __len__(self) -> int:
        return sum(len(listing.flags) for listing in self._listed)

    def occurring(self, name: str) -> Sequence[Any]:
        if name in _BY_FLAGS:
            return [_BY_FLAGS[name][flags] for listing in self._listed for flags in set(listing.flags)]
        if name in _PLACES:
            return [getattr(listing, name) for listing in self._listed if listing.flags]
        return [""]  # The names are texts, of lengths that are not known yet.

    def only(self, names: Iterable[str]) -> Stream:
        return Stream(self._listed, self._names, self._loader, names)

    def by_blocks(self, function: Callable[[Table], str]) -> Iterator[str]:
        work = partial(_written, function, self.names)
        return chain.from_iterable(self._names.each(_chunks(self._listed), work, self._loader, "family" in self.names))

    def whole(self) -> Table:
        return table(self._listed, self._names, self._loader).only(self.names)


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
        for name in _PLACES:
            columns[name] += [getattr(listing, name)] * len(listing.flags)
    for name, values in _BY_FLAGS.items():
        columns[name] = list(map(values.__getitem__, flags))
    return Table({**columns, "name": names, "family": families})


def _chunks(listed: Iterable[Listing]) -> list[_Chunk]:
    chunks: list[_Chunk] = []
    for listing in listed:
        start = 0
        for symbols in name_blocks.in_blocks(listing.symbols):
            if not chunks or len(chunks[-1]) + len(symbols) > name_blocks.BLOCK:
                chunks.append(_Chunk())
            chunks[-1].add(listing._replace(symbols=symbols, flags=listing.flags[start : start + len(symbols)]))
            start += len(symbols)
    return chunks


def _other_listings(source: Source) -> Iterator[Listing]:
    """A device symbol is listed once for each member, however many architectures have it."""
    device: dict[tuple[str | None, str | None], dict[str, int]] = {}
    for symbol, kind, member in source.findings.functions.fields("symbol", "kind", "member"):
        is_mention = source.is_loose_text and not kind
        flags = records.DEFINED_KERNEL if kind == "kernel" else records.DEFINED_FUNCTION
        if is_mention:
            flags = records.CODE | records.UNSTATED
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
