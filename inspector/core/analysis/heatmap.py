"""A figure over two axes, worst first."""

from math import isnan
from typing import Any, NamedTuple

import numpy as np

from inspector.core.analysis.axes import Axis
from inspector.core.model.arch import natural
from inspector.core.table.search import Indexes, Mask, Numbers
from inspector.core.table.table import Table

_MOST_COLUMNS = 40
_OTHERS = "(others)"


class Heatmap(NamedTuple):
    """The arrays have one element a cell, row after row."""

    rows: list[str]
    columns: list[str]
    values: Numbers  # NaN where unknown or absent
    counts: Indexes  # 0 where absent
    incomplete: Mask  # some of the cell's figures are unknown
    stubs: Mask  # none of the cell's kernels has a body
    worst: Indexes  # the function to show for the cell
    cell_of: Indexes  # for each function

    def table(self, corner: str) -> Table:
        """Absent cells are empty, and unknown ones and stubs say so."""
        cells = [
            "stub" if is_stub else _exported(value, count)
            for value, count, is_stub in zip(
                self.values.tolist(), self.counts.tolist(), self.stubs.tolist(), strict=True
            )
        ]
        width = len(self.columns)
        columns: dict[str, Any] = {label: cells[at::width] for at, label in enumerate(self.columns)}
        if corner in columns:  # Two columns cannot share a name.
            corner += " "
        return Table({corner: self.rows, **columns})


def _exported(value: float, count: int) -> float | str | None:
    if isnan(value):
        return "unknown" if count else None
    return int(value) if value % 1 == 0 else round(value, 3)


def heatmap(
    figures: Numbers, are_stubs: Mask, rollup: str, down: Axis, across: Axis, by_name: bool, cell: str
) -> Heatmap:
    """`figures` and the axes' codes have one element a function; there is at least one.

    `rollup` is that of the figure, or "change" for the growth of one. With `by_name`, all columns are kept in the
    order of their labels. `cell` is "worst", "mean" or "total". Stubs count only where a cell has nothing else.
    """
    across = _ordered_columns(across, by_name)
    width, height = len(across.labels), len(down.labels)
    unknown = np.isnan(figures)
    badness = -figures if rollup == "lowest" else figures
    if rollup == "change":  # any growth outranks any drop, and a large drop a small one
        badness = np.where(figures > 0, figures, -figures / (1 + np.abs(figures)))
    badness = np.where(unknown | are_stubs, -np.inf, badness)
    cells = down.codes * width + across.codes
    highest = np.full(width * height, -np.inf)
    np.maximum.at(highest, cells, badness)
    worst = np.zeros(width * height, np.intp)
    leaders = np.flatnonzero(badness == highest[cells])[::-1]
    worst[cells[leaders]] = leaders
    counts = np.bincount(cells, minlength=width * height)
    incomplete = np.bincount(cells, unknown, width * height) > 0
    stubs = (counts > 0) & (np.bincount(cells, are_stubs, width * height) == counts)
    values = np.where(counts > 0, figures[worst], np.nan)
    if cell != "worst":
        values += np.bincount(
            cells, np.where(are_stubs & (cell == "mean"), 0, np.nan_to_num(figures)), width * height
        ) - np.nan_to_num(values)
        if cell == "mean":
            values /= np.maximum(np.bincount(cells, ~unknown & ~are_stubs, width * height), 1)
        highest = np.where(
            np.isnan(values), 0 if cell == "total" else -np.inf, -values if rollup == "lowest" else values
        )
    values[incomplete & (values == 0)] = np.nan  # zero must mean that there is none
    by_row = highest.reshape(height, width)
    first = by_row.sum(axis=1) if cell == "total" else by_row.max(axis=1)
    doubtful = incomplete.reshape(height, width).any(axis=1)
    order = np.lexsort(
        (~doubtful, -np.nan_to_num(values).reshape(height, width).sum(axis=1), -np.maximum(first, -1e300))
    )
    moved = (order[:, None] * width + np.arange(width)).ravel()
    cell_of = np.argsort(order)[down.codes] * width + across.codes
    rows = [down.labels[code] for code in order.tolist()]
    return Heatmap(
        rows, across.labels, values[moved], counts[moved], incomplete[moved], stubs[moved], worst[moved], cell_of
    )


def _ordered_columns(axis: Axis, by_name: bool) -> Axis:
    """In natural order. Where there are too many, the rarest share a last column."""
    uses = np.bincount(axis.codes, minlength=len(axis.labels))
    most = len(axis.labels) if by_name and len(axis.labels) < 200 else _MOST_COLUMNS
    kept = np.argsort(-uses, kind="stable")[:most].tolist()
    if len(kept) <= 12 or by_name:
        kept.sort(key=lambda code: (axis.labels[code].startswith(("(", "compute")), natural(axis.labels[code])))
    places = np.full(len(axis.labels), len(kept))
    places[kept] = np.arange(len(kept))
    labels = [axis.labels[code] for code in kept]
    if len(kept) < len(axis.labels):
        labels.append(_OTHERS)
    return Axis(labels, places[axis.codes])
