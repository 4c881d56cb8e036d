"""Where the bytes go. Each byte is counted once, so every grouping has the same totals."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from inspector.core.loading.naming import Names
from inspector.core.names.spelling import stable_symbol
from inspector.core.readers.reading import UNPACKED
from inspector.core.records import Function, Source
from inspector.core.table import Table

GROUPINGS = ("family", "kernel", "arch", "source", "member", "category", "duplicates")
HOST = "host code and other data"
_PIECE = (*Function._fields, "source", "category")


def by_name(by: str, query: str) -> bool:
    """Whether the functions' names are needed."""
    return by in ("family", "kernel", "duplicates") or bool(query.strip())


def sizes(sources: Sequence[Source], names: Names, by: str, query: str = "") -> Table:
    sources = [source for source in sources if source.is_binary]
    pieces = _pieces(sources, with_functions=by_name(by, query))
    if by_name(by, query):
        for column, known in (("name", names.name), ("family", names.family)):
            pieces.columns[column] = [known.get(symbol, symbol) for symbol in pieces.columns["symbol"]]
    pieces = pieces.filter(query)
    return _duplicates(pieces) if by == "duplicates" else _grouped(pieces, by)


def _pieces(sources: Sequence[Source], with_functions: bool) -> Table:
    """Bytes that no function owns are named for their category, in square brackets."""
    rows: list[tuple[Any, ...]] = []
    for source in sources:
        rest = source.size
        if with_functions:
            place = source.label, "functions"
            rows += [row + place for row in source.findings.functions if row.size_bytes is not None]
        totals: dict[tuple[str, str | None, str | None], list[int]] = {}
        for extent in source.findings.extents:
            rest += extent.stored if extent.category == UNPACKED else -extent.stored
            if extent.category != UNPACKED and not (with_functions and extent.owned):
                total = totals.setdefault((extent.category, extent.arch, extent.member), [0, 0])
                total[0] += extent.size
                total[1] += extent.stored
        totals[HOST, None, None] = [rest, rest]
        rows += [
            (
                *Function(f"[{category}]", arch, member=member, size_bytes=size, stored_bytes=stored),
                source.label,
                category,
            )
            for (category, arch, member), (size, stored) in totals.items()
            if size or stored
        ]
    return Table.of(_PIECE, rows)


def _grouped(pieces: Table, by: str) -> Table:
    columns = pieces.columns
    keys = columns["name" if by == "kernel" else by]
    size: Counter[str | None] = Counter()
    stored: Counter[str | None] = Counter()
    for key, own, share in zip(keys, columns["size_bytes"], columns["stored_bytes"], strict=True):
        size[key] += own
        stored[key] += share
    counts = Counter(key for key, kind in zip(keys, columns["kind"], strict=True) if kind)
    total = size.total() or 1
    rows = [
        (key or f"[{HOST}]", own, stored[key], round(100 * own / total, 2), counts.get(key))
        for key, own in sorted(size.items(), key=lambda item: (-item[1], item[0] or ""))
    ]
    table = Table.of(("name", "bytes", "stored_bytes", "percent", "functions"), rows)
    return table if by in ("family", "kernel") else table.only(list(table.columns)[:-1])


def _duplicates(pieces: Table) -> Table:
    """Functions compiled more than once for one architecture. All copies but the largest are waste."""
    stable = {symbol: stable_symbol(symbol, keep_file=False) for symbol in set(pieces.columns["symbol"])}
    copies: dict[tuple[Any, ...], list[tuple[int, int]]] = {}
    names = {}
    wanted = "symbol", "name", "arch", "source", "kind", "code_bytes", "size_bytes", "stored_bytes"
    for symbol, name, arch, source, kind, code, size, stored in zip(*pieces.only(wanted).columns.values(), strict=True):
        if kind:
            # Private functions of two files may share a name by chance; copies also share their length.
            key = stable[symbol], arch, source, code if stable[symbol] != symbol else None
            copies.setdefault(key, []).append((size, stored))
            names[stable[symbol]] = name
    waste: dict[str, list[int]] = {}
    for (symbol, *_), found in copies.items():
        if len(found) > 1:
            total = waste.setdefault(symbol, [0, 0, 0])
            extra = sorted(found)[:-1]
            total[0] += sum(size for size, _ in extra)
            total[1] += sum(stored for _, stored in extra)
            total[2] = max(total[2], len(found))
    rows = sorted(((names[symbol], *total) for symbol, total in waste.items()), key=lambda row: (-row[1], row[0]))
    return Table.of(("name", "bytes", "stored_bytes", "copies"), rows)
