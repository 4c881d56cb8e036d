"""Where the bytes go. Each byte is counted once, so every grouping has the same totals."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

from inspector.core.analysis.build import Build
from inspector.core.analysis.copies import variant_groups
from inspector.core.model import host_categories
from inspector.core.model.figures import Function
from inspector.core.model.functions import Functions
from inspector.core.model.records import Extents, HostSymbols, Source
from inspector.core.names.spelling import stable_symbol
from inspector.core.readers.reading import UNPACKED
from inspector.core.table.columns import Choice, coded, distinct, mapped, occurring, plain
from inspector.core.table.table import Table

HOST = "host"  # the kind of a host symbol
ARGUMENT = re.compile(r"arg(\d{1,3}(?:\.\d{1,3})*)")
_NO_VALUE = {"member": "[not in a member]", "arch": f"[{host_categories.OTHER}]"}


def by_name(groupings: Sequence[str], query: str) -> bool:
    """Whether the functions' names are needed."""
    return bool(query.strip()) or any(
        by in ("family", "kernel", "duplicates") or ARGUMENT.fullmatch(by) for by in groupings
    )


def pieces(build: Build, groupings: Sequence[str], query: str, names_host: bool = True) -> list[Table]:
    """The functions, and then all other bytes. Those without a symbol are named for their category, in brackets."""
    sources, is_named = [source for source in build.sources if source.is_binary], by_name(groupings, query)
    with_functions = is_named or "category" not in groupings
    with_host = names_host and is_named and "duplicates" not in groupings

    def make(functions: bool) -> Table:
        if functions:
            table = _functions(sources if with_functions else [])
        else:
            if with_host:
                build.read_host_symbols()
            rows = [
                row
                for one in sources
                for row in _others(one, one.findings.host_symbols if with_host else [], with_functions)
            ]
            table = Table.of(_OTHER_COLUMNS, rows)
            table = table.having(**{name: [None] * len(table) for name in Function._fields if name not in table.stored})
        if not is_named:
            return table
        names = build.named(symbol for symbol in occurring(table.stored["symbol"]) if not symbol.startswith("["))
        symbols = table.stored["symbol"]
        return table.having(
            name=mapped(lambda symbol: names.name.get(symbol, symbol), symbols),
            family=mapped(lambda symbol: names.family.get(symbol, symbol), symbols),
        )

    functions = build.remembered(("sized functions", is_named, with_functions), partial(make, True))
    others = build.remembered(("other bytes", is_named, with_functions, with_host), partial(make, False))
    return [build.filtered(functions, query), build.filtered(others, query)]


def _functions(sources: Sequence[Source]) -> Table:
    rows, labels = Functions(), []
    for source in sources:
        rows.extend(source.findings.functions)
        labels += [source.label] * len(source.findings.functions)
    columns = {**rows.coded(*Function._fields), "source": coded(labels), "category": coded(["functions"] * len(rows))}
    is_sized = Choice.where(bytes(plain(mapped(lambda size: size is not None, columns["size_bytes"]))))
    return Table({name: is_sized(column) for name, column in columns.items()})


_OTHER_COLUMNS = "symbol", "kind", "arch", "member", "binary", "size_bytes", "stored_bytes", "source", "category"


def _others(source: Source, symbols: list[HostSymbols], with_functions: bool) -> Iterator[tuple[Any, ...]]:
    findings, binary_of = source.findings, source.findings.binary_finder()
    totals = Extents()
    # What is left of each binary, and of the file around them, once all that is known has been taken away.
    rest: Counter[str | None] = Counter({None: source.size})
    for packed in findings.packed:
        rest[packed.member] += packed.size
        rest[binary_of(packed.member.rpartition("/")[0])] -= packed.size
    host: Counter[tuple[str | None, str]] = Counter()
    for section in findings.host_sections:
        host[section.member, section.category] += section.size
    for (category, arch, member, owned), (size, stored) in findings.extents.items():
        rest[binary_of(member)] += stored if category == UNPACKED else -stored
        if category != UNPACKED:
            host[member, host_categories.DEVICE] -= stored
            if not (with_functions and owned):
                totals.add((category, arch, member, False), size, stored)
    for member in {member for member, _ in host}:  # Some libraries keep device code among their data.
        host[member, host_categories.DATA] += min(host.pop((member, host_categories.DEVICE), 0), 0)
    for member, *columns in symbols:
        for name, category, size, entry in zip(*columns, strict=True):
            if size <= host[member, category] and entry <= host[member, host_categories.STRIPPABLE]:
                host[member, category] -= size
                host[member, host_categories.STRIPPABLE] -= entry
                rest[binary_of(member)] -= size + entry
                yield name, HOST, None, member, binary_of(member), size + entry, size + entry, source.label, category
    for (member, category), size in (+host).items():
        rest[binary_of(member)] -= size
        totals.add((category, None, member, False), size, size)
    for binary, size in rest.items():
        totals.add((host_categories.OTHER, None, binary, False), size, size)
    for (category, arch, member, _), (size, stored) in totals.items():
        if size or stored:
            yield f"[{category}]", None, arch, member, binary_of(member), size, stored, source.label, category


def _keys(table: Table, by: str) -> Sequence[str]:
    if argument := ARGUMENT.fullmatch(by):
        from inspector.core.names.arguments import argument_at, path_of

        value_of = cache(lambda name: argument_at(name, path_of(argument[1])) or "[no such argument]")
        return plain(mapped(value_of, table.stored["name"]))
    if by == "binary":
        return [binary or source for binary, source in table.fields("binary", "source")]
    return plain(mapped(lambda key: key or _NO_VALUE.get(by), table.stored["name" if by == "kernel" else by]))


def grouped(tables: list[Table], groupings: Sequence[str]) -> Table:
    """Largest first, by stored bytes. With two groupings, `part` is the second."""
    totals: dict[tuple[str, ...], list[int]] = {}
    for table in tables:
        keys = zip(*(_keys(table, by) for by in groupings), strict=True)
        for key, (size, stored, kind) in zip(keys, table.fields("size_bytes", "stored_bytes", "kind"), strict=True):
            total = totals.get(key) or totals.setdefault(key, [0, 0, 0, 0])
            total[0] += size
            total[1] += stored
            if kind == HOST:
                total[3] += stored
            elif kind:
                total[2] += 1
    outer: Counter[str] = Counter()
    for key, total in totals.items():
        outer[key[0]] += total[1]
    whole = outer.total() or 1
    ranked = sorted(totals.items(), key=lambda item: (-outer[item[0][0]], item[0][0], -item[1][1], item[0]))
    rows = [
        (key[0], size, stored, round(100 * stored / whole, 1), functions or None, host or None, *key[1:])
        for key, (size, stored, functions, host) in ranked
    ]
    return Table.of(
        ("name", "bytes", "stored_bytes", "percent", "functions", "host_bytes", *("part",)[: len(groupings) - 1]), rows
    )


def duplicates(pieces: Table) -> Table:
    """Functions compiled more than once for one architecture. All copies but the largest are waste."""
    stable = {symbol: stable_symbol(symbol, keep_file=False) for symbol in distinct(pieces.stored["symbol"])}
    apart = variant_groups(filter(None, distinct(pieces.stored["binary"])))
    copies: dict[tuple[Any, ...], list[tuple[int, int]]] = {}
    names = {}
    wanted = "symbol", "name", "arch", "source", "binary", "code_bytes", "size_bytes", "stored_bytes"
    for symbol, name, arch, source, binary, code, size, stored in pieces.fields(*wanted):
        # Private functions of two files may share a name by chance; copies also share their length.
        key = stable[symbol], arch, source, apart.get(binary), code if stable[symbol] != symbol else None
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
    rows = sorted(((names[symbol], *total) for symbol, total in waste.items()), key=lambda row: (-row[2], row[0]))
    return Table.of(("name", "bytes", "stored_bytes", "copies"), rows)
