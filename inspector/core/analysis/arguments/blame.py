"""Says in a sentence which arguments drive a figure."""

from typing import NamedTuple

import numpy as np

from inspector.core.analysis.arguments.effects import NOTICEABLE, Effect, combined
from inspector.core.analysis.arguments.family import Family
from inspector.core.model.figures import FIGURES
from inspector.core.model.phrases import first_of
from inspector.core.table.search import Mask, Numbers

_MOST_CONDITIONS, _MOST_VALUES = 3, 4


class Blame(NamedTuple):
    family: Family
    titles: list[str]  # of its arguments
    figure: str
    figures: Numbers  # of its rows
    effects: list[Effect | None]

    @property
    def strongest(self) -> list[int]:
        shares = {at: effect.share for at, effect in enumerate(self.effects) if effect and effect.share >= NOTICEABLE}
        return sorted(shares, key=lambda at: -shares[at])

    def _condition(self, at: int, codes: set[int]) -> str:
        labels = self.family.labels(at)
        values = [labels[code] for code in self.family.in_order(at) if code in codes]
        return f"{self.titles[at]} = {' or '.join(first_of(values, _MOST_VALUES, '{:,} others'))}"

    def _only_where(self) -> list[str]:
        """The conditions without which the figure is zero."""
        is_hit, is_left = self.figures > 0, ~np.isnan(self.figures)
        conditions = []
        for at in self.strongest[:_MOST_CONDITIONS]:
            column = self.family.columns[at]
            codes = set(column[is_hit].tolist())
            is_allowed = np.isin(column, list(codes))
            if (is_left & ~is_allowed).any() and len(codes) <= _MOST_VALUES:
                conditions.append(self._condition(at, codes))
                is_left &= is_allowed
            elif not conditions:
                break
        return conditions

    def _worst(self, arguments: list[int]) -> Mask:
        """The rows that have the worst combination of some arguments' values."""
        cells = self.family.columns[arguments[0]]
        for at in arguments[1:]:
            cells = combined(cells, self.family.columns[at])
        is_known = ~np.isnan(self.figures)
        counts = np.bincount(cells, is_known)
        means = np.bincount(cells, np.nan_to_num(self.figures)) / np.maximum(counts, 1)
        badness = -means if FIGURES[self.figure].rollup == "lowest" else means
        return np.asarray(cells == np.where(counts > 0, badness, -np.inf).argmax())

    def __str__(self) -> str:
        """Empty if no argument has an effect."""
        if not self.strongest:
            return ""
        figure, first = FIGURES[self.figure], self.strongest[0]
        noun, subject = figure.title.lower(), self.family.name
        if conditions := self._only_where():
            verb = "spills" if noun == "spills" else f"has {noun}"
            return f"{subject} {verb} only where {' and '.join(conditions)}."
        effect = self.effects[first]
        assert effect
        (where, mean, rest), title = self._contrast([first]), self.titles[first]
        unit, start = figure.unit.split()[0], f"For the {noun} of {subject}"
        if "#" in title:  # It has no name, and its place is too long to be said twice.
            where = f"it is {where.removeprefix(f'{title} = ')}"
        alone = f"{start}, {title} matters most: a mean of {mean:,.0f} {unit} where {where}, against {rest:,.0f}"
        if effect.partner is None:
            return f"{alone}."
        both_where, both, others = self._contrast([first, effect.partner])
        if abs(mean - rest) > abs(both - others) / 4:
            return f"{alone}; {both:,.0f} where {both_where}."
        return (
            f"{start}, {title} and {self.titles[effect.partner]} matter only together: "
            f"a mean of {both:,.0f} {unit} where {both_where}, against {others:,.0f}."
        )

    def _contrast(self, arguments: list[int]) -> tuple[str, float, float]:
        """The worst values of some arguments in words, the mean with them, and the mean without."""
        is_worst = self._worst(arguments)
        conditions = [self._condition(at, set(self.family.columns[at][is_worst].tolist())) for at in arguments]
        return (
            " and ".join(conditions),
            float(np.nanmean(self.figures[is_worst])),
            float(np.nanmean(self.figures[~is_worst])),
        )
