"""What changed between two builds."""

from collections import Counter
from collections.abc import Iterator
from itertools import count, zip_longest
from operator import attrgetter
from typing import Any

from inspector.core.analysis.kernels import Merged
from inspector.core.loading.naming import Names
from inspector.core.model.arch import natural
from inspector.core.model.figures import COMPARED, DELTAS, Function, comparable, value_of
from inspector.core.names.spelling import stable_symbol
from inspector.core.table.columns import Choice, occurring
from inspector.core.table.table import Table

COLUMNS = (
    "symbol", "name", "family", "kind", "arch", "change", *DELTAS,
    *(f"{side}_{name}" for name in COMPARED for side in ("old", "new")),
)  # fmt: skip
_NOT_ADDITIVE = "registers", "shared_bytes"  # Those of a new kernel take nothing from the other kernels.
Pair = tuple[Function | None, Function | None]
_figures = attrgetter(*COMPARED)


def changed_pairs(old: Merged, new: Merged) -> list[Pair]:
    """The old and the new row of each function that was added, removed or changed."""
    symbols = {*occurring(old.rows.stored["symbol"]), *occurring(new.rows.stored["symbol"])}
    stable = dict(zip(symbols, map(stable_symbol, symbols), strict=True))
    stated = [name for name in ("arch", *COMPARED) if name in old.rows.stored or name in new.rows.stored]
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
    return tuple(value_of(row, column) for column in DELTAS.values()) if row else (0,) * len(DELTAS)


def _badness(row: Function) -> tuple[int, ...]:
    return tuple(value or 0 for value in _measures(row))


def diff(pairs: list[Pair], names: Names) -> Table:
    """Worst regression first. A delta is null where either side is unknown."""
    rows: list[tuple[Any, ...]] = []
    for old, new in pairs:
        row = new or old
        assert row
        if old and new:
            measures = [comparable(old, new, column) for column in DELTAS.values()]
        else:
            measures = list(zip(_measures(old), _measures(new), strict=True))
        deltas = [None if a is None or b is None else b - a for a, b in measures]
        if not (old and new):
            deltas = [
                None if name in _NOT_ADDITIVE else delta for name, delta in zip(DELTAS.values(), deltas, strict=True)
            ]
        figures = [getattr(side, name, None) for name in COMPARED for side in (old, new)]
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
    summed = list(DELTAS)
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
