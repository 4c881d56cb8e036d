"""Which template argument is to blame?"""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from inspector.core.analysis.arguments.blame import Blame
from inspector.core.analysis.arguments.family import Family, are_stubs, worst_families
from inspector.core.analysis.arguments.parameters import Parameters
from inspector.core.analysis.build import Build
from inspector.core.model.errors import InputError
from inspector.core.model.figures import BY_WORD, FIGURES, Shown, shown_in
from inspector.core.model.phrases import counted, listed
from inspector.core.model.records import Wanted
from inspector.core.names.arguments import path_text
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Control, Question, Tab, option
from inspector.core.table import query
from inspector.core.table.search import Indexes, Searchable
from inspector.core.table.table import Table

COLUMNS = (
    "family", "argument", "parameter", "value", "count", "mean", "effect", "changes_code", "worst", "title", "label",
    "together_with", "moves_with", "basis", "filter",
)  # fmt: skip
_SHOWN = "effect", "argument", "title", "label", "count", "mean", "worst", "changes_code", "family"
_DRAFTED_FAMILIES = 2
_IN_WINDOW = {column: FIGURES[column].title for column in ("spills", *shown_in(Shown.HEATMAP)[2:], "code_bytes")}


class Arguments(Question):
    """The template arguments of each family, by their effect on a figure."""

    figure: str = option(default="spills", help="any figure of the filter (default: spills)", metavar="F")
    table: bool = option(
        default=False, help="instead, the worst family's instantiations with a column for each argument"
    )
    headers: str = option(
        default="", help=f"name the parameters from these folders, joined by {os.pathsep}", metavar="DIR"
    )
    reads_selectively = True

    @classmethod
    def tabs(cls) -> list[Tab]:
        figure = Control("figure", "Figure", _IN_WINDOW)
        return [
            Tab("Arguments", cls(), [figure], _SHOWN[:-1], follows_family=True, bars=("effect", "mean")),
            Tab("Family", cls(table=True), [figure], follows_family=True, bars=tuple(_IN_WINDOW)),
        ]

    @property
    def _column(self) -> str:
        column = BY_WORD.get(self.figure.lower(), self.figure)
        if column not in FIGURES:
            raise InputError(f"`{self.figure}` is no figure; choose from {', '.join(BY_WORD)}")
        return column

    @property
    def _folders(self) -> list[str]:
        return list(filter(None, self.headers.split(os.pathsep)))

    def _wanted(self) -> Wanted:
        for folder in self._folders:
            if not os.path.isdir(folder):
                raise InputError(f"{folder}: no such folder of headers")
        needs = FIGURES[self._column].needs
        return Wanted(loops=needs == "loops" or self.table, sizes=needs == "sizes")

    def draft(self, build: Build) -> Answer | None:
        return None if self.table else self._of_families(build, _DRAFTED_FAMILIES)

    def _answer(self, build: Build) -> Answer:
        return self._of_families(build, None)

    def _of_families(self, build: Build, most: int | None) -> Answer:
        functions = build.with_fields(build.functions, {self._column, *query.fields(self.filter)})
        search = functions.search
        is_chosen, is_stub = search.mask(self.filter), are_stubs(search)
        ranked = worst_families(search, np.flatnonzero(is_chosen & ~is_stub), self._column)
        parameters = build.parameters(self._folders)
        blames = blamed(search, ranked[:most], self._column, parameters)
        empty = wording.no_functions(
            build, "No template argument varies" + (" in what the filter leaves." if self.filter else ".")
        )
        notes = (
            [f"{counted(stubs, 'row')} without a body are left out."]
            if (stubs := int((is_chosen & is_stub).sum()))
            else []
        )
        if self.table:
            return _instantiations(functions, next(blames, None))._replace(empty=empty)
        found = list(blames)
        changes = [blame.family.changes_code() for blame in found]
        rows = [row for blame, own in zip(found, changes, strict=True) for row in _rows(blame, own, parameters)]
        conclusion = " ".join(filter(None, (self._conclusion(found), _waste(found, changes))))
        return Answer(Table.of(COLUMNS, rows), _SHOWN, conclusion, empty, notes, private=["filter"])

    def _conclusion(self, found: list[Blame]) -> str:
        noun = FIGURES[self._column].title.lower()
        if sentence := next(filter(None, map(str, found)), None):
            return sentence
        if all(np.isnan(blame.figures).all() for blame in found):
            return f"The input does not state the {noun}."
        return f"No argument has an effect on the {noun}."


def blamed(
    search: Searchable, ranked: list[tuple[str, Indexes]], figure: str, parameters: Parameters
) -> Iterator[Blame]:
    for name, rows in ranked:
        family = Family(name, search, rows)
        if family.arguments:
            titles = parameters.titles(family.arguments)
            yield Blame(family, titles, figure, search.figure(figure)[rows], family.effects(figure))


def _rows(blame: Blame, changes_code: list[bool | None], parameters: Parameters) -> Iterator[tuple[Any, ...]]:
    family, figures = blame.family, blame.figures
    paths = [path_text(argument.places[0].path) for argument in family.arguments]
    sign = -1 if FIGURES[blame.figure].rollup == "lowest" else 1
    is_known, stated = ~np.isnan(figures), np.nan_to_num(figures)
    shares = [effect.share if effect else 0 for effect in blame.effects]
    for at in sorted(range(len(paths)), key=lambda at: -shares[at]):
        argument, column, effect = family.arguments[at], family.columns[at], blame.effects[at]
        counts, known, sums = (np.bincount(column, weights).tolist() for weights in (None, is_known, stated))
        extremes = np.full(len(counts), np.nan)
        (np.fmax if sign > 0 else np.fmin).at(extremes, column, figures)
        means = [total / count if count else None for total, count in zip(sums, known, strict=True)]
        labels, name, worst = family.labels(at), parameters.of(argument), extremes.tolist()
        partner = paths[effect.partner] if effect and effect.partner is not None else None
        others = [path_text(place.path) for place in argument.places[1:]]
        for code in sorted(family.in_order(at), key=lambda code: -sign * (means[code] or 0)):
            value, mean = argument.values[code], means[code]
            filter = f'{query.exactly("family", family.name)} arg{paths[at]}:"{value}"'
            yield (
                family.name, paths[at], name, value, counts[code], mean and round(mean, 1), effect and effect.share,
                changes_code[at], None if mean is None else _plain(worst[code]), blame.titles[at], labels[code],
                partner, others, effect and effect.basis, filter,
            )  # fmt: skip


def _plain(number: float) -> float:
    return int(number) if number % 1 == 0 else number


def _waste(found: list[Blame], changes: list[list[bool | None]]) -> str:
    idle = [
        f"{blame.titles[at]} of {blame.family.name}"
        for blame, own in zip(found, changes, strict=True)
        for at, changes_code in enumerate(own)
        if changes_code is False
    ]
    if not idle:
        return ""
    return (
        f"{listed(idle, 2)} never {'changes' if len(idle) == 1 else 'change'} the code, so one value would do for all."
    )


def _instantiations(functions: Table, blame: Blame | None) -> Answer:
    """Worst first, and the strongest argument on the left."""
    if blame is None:
        return Answer(Table({"name": []}))
    family = blame.family
    order = np.argsort(blame.figures if FIGURES[blame.figure].rollup == "lowest" else -blame.figures, kind="stable")
    rows = family.rows[order]
    columns: dict[str, Any] = {}
    for at in dict.fromkeys([*blame.strongest, *range(len(family.arguments))]):
        labels, title = family.labels(at), blame.titles[at]
        is_taken = title in FIGURES or title in functions.names
        columns[f"<{title}>" if is_taken else title] = [labels[code] for code in family.columns[at][order].tolist()]
    for figure in dict.fromkeys(
        (blame.figure, "spills", "loop_spills", "registers", "stack_bytes", "shared_bytes", "code_bytes")
    ):
        columns[figure] = [
            None if value != value else _plain(value) for value in functions.search.figure(figure)[rows].tolist()
        ]
    own = functions.only(("arch", "code_hash", "symbol", "name", "family")).take(rows.tolist())
    shown = [blame.figure, *(name for name in columns if name != blame.figure), "arch"]
    conclusion = str(blame) or f"{family.name} has {counted(len(family.names), 'instantiation')}."
    return Answer(Table(columns).having(**own.stored), shown, conclusion)
