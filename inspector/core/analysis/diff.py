"""What changed between two builds."""

from collections import Counter
from collections.abc import Iterator
from itertools import count, zip_longest
from operator import attrgetter
from typing import Any

from inspector.core.analysis.kernels import Merged, spill_total
from inspector.core.arch import natural
from inspector.core.columns import Choice, occurring
from inspector.core.functions import Function
from inspector.core.loading.naming import Names
from inspector.core.names.spelling import stable_symbol
from inspector.core.table import Row, Table

FIGURES = (
    "spill_store_bytes", "spill_load_bytes", "vgpr_spills", "sgpr_spills", "stack_bytes", "total_stack_bytes",
    "registers", "shared_bytes", "code_bytes",
)  # fmt: skip
# In the order in which a growth counts as a regression.
DELTAS = ("spills", "stack_bytes", "registers", "shared_bytes", "code_bytes")
COLUMNS = (
    "symbol", "name", "family", "kind", "arch", "change", *(f"delta_{name}" for name in DELTAS),
    *(f"{side}_{name}" for name in FIGURES for side in ("old", "new")),
)  # fmt: skip
SHOWN = ("change", "kind", "arch", *(f"delta_{name}" for name in DELTAS), "name")
Pair = tuple[Function | None, Function | None]
_figures = attrgetter(*FIGURES)


def changed_pairs(old: Merged, new: Merged) -> list[Pair]:
    """The old and the new row of each function that was added, removed or changed."""
    symbols = {*occurring(old.rows.stored["symbol"]), *occurring(new.rows.stored["symbol"])}
    stable = dict(zip(symbols, map(stable_symbol, symbols), strict=True))
    stated = [name for name in ("arch", *FIGURES) if name in old.rows.stored or name in new.rows.stored]
    keyed = []
    for rows in (old.rows, new.rows):
        keys = zip(map(stable.__getitem__, rows.column("symbol")), *map(rows.column, stated), strict=True)
        keyed.append(dict(zip(keys, count())))
    suspects = {key[0] for key in keyed[0].keys() ^ keyed[1].keys()}
    functions: dict[str, tuple[list[Function], list[Function]]] = {}
    for side, (rows, positions) in enumerate(zip((old.rows, new.rows), keyed, strict=True)):
        for row in rows.take(Choice([at for key, at in positions.items() if key[0] in suspects])):
            functions.setdefault(stable[row.symbol], ([], []))[side].append(row)
    return [pair for before, after in functions.values() for pair in _pairs_of_function(before, after)]


def _pairs_of_function(before: list[Function], after: list[Function]) -> Iterator[Pair]:
    if any(side and not any(row.arch for row in side) for side in (before, after)):
        yield from _pairs(before, after)  # one side is a log that names no architecture
        return
    archs = {row.arch for row in before + after}
    for arch in sorted(archs, key=natural):
        yield from _pairs([row for row in before if row.arch == arch], [row for row in after if row.arch == arch])


def _pairs(before: list[Function], after: list[Function]) -> Iterator[Pair]:
    """A function may have several variants. Those without an equal are paired worst with worst."""

    def unmatched(rows: list[Function], others: list[Function]) -> list[Function]:
        return sorted((row for row in rows if all(_differ(row, other) for other in others)), key=_badness, reverse=True)

    for old, new in zip_longest(unmatched(before, after), unmatched(after, before)):
        # A variant that came or went beside others that stayed is a change from, or to, the worst of those.
        yield old or max(before, key=_badness, default=None), new or max(after, key=_badness, default=None)


def _differ(first: Function, second: Function) -> bool:
    return any(a != b and None not in (a, b) for a, b in zip(_figures(first), _figures(second), strict=True))


def _measures(row: Function | None) -> tuple[int | None, ...]:
    return (spill_total(row), *(getattr(row, name) for name in DELTAS[1:])) if row else (0,) * len(DELTAS)


def _badness(row: Function) -> tuple[int, ...]:
    return tuple(value or 0 for value in _measures(row))


def diff(pairs: list[Pair], names: Names) -> Table:
    """Worst regression first. A delta is null where either side is unknown."""
    rows: list[tuple[Any, ...]] = []
    for old, new in pairs:
        row = new or old
        assert row
        deltas = [
            None if a is None or b is None else b - a for a, b in zip(_measures(old), _measures(new), strict=True)
        ]
        if not (old and new):
            deltas[2:4] = None, None  # a new kernel's registers and shared memory take nothing from the others
        figures = [getattr(side, name, None) for name in FIGURES for side in (old, new)]
        change = "changed" if old and new else "added" if new else "removed"
        arch = row.arch or (old.arch if old else None)
        rows.append((row.symbol, names.name[row.symbol], names.family[row.symbol], row.kind, arch, change,
                     *deltas, *figures))  # fmt: skip
    rows.sort(key=lambda row: ([-(delta or 0) for delta in row[6 : 6 + len(DELTAS)]], row[1]))
    return Table.of(COLUMNS, rows)


def with_missing(changes: Table, old: dict[str, tuple[str, str, str]], new: dict[str, tuple[str, str, str]]) -> Table:
    """Add rows of kind "missing": first the symbols that became missing, last those that no longer are."""

    def rows(these: dict[str, tuple[str, str, str]], those: dict[str, Any], change: str) -> list[tuple[Any, ...]]:
        blank = (None,) * (len(COLUMNS) - 6)
        return [(*named, "missing", None, change, *blank) for key, named in these.items() if key not in those]

    functions = zip(*changes.columns.values(), strict=True)
    return Table.of(COLUMNS, [*rows(new, old, "added"), *functions, *rows(old, new, "removed")])


def by_family(changes: Table) -> Table:
    summed = [f"delta_{name}" for name in DELTAS]
    totals: dict[str, Counter[str]] = {}
    for row in changes:
        total = totals.setdefault(row["family"], Counter())
        total[row["change"]] += 1
        total.update({name: row[name] for name in summed if row[name] is not None})
    rows = [
        (family, total["added"], total["removed"], total["changed"], *map(total.get, summed))
        for family, total in sorted(totals.items(), key=lambda item: ([-item[1][name] for name in summed], item[0]))
    ]
    return Table.of(("family", "added", "removed", "changed", *summed), rows)


def in_words(row: Row) -> str:
    pairs = {
        name.removesuffix("_bytes").replace("_", " "): (row[f"old_{name}"], row[f"new_{name}"]) for name in FIGURES
    }
    return ", ".join(
        f"{name} {old:,} → {new:,}" for name, (old, new) in pairs.items() if old != new and None not in (old, new)
    )


def headline(changes: Table) -> str:
    columns = changes.columns
    counts = Counter(zip((kind == "missing" for kind in columns["kind"]), columns["change"], strict=True))
    if not counts:
        return "No changes."
    more = sum((delta or 0) > 0 for delta in columns["delta_spills"])
    less = sum((delta or 0) < 0 for delta in columns["delta_spills"])
    text = ", ".join(f"{counts[False, change]:,} {change}" for change in ("changed", "added", "removed"))
    text += f"; {more:,} spill more, {less:,} spill less."
    if counts[True, "added"] or counts[True, "removed"]:
        text += f" Missing symbols: {counts[True, 'added']:,} new, {counts[True, 'removed']:,} gone."
    return text
