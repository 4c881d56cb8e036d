"""Where the bytes go. Each byte is counted once, so every grouping has the same totals."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from inspector.core.loading.naming import Names
from inspector.core.model.figures import Function
from inspector.core.model.functions import Functions
from inspector.core.model.records import Extents, Source
from inspector.core.names.spelling import stable_symbol
from inspector.core.readers.reading import UNPACKED
from inspector.core.table.columns import Choice, coded, distinct, mapped, plain
from inspector.core.table.table import Table

HOST = "host code and other data"


def by_name(by: str, query: str) -> bool:
    """Whether the functions' names are needed."""
    return by in ("family", "kernel", "duplicates") or bool(query.strip())


def sizes(
    sources: Sequence[Source], names: Names, by: str, query: str, filtered: Callable[[Table, str], Table]
) -> Table:
    sources = [source for source in sources if source.is_binary]
    functions, others = (
        filtered(_named(pieces, names) if by_name(by, query) else pieces, query)
        for pieces in _pieces(sources, with_functions=by != "category" or bool(query.strip()))
    )
    if by == "duplicates":
        return _duplicates(functions)
    table = _grouped([functions, others], by)
    if by in ("arch", "source", "member"):
        images = Counter(
            {"arch": arch, "source": source.label, "member": member}[by]
            for source in sources
            for arch, member in source.findings.images
        )
        table = table.having(images=list(map(images.get, table.columns["name"])))
    return table


def _pieces(sources: Sequence[Source], with_functions: bool) -> Iterator[Table]:
    """The functions; and the bytes that none owns, which are named for their category in square brackets."""
    rows, others = Functions(), []
    labels: list[str] = []
    for source in sources:
        if with_functions:
            rows.extend(source.findings.functions)
            labels += [source.label] * (len(rows) - len(labels))
        rest, totals = source.size, Extents()
        for (category, arch, member, owned), (size, stored) in source.findings.extents.items():
            rest += stored if category == UNPACKED else -stored
            if category != UNPACKED and not (with_functions and owned):
                totals.add((category, arch, member, False), size, stored)
        totals.add((HOST, None, None, False), rest, rest)
        for (category, arch, member, _), (size, stored) in totals.items():
            if size or stored:
                row = Function(f"[{category}]", arch, member=member, size_bytes=size, stored_bytes=stored)
                others.append((*row, source.label, category))
    columns = {**rows.coded(*Function._fields), "source": coded(labels), "category": coded(["functions"] * len(rows))}
    is_sized = Choice.where(bytes(plain(mapped(lambda size: size is not None, columns["size_bytes"]))))
    yield Table({name: is_sized(column) for name, column in columns.items()})
    yield Table.of(list(columns), others)


def _named(pieces: Table, names: Names) -> Table:
    symbols = pieces.stored["symbol"]
    return pieces.having(
        name=mapped(lambda symbol: names.name.get(symbol, symbol), symbols),
        family=mapped(lambda symbol: names.family.get(symbol, symbol), symbols),
    )


def _grouped(pieces: list[Table], by: str) -> Table:
    totals: dict[str | None, list[int]] = {}
    for table in pieces:
        for key, size, stored, kind in table.fields(
            "name" if by == "kernel" else by, "size_bytes", "stored_bytes", "kind"
        ):
            total = totals.get(key) or totals.setdefault(key, [0, 0, 0])
            total[0] += size
            total[1] += stored
            total[2] += kind is not None
    whole = sum(size for size, _, _ in totals.values()) or 1
    rest = "[not in a member]" if by == "member" else f"[{HOST}]"
    rows = [
        (key or rest, size, stored, round(100 * size / whole, 1), functions or None)
        for key, (size, stored, functions) in sorted(totals.items(), key=lambda item: (-item[1][0], item[0] or ""))
    ]
    return Table.of(("name", "bytes", "stored_bytes", "percent", "functions"), rows)


def _duplicates(pieces: Table) -> Table:
    """Functions compiled more than once for one architecture. All copies but the largest are waste."""
    stable = {symbol: stable_symbol(symbol, keep_file=False) for symbol in distinct(pieces.stored["symbol"])}
    copies: dict[tuple[Any, ...], list[tuple[int, int]]] = {}
    names = {}
    wanted = "symbol", "name", "arch", "source", "kind", "code_bytes", "size_bytes", "stored_bytes"
    for symbol, name, arch, source, kind, code, size, stored in pieces.fields(*wanted):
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
