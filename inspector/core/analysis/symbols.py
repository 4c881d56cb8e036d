"""The table of host and device symbols."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from inspector.core import records
from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Names
from inspector.core.records import Source
from inspector.core.table import Table

_Lists = Iterator[tuple[str | None, str | None, list[str], bytes]]  # member, side, symbols and their flags
_ALL_FLAGS = range(128)
_DEFINED = [None if flags & records.UNSTATED else bool(flags & records.DEFINED) for flags in _ALL_FLAGS]
_KINDS = ["kernel" if flags & records.KERNEL else "function" if flags & records.CODE else None for flags in _ALL_FLAGS]
_BINDINGS = [
    next((word for bit, word in ((records.UNSTATED, None), (records.LOCAL, "local"), (records.HIDDEN, "hidden"),
                                 (records.WEAK, "weak")) if flags & bit), "global")
    for flags in _ALL_FLAGS
]  # fmt: skip


def unnamed(sources: Sequence[Source], host_tables_only: bool = False) -> Table:
    """The table without names, which are costly."""
    columns: dict[str, Any] = {name: [] for name in ("symbol", "source", "member", "side")}
    flags = bytearray()
    for source in sources:
        for member, side, symbols, their_flags in chain(
            _host_lists(source), () if host_tables_only else _other_lists(source)
        ):
            columns["symbol"] += symbols
            flags += their_flags
            for name, value in (("source", source.label), ("member", member), ("side", side)):
                columns[name] += [value] * len(symbols)
    for name, values in (("defined", _DEFINED), ("kind", _KINDS), ("binding", _BINDINGS)):
        columns[name] = list(map(values.__getitem__, flags))
    return Table(columns)


def named(symbols: Table, names: Names, loader: Loader, with_families: bool = True) -> Table:
    listed = symbols.columns["symbol"]
    if len(set(symbols.columns["member"])) > 2:  # the members of an archive share many symbols
        names.add(listed, loader)
        described = names.columns(listed)
    else:
        described = dict(zip(("name", "family"), names.describe(listed, loader, with_families), strict=True))
    order = "symbol", "name", *["family"] * with_families, "defined", "source", "member", "side", "kind", "binding"
    return Table({**symbols.columns, **described}).only(order)


def _host_lists(source: Source) -> _Lists:
    for table in source.findings.tables:
        if table.platform != "cuda":
            yield table.member, None if table.platform == "text" else "host", table.names, table.flags


def _other_lists(source: Source) -> _Lists:
    """A device symbol is listed once for each member, however many architectures have it."""
    device: dict[tuple[str | None, str | None], dict[str, int]] = {}
    for symbol, kind, member in dict.fromkeys(source.findings.functions.fields("symbol", "kind", "member")):
        is_mention = source.format == "text" and not kind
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
        yield member, listed_side, list(symbols), bytes(symbols.values())
