"""Runs filter queries over a table's columns, fast enough to follow typing on a million rows."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.core.columns import factorize
from inspector.core.errors import InputError
from inspector.core.names.spelling import stable_symbol
from inspector.core.query import FIGURE_COLUMNS, LABELS, Term, parse
from inspector.core.text_index import TextIndex

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]  # NaN where unknown
Indexes = NDArray[np.intp]
Functions = Callable[[str], Sequence[Mapping[str, Sequence[Any]]]]  # It is told the field that is needed.

_COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le,
    "=": operator.eq, ":": operator.eq, "!=": operator.ne,
}  # fmt: skip


class _Texts:
    """One column of text, for searching without regard to case."""

    def __init__(self, distinct: Sequence[str | None], codes: Indexes) -> None:
        self._codes = codes
        self._index, self._count = TextIndex([text or "" for text in distinct]), len(distinct)

    def found(self, term: Term, among: Mask) -> Mask:
        """Only the rows that earlier terms have left are searched."""
        left = np.zeros(self._count, bool)
        left[self._codes[among]] = True
        return (self._index.matching if term.kind == "pattern" else self._index.holding)(term.text, left)[self._codes]


class Searchable:
    """Columns with the indexes that queries need, each built on first use.

    If the rows are about functions, `functions` gives tables of those. They answer for the fields that the rows lack.
    """

    def __init__(self, columns: Mapping[str, Sequence[Any]], functions: Functions | None = None) -> None:
        self.columns, self._functions = columns, functions
        self.size = len(next(iter(columns.values())))
        self._figures: dict[str, Numbers] = {}
        self._labels: dict[str, tuple[list[Any], Indexes]] = {}

    def figure(self, name: str) -> Numbers:
        """A figure of the filter language, or a column, as numbers."""
        if name not in self._figures:
            total = np.full(self.size, np.nan)
            for column in FIGURE_COLUMNS.get(name, (name,)):
                if column in self.columns:
                    values = np.array(self.columns[column], float)
                    total = np.where(np.isnan(total), values, total + np.nan_to_num(values))
            self._figures[name] = total
        return self._figures[name]

    def labels(self, column: str) -> tuple[list[Any], Indexes]:
        if column not in self._labels:
            absent = [None], np.zeros(self.size, np.intp)
            self._labels[column] = factorize(self.columns[column]) if column in self.columns else absent
        return self._labels[column]

    @cached_property
    def names(self) -> _Texts:
        column = "name" if "name" in self.columns else "family"
        if column == "name" and "symbol" in self._labels:  # a symbol has one name, which spares hashing the names
            symbols, codes = self._labels["symbol"]
            rows = np.zeros(len(symbols), np.intp)
            rows[codes] = np.arange(self.size)
            return _Texts(list(map(self.columns["name"].__getitem__, rows.tolist())), codes)
        return _Texts(*self.labels(column))

    @cached_property
    def _symbols(self) -> _Texts:
        return _Texts(*self.labels("symbol"))

    def has(self, field: str) -> bool:
        return field in self._figures or any(column in self.columns for column in FIGURE_COLUMNS.get(field, (field,)))

    def mask(self, query: str, strict: bool = True) -> Mask:
        """A field that the rows lack is an error or, without `strict`, unknown in each of them."""
        mask = np.ones(self.size, bool)
        for term in sorted(parse(query), key=lambda term: term.kind in ("text", "pattern")):
            is_foreign = strict and term.field and not self.has(term.field)
            mask &= (self._matches_by_function(term) if is_foreign else self._matches(term, mask)) ^ term.negated
        return mask

    def _matches_by_function(self, term: Term) -> Mask:
        """A row matches if its function does in any of the tables. A row without an architecture stands for all."""
        tables = [Searchable(columns) for columns in self._functions(term.field)] if self._functions else []
        if not tables or not all(table.has(term.field) for table in tables):
            usable = [field for field in (*FIGURE_COLUMNS, *LABELS) if self.has(field)]
            others = f", only {', '.join(usable)}" if usable and not tables else ""
            raise InputError(f"the filter asks for `{term.field}`, but these rows have no such field{others}")
        archs: dict[str, set[str | None]] = {}
        for table in tables:
            for row in table._matches(term, np.ones(table.size, bool)).nonzero()[0].tolist():
                archs.setdefault(stable_symbol(table.columns["symbol"][row]), set()).add(table.columns["arch"][row])
        found = np.zeros(self.size, bool)
        for row, (symbol, arch) in enumerate(zip(self.columns["symbol"], self.columns["arch"], strict=True)):
            matching = archs.get(stable_symbol(symbol), ())
            found[row] = bool(matching) and (arch is None or arch in matching or None in matching)
        return found

    def replace_figure(self, name: str, values: Sequence[Any]) -> None:
        self._figures[name] = np.array(values, float)

    def _matches(self, term: Term, among: Mask) -> Mask:
        if term.kind == "figure":
            values = self.figure(term.field)
            if term.number is None:
                return np.asarray(np.isnan(values) ^ (term.text == "!="))
            return np.asarray(_COMPARE[term.text](values, term.number) & ~np.isnan(values))
        if term.kind == "label":
            distinct, codes = self.labels(term.field)
            return np.array([_label_matches(term, (label or "").lower()) for label in distinct], bool)[codes]
        found = self.names.found(term, among)
        # Mangled symbols are searched only for what looks mangled: in them "4" would match almost anything.
        if term.text.lower().lstrip("^").startswith(("_z", "__z", "?", "__nv")):
            found = found | self._symbols.found(term, among)
        return found


def _label_matches(term: Term, label: str) -> bool:
    if term.field != "arch":
        return any(value in label for value in term.text.split("|"))
    # sm_90 also finds sm_90a and gfx90a:xnack-, but sm_10 does not find sm_100.
    values = term.text.replace(",", "|").split("|")
    return any(re.fullmatch(rf"(sm_|gfx)?{re.escape(value)}([af]?(:.*)?)", label) for value in values)
