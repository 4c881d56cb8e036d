"""The kernel table: repeats merged, and logs and binaries of one build completing each other."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, repeat
from operator import eq, itemgetter, ne
from typing import Any, NamedTuple

from inspector.core.loading.naming import Names
from inspector.core.model.arch import natural
from inspector.core.model.figures import (
    FIGURES,
    IDENTITY_FIELDS,
    PROFILED,
    SPILLS,
    STATED,
    WHOLE_SPILLS,
    Function,
    total,
)
from inspector.core.model.functions import Functions
from inspector.core.model.records import Findings, Source
from inspector.core.names.spelling import key
from inspector.core.names.structure import parse
from inspector.core.table.columns import (
    Choice,
    Column,
    coded,
    distinct,
    in_order,
    mapped,
    occurring,
    perhaps_repeated,
    plain,
)
from inspector.core.table.table import Table

# Programs may count on the places of these columns. Figures that are not named here follow them.
_FIRST_COLUMNS = (
    "symbol", "name", "family", "kind", "arch", "registers", "stack_bytes", "total_stack_bytes", "spill_store_bytes",
    "spill_load_bytes", "shared_bytes", "code_bytes", "vgpr_spills", "sgpr_spills", "copies", "source", "member",
    "callee_spill_bytes", "scalar_registers", "max_threads", "barriers", "argument_count", "log", "log_line", "note",
)  # fmt: skip
LOOP_COLUMNS = tuple(name for name in STATED if FIGURES[name].needs == "loops")
COLUMNS = tuple(
    name for name in dict.fromkeys((*_FIRST_COLUMNS, *Function._fields[:IDENTITY_FIELDS])) if name not in LOOP_COLUMNS
)
SOURCE_SEPARATOR = "; "
Labels = tuple[str, ...]
_MUST_AGREE = itemgetter(*map(Function._fields.index, ("arch", *(name for name in STATED if FIGURES[name].must_agree))))
# Copies may differ in their code where no figure shows it. They are one row, whose hash stands for them all.
_IDENTITY = tuple(name for name in Function._fields[:IDENTITY_FIELDS] if name != "code_hash")
_ADDED_UP = "copies", "size_bytes", "stored_bytes"


class Merged(NamedTuple):
    """Parallel columns: each distinct row, the labels of its sources, and the log that `log_line` refers to."""

    rows: Functions
    sources: Column
    logs: Column

    def take(self, choice: Choice) -> "Merged":
        return Merged(self.rows.take(choice), choice(self.sources), choice(self.logs))


def merge(sources: Iterable[Source]) -> Merged:
    holding = [source for source in sources if source.findings.functions]
    rows = Functions(dict(holding[0].findings.functions.stored) if len(holding) == 1 else None)  # no column is changed
    labels: list[Labels] = []
    logs: list[str | None] = []
    for source in holding:
        functions, saved = source.findings.functions, source.findings.saved_rows
        if len(holding) > 1:
            rows.extend(functions)
        if len(saved) == len(functions):
            labels += [(row["source"] or source.label,) for row in saved]
            logs += [row["log"] for row in saved]
        else:
            labels += [(source.label,)] * len(functions)
            lines = "log_line" in functions.stored and functions.column("log_line")
            logs += [source.label if line else None for line in lines] if lines else [None] * len(functions)
    merged = _without_repeats(rows, labels, logs)
    return _completed(merged) if any(occurring(merged.logs)) and len(distinct(merged.sources)) > 1 else merged


def symbols_of(sources: Iterable[Source]) -> Iterator[str]:
    return chain.from_iterable(source.findings.functions.column("symbol") for source in sources)


def with_symbols_restored(sources: Sequence[Source], demangled: set[str], names: Names) -> Iterator[Source]:
    """A log that went through c++filt gets its symbols back from the other sources, where that is unambiguous."""
    families = {names.family[text] for text in demangled}
    symbols: dict[str, set[str]] = {}
    for symbol in set(symbols_of(sources)) - demangled:
        if names.family[symbol] in families:
            symbols.setdefault(key(parse(names.name[symbol])), set()).add(symbol)
    found = {text: symbols.get(key(parse(names.name[text])), set()) for text in demangled}
    restored = {text: min(candidates) for text, candidates in found.items() if len(candidates) == 1}
    for source in sources:
        findings = Findings()
        findings.extend(source.findings)
        listed = findings.functions.column("symbol")
        findings.functions.stored["symbol"] = list(map(restored.get, listed, listed))
        yield source._replace(findings=findings)


def _without_repeats(rows: Functions, sources: list[Labels], logs: list[str | None]) -> Merged:
    """Fold each repeat into the first row like it."""
    repeats = _repeats(rows)
    is_kept = bytearray([True]) * len(rows)
    changing = "copies", *(name for name in (*_ADDED_UP, "member", "log_line", "code_hash") if name in rows.stored)
    lists = {name: list(rows.column(name)) for name in changing}
    members, lines, hashes = (lists.get(name) or [None] * len(rows) for name in ("member", "log_line", "code_hash"))
    counted = [lists[name] for name in _ADDED_UP if name in lists]
    others: dict[int, dict[str, None]] = {}
    variants: dict[int, set[str | None]] = {}
    is_logged = logs.copy()
    holders: dict[int, list[str]] = {}
    for index, first in repeats:
        is_kept[index] = False
        if sources[index] != sources[first]:
            holders.setdefault(first, list(sources[first])).extend(sources[index])
        if members[index] != members[first] and members[index]:
            others.setdefault(first, {})[members[index]] = None
        if hashes[index] != hashes[first]:
            variants.setdefault(first, {hashes[first]}).add(hashes[index])
        if logs[index] and not logs[first]:
            logs[first], lines[first] = logs[index], lines[index]
        # A log and a binary that agree in everything show one compilation twice: the binary's copies count.
        if is_logged[first] and not is_logged[index]:
            for values in (*counted, members, is_logged):
                values[first] = values[index]
        elif is_logged[first] or not is_logged[index]:
            for values in counted:
                if values[index] is not None:
                    values[first] = (values[first] or 0) + values[index]
    for first, labels in holders.items():
        sources[first] = tuple(dict.fromkeys(labels))
    for first, different in variants.items():
        hashes[first] = _joint_hash(different)
    if others:
        lists["other_members"] = [None] * len(rows)
    for first, names in others.items():
        lists["other_members"][first] = SOURCE_SEPARATOR.join(names)
    rows.stored.update(lists)
    rows.coded(*rows.stored)
    return Merged(rows, coded(sources), coded(logs)).take(Choice.where(is_kept))


def _joint_hash(hashes: set[str | None]) -> str:
    from xxhash import xxh3_64_hexdigest

    stated = sorted(filter(None, hashes))
    return stated[0] if len(stated) == 1 else xxh3_64_hexdigest(" ".join(stated).encode(errors="replace"))


def _repeats(rows: Functions) -> Iterator[tuple[int, int]]:
    """Each row that equals an earlier one, with the first of those."""
    identity = Functions(rows.coded(*(name for name in _IDENTITY if name in rows.stored)))
    suspects = perhaps_repeated(*identity.coded("symbol", "arch").values())
    seen: dict[object, int] = {}
    firsts = list(map(seen.setdefault, identity.take(Choice(suspects)).fields(*identity.stored), suspects))
    return compress(zip(suspects, firsts, strict=True), map(ne, suspects, firsts))


def _completed(merged: Merged) -> Merged:
    """Fold each row of a log into the row of another source that agrees with it."""
    rows, sources, logs = list(merged.rows), list(plain(merged.sources)), list(plain(merged.logs))
    from_logs = [index for index, log in enumerate(logs) if log and sources[index] == (log,)]
    hosts: dict[str, list[int]] = {rows[index].symbol: [] for index in from_logs}
    folded = set(from_logs)
    for index, row in enumerate(rows):
        if row.symbol in hosts and index not in folded:
            hosts[row.symbol].append(index)
    for index in sorted(from_logs, key=lambda index: rows[index][:IDENTITY_FIELDS].count(None)):
        row = rows[index]
        agreeing = [host for host in hosts[row.symbol] if sources[host] != sources[index] and _agree(rows[host], row)]
        # With several to choose from, the log's row may go only where it has nothing to add.
        chosen = agreeing if len(agreeing) == 1 else [h for h in agreeing if not _additions(rows[h], row)]
        if not chosen:
            hosts[row.symbol].append(index)
            folded.remove(index)
            continue
        host = next((host for host in chosen if not logs[host]), chosen[0])
        additions = _additions(rows[host], row)
        if "spill_store_bytes" in additions:
            additions["note"] = None
        if not logs[host]:
            logs[host], additions["log_line"] = logs[index], row.log_line
        rows[host] = rows[host]._replace(**additions)
        sources[host] = tuple(dict.fromkeys((*sources[host], *sources[index])))
    return Merged(Functions.of(rows), sources, logs).take(Choice([at for at in range(len(rows)) if at not in folded]))


def _agree(first: Function, second: Function) -> bool:
    pairs = zip(_MUST_AGREE(first), _MUST_AGREE(second), strict=True)
    return all(a is None or b is None or a == b for a, b in pairs)


def _additions(host: Function, row: Function) -> dict[str, Any]:
    fields = "arch", "kind", "code_hash", "body", "cap_reason", *STATED
    return {f: getattr(row, f) for f in fields if getattr(host, f) is None and getattr(row, f) is not None}


def table(merged: Merged, names: Names) -> Table:
    """Sorted by name and architecture. It has every field of a function, and `sources`."""
    symbols, archs = merged.rows.coded("symbol", "arch").values()
    symbol_rank = dict(zip(sorted(sorted(distinct(symbols)), key=names.name.__getitem__), count()))
    arch_rank = dict(zip(sorted(distinct(archs), key=natural), count()))
    order = in_order(mapped(symbol_rank.__getitem__, symbols), mapped(arch_rank.__getitem__, archs))
    rows, sources, logs = merged.take(order)
    columns = rows.coded(*Function._fields)
    columns.update(
        names.columns(columns["symbol"]), source=mapped(SOURCE_SEPARATOR.join, sources), sources=sources, log=logs
    )
    return Table(columns).only((*COLUMNS, *columns))


def public_columns(with_loops: bool, with_launches: bool) -> tuple[str, ...]:
    return *COLUMNS, *(LOOP_COLUMNS if with_loops else ()), *(PROFILED if with_launches else ())


def unknown_spills(rows: Functions) -> Iterator[bool]:
    return map(eq, rows.fields(*SPILLS), repeat((None,) * len(SPILLS)))


def are_spilling(rows: Functions) -> bytes:
    return bytes(map(any, rows.fields(*WHOLE_SPILLS)))


def spilling(merged: Merged) -> Merged:
    return merged.take(Choice.where(are_spilling(merged.rows)))


def worst_first(functions: Table, times: dict[str, float]) -> Table:
    """By GPU time, then by spills in loops, and then by all spills. Where loops are unknown, all spills may be in one.

    `times` is by symbol, for a profile that does not say which architecture ran.
    """
    keys = []
    for symbol, time, own, of_callees, stack, *spills in functions.fields(
        "symbol", "gpu_time_us", *FIGURES["loop_spills"].parts, "stack_bytes", *WHOLE_SPILLS
    ):
        whole, in_loops = total(tuple(spills)) or 0, total((own, of_callees))
        keys.append(
            (
                times.get(symbol, -1) if time is None else time,
                whole if in_loops is None else in_loops,
                whole,
                stack or 0,
            )
        )
    return functions.take(sorted(range(len(keys)), key=keys.__getitem__, reverse=True))
