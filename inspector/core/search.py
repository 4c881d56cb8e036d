"""Runs filter queries over a table's columns, fast enough to follow typing on a million rows."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import stringzilla
from numpy.typing import NDArray

from inspector.core.query import FIGURE_COLUMNS, Term, parse

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]  # NaN where unknown
Indexes = NDArray[np.intp]

_COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le,
    "=": operator.eq, ":": operator.eq, "!=": operator.ne,
}  # fmt: skip
_BLOCK = 256  # texts searched at once; most blocks are ruled out by one scan


def factorize(values: Sequence[Any]) -> tuple[list[Any], Indexes]:
    """The distinct values in order of appearance, and each value's index among them."""
    index = dict(zip(dict.fromkeys(values), count()))
    return list(index), np.fromiter(map(index.__getitem__, values), np.intp, len(values))


class _Texts:
    """One column of text, indexed for searching without regard to case."""

    def __init__(self, distinct: Sequence[str | None], codes: Indexes) -> None:
        self._distinct, self._codes = distinct, codes
        self._blocks = [
            "\0".join([text or "" for text in distinct[start : start + _BLOCK]]).lower().encode(errors="replace")
            for start in range(0, len(distinct), _BLOCK)
        ]

    def containing(self, text: str) -> Mask:
        needle = text.encode(errors="replace")
        found = np.zeros(len(self._distinct) + 1, bool)
        for start, block in zip(count(0, _BLOCK), self._blocks):
            if stringzilla.contains(block, needle):
                size = min(_BLOCK, len(self._distinct) - start)
                found[start : start + size] = [stringzilla.contains(t, needle) for t in block.split(b"\0")[:size]]
        return found[self._codes]

    def matching(self, pattern: str) -> Mask:
        search = re.compile(pattern, re.IGNORECASE).search
        return np.array([search(text or "") is not None for text in self._distinct], bool)[self._codes]


class Searchable:
    """Columns with the indexes that queries need, each built on first use."""

    def __init__(self, columns: Mapping[str, Sequence[Any]]) -> None:
        self.columns = columns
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
        return _Texts(*self.labels("name" if "name" in self.columns else "family"))

    @cached_property
    def _symbols(self) -> _Texts:
        return _Texts(*self.labels("symbol"))

    def mask(self, query: str) -> Mask:
        mask = np.ones(self.size, bool)
        for term in sorted(parse(query), key=lambda term: term.kind in ("text", "pattern")):
            if mask.any():
                mask &= self._matches(term) ^ term.negated
        return mask

    def replace_figure(self, name: str, values: Sequence[Any]) -> None:
        self._figures[name] = np.array(values, float)

    def _matches(self, term: Term) -> Mask:
        if term.kind == "figure":
            values = self.figure(term.field)
            if term.number is None:
                return np.asarray(np.isnan(values) ^ (term.text == "!="))
            return np.asarray(_COMPARE[term.text](values, term.number) & ~np.isnan(values))
        if term.kind == "label":
            distinct, codes = self.labels(term.field)
            return np.array([_label_matches(term, (label or "").lower()) for label in distinct], bool)[codes]
        find = _Texts.matching if term.kind == "pattern" else _Texts.containing
        found = find(self.names, term.text)
        # Mangled symbols are searched only for what looks mangled: in them "4" would match almost anything.
        if term.text.lower().lstrip("^").startswith(("_z", "__z", "?", "__nv")):
            found = found | find(self._symbols, term.text)
        return found


def _label_matches(term: Term, label: str) -> bool:
    if term.field != "arch":
        return any(value in label for value in term.text.split("|"))
    # sm_90 also finds sm_90a and gfx90a:xnack-, but sm_10 does not find sm_100.
    values = term.text.replace(",", "|").split("|")
    return any(re.fullmatch(rf"(sm_|gfx)?{re.escape(value)}([af]?(:.*)?)", label) for value in values)
