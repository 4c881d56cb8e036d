"""The ways to lay functions out along one side of a heatmap."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from inspector.core.model.arch import natural
from inspector.core.names.labels import distinguish, sibling_labels
from inspector.core.names.spelling import plain_type
from inspector.core.names.structure import parse
from inspector.core.table.columns import factorize
from inspector.core.table.search import Indexes, Searchable

FAMILY, INSTANTIATION, ARCH, SOURCE, ARGUMENT = "family", "instantiation", "arch", "source", "argument"
_NO_ARGUMENT = "(none)"
_MOST_NAMES, _STEP = 1 << 16, 200


class Axis(NamedTuple):
    labels: list[str]
    codes: Indexes  # one for each row


@lru_cache(maxsize=_MOST_NAMES)
def _arguments(name: str) -> tuple[str, ...]:
    return tuple(map(plain_type, parse(name).arguments))


def preparations(search: Searchable) -> Iterator[object]:
    """Finds the names' template arguments ahead of their use, a few at a time."""
    names = search.labels("name")[0][:_MOST_NAMES]
    return (list(map(_arguments, names[start : start + _STEP])) for start in range(0, len(names), _STEP))


@lru_cache(maxsize=8)
def _sibling_labels(names: tuple[str, ...]) -> list[str]:
    labels = sibling_labels(names) if len(names) > 1 or parse(names[0]).arguments else names
    return [label or name for label, name in zip(labels, names, strict=True)]


class Axes:
    """Of some rows: either of many families or, with `one_family`, of one."""

    def __init__(self, search: Searchable, rows: Indexes, one_family: bool) -> None:
        self._search, self._rows, self._one_family = search, rows, one_family

    def _column(self, name: str) -> tuple[list[str], Indexes]:
        labels, codes = self._search.labels(name)
        used = np.bincount(codes[self._rows], minlength=len(labels)) > 0
        return [labels[code] or "unknown" for code in np.flatnonzero(used).tolist()], (used.cumsum() - 1)[
            codes[self._rows]
        ]

    def choices(self) -> dict[str, str]:
        """Titles by key. The first runs down and the second across, unless the user chooses."""
        many_archs = len(self._column(ARCH)[0]) > 1
        arguments = {ARGUMENT: "Template argument"}
        if self._one_family:
            rows = list(map(_arguments, self._column("name")[0]))
            varying = {axis: values for axis, values in enumerate(_value_sets(rows)) if len(values) > 1}
            arguments = {
                f"{ARGUMENT} {axis + 1}": f"Argument {axis + 1}: {', '.join(sorted(values, key=natural)[:3])[:30]}…"
                for axis, values in sorted(varying.items(), key=lambda item: len(item[1]))
            }
            many_archs |= not varying or min(map(len, varying.values())) > 24
        first = {INSTANTIATION: "Instantiation"} if self._one_family else {FAMILY: "Family"}
        arch = {ARCH: "Architecture"}
        return {**first, **({**arch, **arguments} if many_archs else {**arguments, **arch}), SOURCE: "Source"}

    def axis(self, key: str, other: str) -> Axis:
        if key in (FAMILY, ARCH, SOURCE):
            return Axis(*self._column(key))
        names, codes = self._column("name")
        if key == ARGUMENT:
            labels = _shortened(self._telling_arguments(names, codes))
        elif key == INSTANTIATION and other.startswith(ARGUMENT):
            labels = _other_arguments(list(map(_arguments, names)), int(other.split()[1]) - 1)
        elif key == INSTANTIATION:
            labels = _sibling_labels(tuple(names))
        else:
            axis = int(key.split()[1]) - 1
            labels = _shortened(["".join(_arguments(name)[axis : axis + 1]) or _NO_ARGUMENT for name in names])
        distinct, label_codes = factorize(labels)
        return Axis(distinct, label_codes[codes])

    def _telling_arguments(self, names: list[str], codes: Indexes) -> list[str]:
        """For each name, the argument in the place where its family varies most like the other families."""
        family_of = np.zeros(len(names), np.intp)
        family_of[codes] = self._column(FAMILY)[1]
        families: dict[int, list[tuple[str, ...]]] = {}
        for family, name in zip(family_of.tolist(), names, strict=True):
            families.setdefault(family, []).append(_arguments(name))
        sets = {family: _value_sets(rows) for family, rows in families.items()}
        uses = Counter(
            value for axes in sets.values() for value in {v for values in axes if len(values) > 1 for v in values}
        )

        def score(values: set[str]) -> tuple[float, int]:
            is_type = any(value[:1].isalpha() and value not in ("true", "false") for value in values)
            return sum(map(uses.__getitem__, values)) / len(values) * (1 if is_type else 0.1), -len(values)

        chosen = {
            family: max(range(len(axes)), key=lambda at: score(axes[at]), default=0) for family, axes in sets.items()
        }
        return [
            "".join(_arguments(name)[chosen[family] :][:1]) or _NO_ARGUMENT
            for family, name in zip(family_of.tolist(), names, strict=True)
        ]


def _value_sets(rows: Sequence[tuple[str, ...]]) -> list[set[str]]:
    return [{row[axis] for row in rows if axis < len(row)} for axis in range(max(map(len, rows), default=0))]


def _shortened(values: list[str]) -> list[str]:
    """Short values stay whole; the long ones are cut down to their differences."""
    long = [value for value in dict.fromkeys(values) if len(value) > 40]
    label = dict(zip(long, distinguish(long), strict=True))
    return [label.get(value, value) for value in values]


def _other_arguments(rows: list[tuple[str, ...]], axis: int) -> list[str]:
    """Labels with `·` in the place of the argument that runs along the other side."""
    names = [f"f<{', '.join('·' if at == axis else value for at, value in enumerate(row))}>" for row in rows]
    distinct = tuple(dict.fromkeys(names))
    label = dict(zip(distinct, _sibling_labels(distinct), strict=True))
    return [label[name] for name in names]
