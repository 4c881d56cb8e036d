"""One family of a table of functions, with its varying arguments as columns."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from inspector.core.analysis.arguments.effects import Effect, Grid, effects
from inspector.core.model.arch import natural
from inspector.core.names.arguments import varying_arguments
from inspector.core.names.labels import value_labels
from inspector.core.table.search import Indexes, Mask, Searchable

STUBS = "empty", "trap"


def are_stubs(search: Searchable) -> Mask:
    bodies, codes = search.labels("body")
    return np.array([body in STUBS for body in bodies], bool)[codes]


class Family:
    def __init__(self, name: str, search: Searchable, rows: Indexes) -> None:
        self.name, self.rows, self._search = name, rows, search
        names, codes = search.labels("name")
        used, self.name_codes = np.unique(codes[rows], return_inverse=True)
        self.names: list[str] = [names[code] for code in used.tolist()]
        self.arguments = varying_arguments(self.names)
        self._labels: dict[int, list[str]] = {}
        self.columns = [np.array(argument.codes)[self.name_codes] for argument in self.arguments]

    def labels(self, at: int) -> list[str]:
        """For people, one for each value of an argument."""
        if at not in self._labels:
            self._labels[at] = value_labels(self.arguments[at].values)
        return self._labels[at]

    def _codes(self, column: str) -> Indexes:
        return np.unique(self._search.labels(column)[1][self.rows], return_inverse=True)[1]

    @cached_property
    def _grid(self) -> Grid:
        return Grid(self._codes("arch"), self.columns)

    def effects(self, figure: str, left_out: Mask | None = None) -> list[Effect | None]:
        """None where the figure is unknown. `left_out` has an element for each row of the whole table."""
        figures = self._search.figure(figure)[self.rows]
        is_known = ~np.isnan(figures)
        if left_out is not None:
            is_known &= ~left_out[self.rows]
        if not is_known.any() or not self.arguments:
            return [None] * len(self.arguments)
        if is_known.all():
            return list(effects(self._grid, figures))
        archs = np.unique(self._grid.archs[is_known], return_inverse=True)[1]
        return list(effects(Grid(archs, [column[is_known] for column in self.columns]), figures[is_known]))

    def changes_code(self) -> list[bool | None]:
        hashes, codes = self._search.labels("code_hash")
        if not all(hashes[code] for code in set(codes[self.rows].tolist())):
            return [None] * len(self.arguments)
        own = self._codes("code_hash")
        return [self._grid.changes_code(at, own) for at in range(len(self.arguments))]

    def in_order(self, at: int) -> list[int]:
        """The codes of an argument's values, with 8 before 16."""
        values = self.arguments[at].values
        return sorted(range(len(values)), key=lambda code: natural(values[code]))


def families(search: Searchable, rows: Indexes) -> Iterator[tuple[str, Indexes]]:
    """Those that have several instantiations among some rows, each with its own rows."""
    names, codes = search.labels("family")
    symbols = search.labels("name")[1]
    rows = rows[codes[rows].argsort(kind="stable")]
    for own in np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1):
        if len(own) and symbols[own].min() != symbols[own].max():
            yield names[codes[own[0]]], own


def worst_families(search: Searchable, rows: Indexes, figure: str) -> list[tuple[str, Indexes]]:
    """First those in which the figure varies most."""
    figures = search.figure(figure)

    def spread(family: tuple[str, Indexes]) -> tuple[float, int]:
        own = figures[family[1]]
        return float(np.nan_to_num(np.fmax.reduce(own) - np.fmin.reduce(own), nan=-1)), len(own)

    return sorted(families(search, rows), key=spread, reverse=True)
