"""Runs filter queries over a table's columns, fast enough to follow typing on a million rows."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.core.model.errors import InputError
from inspector.core.model.figures import BY_WORD, columns_of
from inspector.core.model.labels import Label
from inspector.core.names.spelling import stable_symbol
from inspector.core.table.columns import Column, as_numbers, factorize, mapped, plain
from inspector.core.table.query import LABELS, Term, parse
from inspector.core.table.text_index import TextIndex

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]  # NaN where unknown
Indexes = NDArray[np.intp]
FunctionTables = Callable[[str], Sequence["Searchable"]]  # It is told the field that is needed.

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
    """Columns with the indexes that queries need, each built on first use."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = columns
        self.size = len(next(iter(columns.values())))
        self._figures: dict[str, Numbers] = {}
        self._deferred: dict[str, Callable[[], Sequence[Any]]] = {}
        self._labels: dict[str, tuple[list[Any], Indexes]] = {}

    def figure(self, name: str) -> Numbers:
        """A figure or another column, as numbers."""
        if deferred := self._deferred.get(name):
            self._figures[name] = np.array(deferred(), float)
            self._deferred.pop(name, None)
        if name not in self._figures:
            total = np.full(self.size, np.nan)
            for column in columns_of(name):
                if column in self._columns:
                    values = as_numbers(self._columns[column])
                    total = np.where(np.isnan(total), values, total + np.nan_to_num(values))
            self._figures[name] = total
        return self._figures[name]

    def labels(self, column: str) -> tuple[list[Any], Indexes]:
        """A column's distinct values in order of appearance, and each row's index among them."""
        if column not in self._labels:
            absent = [None], np.zeros(self.size, np.intp)
            self._labels[column] = factorize(self._columns[column]) if column in self._columns else absent
        return self._labels[column]

    @cached_property
    def names(self) -> _Texts:
        return _Texts(*self.labels("name" if "name" in self._columns else "family"))

    @cached_property
    def _symbols(self) -> _Texts:
        return _Texts(*self.labels("symbol"))

    def has(self, field: str) -> bool:
        return (
            field in self._figures
            or field in self._deferred
            or any(column in self._columns for column in columns_of(field))
        )

    def mask(self, query: str, functions: FunctionTables | None = None, strict: bool = True) -> Mask:
        """If the rows are about functions, `functions` gives tables of those, for the fields that the rows lack.

        Any other field that they lack is an error or, without `strict`, unknown in each row.
        """
        mask = np.ones(self.size, bool)
        for term in sorted(parse(query), key=lambda term: (term.kind == "argument", term.kind in ("text", "pattern"))):
            if strict and term.field and not self.has(term.field):
                mask &= self._matches_by_function(term, functions(term.field) if functions else []) ^ term.negated
            else:
                mask &= self._matches(term, mask) ^ term.negated
        return mask

    def _places(self) -> Iterator[tuple[str, str | None]]:
        """Each row's function and architecture."""
        return zip(plain(mapped(stable_symbol, self._columns["symbol"])), plain(self._columns["arch"]), strict=True)

    def _matches_by_function(self, term: Term, tables: Sequence["Searchable"]) -> Mask:
        """A row matches if its function does in any of the tables. A row without an architecture stands for all."""
        if not tables or not all(table.has(term.field) for table in tables):
            usable = [word for word in (*BY_WORD, *LABELS) if self.has(BY_WORD.get(word, word))]
            others = f", only {', '.join(usable)}" if usable and not tables else ""
            raise InputError(f"the filter asks for `{term.word}`, but these rows have no such field{others}")
        archs: dict[str, set[str | None]] = {}
        for table in tables:
            for symbol, arch in compress(table._places(), table._matches(term, np.ones(table.size, bool))):
                archs.setdefault(symbol, set()).add(arch)
        return np.array(
            [
                symbol in archs and (arch is None or not archs[symbol].isdisjoint((arch, None)))
                for symbol, arch in self._places()
            ],
            bool,
        )

    def define_figure(self, name: str, values: Callable[[], Sequence[Any]]) -> None:
        """It is worked out when it is first needed."""
        self._deferred[name] = values

    def _matches(self, term: Term, among: Mask) -> Mask:
        if term.kind == "figure":
            values = self.figure(term.field)
            if term.number is None:
                return np.asarray(np.isnan(values) ^ (term.text == "!="))
            return np.asarray(_COMPARE[term.text](values, term.number) & ~np.isnan(values))
        if term.kind == "label":
            found = self._has_label(term, term.field)
            return found | self._has_label(term, "other_members") if term.field == "member" else found
        if term.kind == "argument":
            return self._has_argument(term, among)
        found = self.names.found(term, among)
        # Mangled symbols are searched only for what looks mangled: in them "4" would match almost anything.
        if term.text.lower().lstrip("^").startswith(("_z", "__z", "?", "__nv")):
            found = found | self._symbols.found(term, among)
        return found

    def _has_label(self, term: Term, column: str) -> Mask:
        distinct, codes = self.labels(column)
        return np.array(list(map(Label(term.field, term.text, is_exact=term.is_exact).admits, distinct)), bool)[codes]

    def _has_argument(self, term: Term, among: Mask) -> Mask:
        """Only the names that earlier terms have left are taken apart."""
        from inspector.core.names.arguments import argument_at, number_of, path_of, value_matches

        @cache
        def fits(value: str | None) -> bool:
            if value is None or term.number is None:
                return value is not None and any(value_matches(wanted, value) for wanted in term.text.split("|"))
            number = number_of(value)
            return number is not None and _COMPARE[term.text](number, term.number)

        (names, codes), path = self.labels("name"), path_of(term.path)
        found = np.zeros(len(names), bool)
        for code in np.unique(codes[among]).tolist():
            found[code] = fits(argument_at(names[code] or "", path))
        return found[codes]
