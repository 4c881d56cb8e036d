"""The ways to lay functions out along one side of a heatmap."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inspector.core.analysis.arguments.effects import NOTICEABLE
from inspector.core.analysis.arguments.family import Family, are_stubs, families, worst_families
from inspector.core.model.address import ARCH, ARGUMENT, FAMILY, INSTANTIATION, OPERATION, SOURCE, AxisKey
from inspector.core.names.arguments import Argument
from inspector.core.names.labels import labels_without, operations_in, sibling_labels
from inspector.core.table.columns import factorize
from inspector.core.table.search import Indexes, Searchable

COUNT = "count"  # in place of a figure: how many functions a cell has
_NO_ARGUMENT, _OTHERS = "(none)", "(not compared)"
_MOST_NAMES = 4000  # that are taken apart to choose an argument for each of many families
_FEW_ROWS, _FEW_COLUMNS = 24, 12


class Axis(NamedTuple):
    labels: list[str]
    codes: Indexes  # one for each row


class Axes:
    """Of some rows: either of many families or of one. `titles` names the arguments of a family."""

    def __init__(
        self,
        search: Searchable,
        rows: Indexes,
        figure: str,
        family: str | None,
        titles: Callable[[list[Argument]], list[str]],
    ) -> None:
        self._search, self._rows, self._figure, self._titles = search, rows, figure, titles
        self._stubs = are_stubs(search)
        self._family = Family(family, search, rows) if family is not None else None

    def _column(self, name: str) -> tuple[list[str], Indexes]:
        labels, codes = self._search.labels(name)
        used = np.bincount(codes[self._rows], minlength=len(labels)) > 0
        known = [labels[code] or "unknown" for code in np.flatnonzero(used).tolist()]
        return known, (used.cumsum() - 1)[codes[self._rows]]

    def _shares(self, family: Family) -> list[float]:
        return [effect.share if effect else 0 for effect in family.effects(self._figure, self._stubs)]

    @cached_property
    def choices(self) -> dict[AxisKey, str]:
        """Their titles. The first runs down and the second across, unless the user chooses."""
        has_archs = len(self._column("arch")[0]) > 1
        titles = {ARCH: "Architecture", SOURCE: "Source"}
        if self._family is None:
            titles |= {FAMILY: "Family", OPERATION: "Operation", ARGUMENT: "Template argument"}
            first = OPERATION if self._figure == COUNT else FAMILY, ARCH if has_archs else ARGUMENT
            return {key: titles[key] for key in (*first, FAMILY, OPERATION, ARCH, ARGUMENT, SOURCE)}
        family = self._family
        keys = [AxisKey("argument", argument.places[0].path) for argument in family.arguments]
        titles |= {INSTANTIATION: "Instantiation", **dict(zip(keys, self._titles(family.arguments), strict=True))}
        shares = dict(zip(keys, self._shares(family), strict=True))
        sizes = {key: len(argument.values) for key, argument in zip(keys, family.arguments, strict=True)}
        ranked = sorted(keys, key=lambda key: (-shares[key], sizes[key]))
        strong = [key for key in ranked if shares[key] >= NOTICEABLE]
        narrow = [key for key in strong or ([] if has_archs else ranked) if sizes[key] <= _FEW_COLUMNS]
        across = narrow[0] if narrow else ARCH
        # Of about equal arguments, one with more values gives more to look at.
        others = [key for key in strong if key != across]
        down = max(others, key=lambda key: shares[key] * min(sizes[key], 8) ** 0.5, default=INSTANTIATION)
        if len(family.names) <= _FEW_ROWS:
            down = INSTANTIATION
        return {key: titles[key] for key in (down, across, INSTANTIATION, *ranked, ARCH, SOURCE)}

    def axis(self, key: AxisKey, other: AxisKey) -> Axis:
        family = self._family
        if key in (FAMILY, ARCH, SOURCE):
            return Axis(*self._column(key.kind))
        if family is None:
            return self._operations() if key == OPERATION else self._strongest_arguments()
        paths = [argument.places[0].path for argument in family.arguments]
        if key != INSTANTIATION:
            at = paths.index(key.path)
            labels = list(map(family.labels(at).__getitem__, family.arguments[at].codes))
        elif other.path in paths:
            labels = labels_without(family.arguments, paths.index(other.path))
        else:
            labels = [label or name for label, name in zip(sibling_labels(family.names), family.names, strict=True)]
        distinct, codes = factorize(labels)
        return Axis(distinct, codes[family.name_codes])

    @cached_property
    def _worst_families(self) -> list[Family]:
        found, room = [], _MOST_NAMES
        for name, rows in worst_families(self._search, self._rows, self._figure):
            if room > 0:
                found.append(Family(name, self._search, rows))
                room -= len(found[-1].names)
        return found

    def _operations(self) -> Axis:
        names, codes = self._search.labels("family")
        labels = np.array(names, object)[codes]
        for family in self._worst_families:
            for argument, column in zip(family.arguments, family.columns, strict=True):
                if operations := operations_in(argument.values):
                    labels[family.rows] += np.array([f" · {name}" for name in operations], object)[column]
        return Axis(*factorize(labels[self._rows].tolist()))

    def _strongest_arguments(self) -> Axis:
        """For each row, the argument that explains most of its family, or else its first type."""
        labels = np.full(self._search.size, _NO_ARGUMENT, object)
        for _, rows in families(self._search, self._rows):
            labels[rows] = _OTHERS
        for family in self._worst_families:
            labels[family.rows] = _NO_ARGUMENT
            scores = [
                (share if share >= NOTICEABLE else 0, _is_plain_type(argument))
                for share, argument in zip(self._shares(family), family.arguments, strict=True)
            ]
            if scores:
                at = scores.index(max(scores))
                labels[family.rows] = np.array(family.labels(at), object)[family.columns[at]]
        return Axis(*factorize(labels[self._rows].tolist()))


def _is_plain_type(argument: Argument) -> bool:
    is_type = any(value[:1].isalpha() and value not in ("true", "false") for value in argument.values)
    return is_type and not operations_in(argument.values)
