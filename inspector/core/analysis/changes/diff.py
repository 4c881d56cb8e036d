"""The table of changes, and its totals."""

from collections import Counter
from typing import Any

from inspector.core.analysis.changes.pairs import Pair
from inspector.core.analysis.occupancy.table import occupancy_of
from inspector.core.loading.naming import Names
from inspector.core.model.figures import COMPARED, DELTAS, Function, comparable, value_of
from inspector.core.table.table import Table

COLUMNS = (
    "symbol", "name", "family", "kind", "arch", "change", *DELTAS,
    *(f"{side}_{name}" for name in (*COMPARED, "occupancy", "code_hash") for side in ("old", "new")),
    "delta_occupancy", "code_changed", "old_symbol", "old_name", "matched_by", "binary",
)  # fmt: skip
CHANGES = "added", "removed", "changed", "renamed"
_NOT_ADDITIVE = "registers", "shared_bytes"  # Those of a new kernel take nothing from the other kernels.


def _deltas(old: Function | None, new: Function | None) -> list[int | None]:
    deltas = []
    for column in DELTAS.values():
        if old and new:
            was, now = comparable(old, new, column)
        elif column in _NOT_ADDITIVE:
            was = now = None
        else:
            was, now = (value_of(row, column) if row else 0 for row in (old, new))
        deltas.append(None if was is None or now is None else now - was)
    return deltas


def diff(pairs: list[Pair], names: Names) -> Table:
    """Worst regression first. A delta is null where either side is unknown."""
    rows: list[tuple[Any, ...]] = []
    for pair in pairs:
        old, new, matched_by = pair
        row = new or old
        assert row
        figures = [getattr(side, name, None) for name in COMPARED for side in (old, new)]
        was, now = (side and occupancy_of(side) for side in (old, new))
        hashes = [side and side.code_hash for side in (old, new)]
        former = (old.symbol, names.name[old.symbol]) if old and matched_by else (None, None)
        rows.append((
            row.symbol, names.name[row.symbol], names.family[row.symbol], row.kind, row.arch or (old and old.arch),
            pair.change, *_deltas(old, new), *figures, was, now, *hashes,
            None if was is None or now is None else round(now - was, 1),
            hashes[0] != hashes[1] if all(hashes) else None,
            *former, matched_by, row.binary,
        ))  # fmt: skip
    rows.sort(key=lambda row: ([-(delta or 0) for delta in row[6 : 6 + len(DELTAS)]], row[1]))
    return Table.of(COLUMNS, rows)


def with_missing(changes: Table, old: dict[str, tuple[str, str, str]], new: dict[str, tuple[str, str, str]]) -> Table:
    """Add rows of kind "missing": first the symbols that became missing, last those that no longer are."""

    def rows(these: dict[str, tuple[str, str, str]], those: dict[str, Any], change: str) -> list[tuple[Any, ...]]:
        blank = (None,) * (len(COLUMNS) - 6)
        return [(*named, "missing", None, change, *blank) for key, named in these.items() if key not in those]

    functions = zip(*changes.columns.values(), strict=True)
    return Table.of(COLUMNS, [*rows(new, old, "added"), *functions, *rows(old, new, "removed")])


def totals(changes: Table, by: str) -> Table:
    """`by` is a column."""
    summed = list(DELTAS)
    found: dict[str | None, Counter[str]] = {}
    for key, change, *deltas in changes.fields(by, "change", *summed):
        total = found.get(key) or found.setdefault(key, Counter())
        total[change] += 1
        for name, delta in zip(summed, deltas, strict=True):
            if delta is not None:
                total[name] += delta
    ranked = sorted(found.items(), key=lambda item: ([-item[1][name] for name in summed], item[0] or ""))
    rows = [
        (key, *map(total.__getitem__, CHANGES[:3]), *map(total.get, summed), total["renamed"]) for key, total in ranked
    ]
    return Table.of((by, *CHANGES[:3], *summed, "renamed"), rows)
