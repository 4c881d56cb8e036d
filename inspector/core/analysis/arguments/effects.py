"""How much of the variation of a figure each template argument explains.

Families are sparse grids, and their arguments are confounded. So rows are compared only with rows that have the same
architecture and the same other arguments. Where such rows are too few, they are compared with those that agree in
the arguments that explain most. On a full grid, the effect is the total index of Sobol's analysis of variance.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from inspector.core.table.search import Indexes, Numbers

NOTICEABLE = 0.02  # of the variation
_JOINT = 0.15  # Two arguments act together if so much of the variation is explained by neither alone.
_MOST_EXPLAINING = 4


class Effect(NamedTuple):
    share: float  # from 0 to 1
    basis: str  # "pairs" that differ in this argument alone, or "similar" rows
    partner: int | None = None  # the argument with which it acts together


def combined(first: Indexes, second: Indexes) -> Indexes:
    """A number from 0 for each combination that occurs."""
    keys = first * (int(second.max()) + 1) + second
    if keys.max() > 64 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    is_used = np.bincount(keys) > 0
    return np.asarray((is_used.cumsum() - 1)[keys])


class Grid:
    """Some rows of one family: each one's architecture and its value of each argument, as numbers from 0."""

    def __init__(self, archs: Indexes, columns: Sequence[Indexes]) -> None:
        self.archs, self.columns = archs, columns

    @cached_property
    def others(self) -> list[Indexes]:
        """For each argument: the groups of rows that agree in everything else."""
        before, after = [self.archs], [np.zeros_like(self.archs)]
        for first, last in zip(self.columns[:-1], self.columns[:0:-1], strict=True):
            before.append(combined(before[-1], first))
            after.append(combined(after[-1], last))
        return list(map(combined, before, reversed(after)))

    def paired(self, at: int) -> Indexes:
        """The rows that have a twin which differs in this argument alone."""
        groups = self.others[at]
        return np.flatnonzero(_distinct_in(groups, self.columns[at])[groups] > 1)

    def is_linked(self, at: int) -> bool:
        """Whether twins lead from each value of an argument to each other. If not, some values are never compared."""
        groups, values = self.others[at], self.columns[at]
        lowest = values
        while True:  # Each row takes the lowest value that its twins can reach.
            reached = _spread(values, _spread(groups, lowest))
            if reached.min() == reached.max() or np.array_equal(reached, lowest):
                return bool(reached.min() == reached.max())
            lowest = reached

    def changes_code(self, at: int, hashes: Indexes) -> bool | None:
        """None if too few rows have twins to tell."""
        rows = self.paired(at)
        if len(rows) and _distinct_in(self.others[at][rows], hashes[rows]).max() > 1:
            return True
        return False if self.is_linked(at) or _distinct_in(self.archs, hashes).max() == 1 else None


def _spread(groups: Indexes, values: Indexes) -> Indexes:
    """For each row, the lowest value in its group."""
    lowest = np.full(groups.max() + 1, values.max())
    np.minimum.at(lowest, groups, values)
    return np.asarray(lowest[groups])


def _distinct_in(groups: Indexes, values: Indexes) -> Indexes:
    """For each group, how many different values it has."""
    cells = combined(groups, values)
    group_of = np.zeros(cells.max() + 1, np.intp)
    group_of[cells] = groups
    return np.bincount(group_of)


def _scatter(figures: Numbers, groups: Indexes) -> float:
    """The sum of squares around the mean of each group."""
    return float(np.square(_centred(figures, groups)).sum())


def _noise(figures: Numbers, groups: Indexes) -> float:
    """The variance that the groups leave unexplained. Many small groups explain anything, so they are charged for."""
    freedom = len(figures) - int(groups.max()) - 1
    return _scatter(figures, groups) / freedom if freedom else np.inf


def _variance(figures: Numbers, groups: Indexes, values: Indexes, noise: float = 0) -> float:
    """That between the values of an argument inside the groups, scaled up for the values that a group lacks."""
    cells, counts = combined(groups, values), np.bincount(groups)
    scatters = np.bincount(groups, np.square(_centred(figures, groups) - _centred(figures, cells)))
    present, levels = _distinct_in(groups, values), np.count_nonzero(np.bincount(values))
    is_varied = present > 1
    if not is_varied.any():
        return 0
    scatters, present = scatters[is_varied], present[is_varied]
    scaled = (scatters - noise * (present - 1)) * present / (present - 1) * (levels - 1) / levels
    return max(float(scaled.sum() / counts[is_varied].sum()), 0)


def _explaining(grid: Grid, figures: Numbers) -> list[int]:
    """The few arguments that predict the figure best, chosen one after another."""
    chosen: list[int] = []
    groups = grid.archs
    noise = start = _noise(figures, groups)
    while len(chosen) < min(_MOST_EXPLAINING, len(grid.columns)) and noise > start * NOTICEABLE:
        refined = {at: combined(groups, column) for at, column in enumerate(grid.columns) if at not in chosen}
        best = min(refined, key=lambda at: (_noise(figures, refined[at]), refined[at].max()))
        if not _noise(figures, refined[best]) < noise * (1 - NOTICEABLE):
            break
        chosen.append(best)
        groups, noise = refined[best], _noise(figures, refined[best])
    return chosen


def effects(grid: Grid, figures: Numbers) -> list[Effect]:
    whole = _scatter(figures, grid.archs) / len(figures)
    explaining: list[int] | None = None
    found = []
    for at, values in enumerate(grid.columns):
        if whole < 1e-9:
            found.append(Effect(0, "pairs"))
            continue
        rows = grid.paired(at)
        if len(rows) * 2 >= len(figures) and grid.is_linked(at):
            found.append(Effect(_variance(figures, grid.others[at], values) / whole, "pairs"))
            continue
        explaining = _explaining(grid, figures) if explaining is None else explaining
        groups = grid.archs
        for other in explaining:
            groups = groups if other == at else combined(groups, grid.columns[other])
        noise = _noise(figures, combined(groups, values))
        found.append(Effect(_variance(figures, groups, values, noise if noise < np.inf else 0) / whole, "similar"))
    strong = sorted((at for at, effect in enumerate(found) if effect.share >= _JOINT), key=lambda at: -found[at].share)
    for at in strong[:_MOST_EXPLAINING]:
        joint = {
            other: _interaction(grid, figures, at, other) / whole for other in strong[:_MOST_EXPLAINING] if other != at
        }
        if joint and max(joint.values()) >= _JOINT:
            found[at] = found[at]._replace(partner=max(joint, key=joint.__getitem__))
    return [effect._replace(share=round(min(float(effect.share), 1.0), 3)) for effect in found]


def _interaction(grid: Grid, figures: Numbers, first: int, second: int) -> float:
    """The variance that two arguments explain together, beyond the sum of their parts."""
    factors = grid.archs, grid.columns[first], grid.columns[second]
    additive, joint = figures, figures
    both = combined(factors[1], factors[2])
    for _ in range(8):  # Taking each factor's means away in turn converges on the least squares.
        for groups in factors:
            additive = _centred(additive, groups)
        joint = _centred(_centred(joint, grid.archs), both)
    return float(np.square(additive).mean() - np.square(joint).mean())


def _centred(figures: Numbers, groups: Indexes) -> Numbers:
    return np.asarray(figures - (np.bincount(groups, figures) / np.maximum(np.bincount(groups), 1))[groups])
