"""Columns of values. A long one may be coded, so that numpy moves its rows and Python sees each value once.

A short one never is: importing numpy takes as long as all the work on a small log.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import compress, count
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Indexes = NDArray[np.intp]

LONG = 3000  # rows
UNKNOWN = -1  # None in an `array("i")` of figures, in which they cross a pipe at the speed of copying


class Coded:
    """Some values, and for each row the index of its own. Narrow indexes spare page faults, which cost most here."""

    def __init__(self, values: Sequence[Any], codes: NDArray[Any]) -> None:
        self.values, self.codes = values, codes

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> Coded:
        return Coded(self.values, self.codes[rows])

    def trimmed(self) -> Coded:
        """Without the values that no row has."""
        import numpy as np

        if len(self.values) > 64 * len(self):
            used, codes = np.unique(self.codes, return_inverse=True)
        else:
            is_used = np.zeros(len(self.values), bool)
            is_used[self.codes] = True
            used = is_used.nonzero()[0]
            numbers = np.empty(len(self.values), np.min_scalar_type(len(used)))
            numbers[used] = np.arange(len(used))
            codes = numbers.take(self.codes)
        return Coded(list(map(self.values.__getitem__, used.tolist())), codes)


Column: TypeAlias = Sequence[Any] | Coded


class Choice:
    """Some indexes. Called with a column, it gives the rows there."""

    def __init__(self, indexes: Sequence[int] | Indexes) -> None:
        self._indexes = indexes

    def __call__(self, column: Column) -> Column:
        if isinstance(column, Coded):
            chosen = Coded(column.values, column.codes.take(self._array))
            return chosen.trimmed() if len(chosen) < len(column) else chosen
        if len(self._indexes) < 2:  # where itemgetter gives no tuple
            return [plain(column)[index] for index in self._indexes]
        return self._getter(plain(column))

    @staticmethod
    def where(is_chosen: bytes | bytearray) -> Choice:
        if len(is_chosen) < LONG:
            return Choice(list(compress(count(), is_chosen)))
        import numpy as np

        return Choice(np.frombuffer(is_chosen, bool).nonzero()[0])

    @cached_property
    def _array(self) -> Indexes:
        import numpy as np

        return np.asarray(self._indexes, np.intp)

    @cached_property
    def _getter(self) -> Callable[[Sequence[Any]], Sequence[Any]]:
        # Made anew, the numbers lie in memory in the order of their use.
        return itemgetter(*array("q", self._indexes if isinstance(self._indexes, Sequence) else self._indexes.tolist()))


def objects(values: Sequence[Any]) -> NDArray[np.object_]:
    import numpy as np

    return np.fromiter(values, object, len(values))


def picked(values: Sequence[Any], indexes: NDArray[Any]) -> list[Any]:
    return objects(values).take(indexes).tolist()  # type: ignore[no-any-return]


def is_constant(column: Column) -> bool:
    """Of a column that has rows. A coded one that lists a value twice does not count."""
    if isinstance(column, Coded):
        return len(column.values) == 1
    return bool(column[0] == column[-1]) and column.count(column[0]) == len(column)


def factorize(values: Sequence[Any]) -> tuple[list[Any], Indexes]:
    """The distinct values in order of appearance, and each value's index among them."""
    import numpy as np

    if values and is_constant(values):
        return [values[0]], np.zeros(len(values), np.intp)
    firsts: dict[Any, int] = {}
    first_rows = np.fromiter(map(firsts.setdefault, values, count()), np.intp, len(values))
    return list(firsts), (first_rows == np.arange(len(values))).cumsum()[first_rows] - 1


def coded(column: Column) -> Column:
    """If it is long, or else plain. Its values must be hashable."""
    if isinstance(column, Coded):
        return column
    if len(column) < LONG:
        return plain(column)
    import numpy as np

    if isinstance(column, array):
        figures = np.frombuffer(column, column.typecode)
        found = Coded(range(UNKNOWN, int(figures.max()) + 1), (figures - UNKNOWN).view(np.uint32)).trimmed()
        return Coded(plain(array(column.typecode, found.values)), found.codes)
    values, codes = factorize(column)
    return Coded(values, codes.astype(np.min_scalar_type(len(values))))


def plain(column: Column) -> Sequence[Any]:
    if isinstance(column, array):
        figures = column.tolist()
        return list(map({UNKNOWN: None}.get, figures, figures)) if UNKNOWN in figures else figures
    return picked(column.values, column.codes) if isinstance(column, Coded) else column


def occurring(column: Column) -> Sequence[Any]:
    """Each value at least once."""
    return column.values if isinstance(column, Coded) else column


def distinct(column: Column) -> Collection[Any]:
    return dict.fromkeys(occurring(column))


def mapped(function: Callable[[Any], Any], column: Column) -> Column:
    if isinstance(column, Coded):
        return Coded(list(map(function, column.values)), column.codes)
    return list(map(function, column))


def in_order(major: Column, minor: Column) -> Choice:
    """The rows, sorted stably by two columns of whole numbers."""
    if not (isinstance(major, Coded) and isinstance(minor, Coded)):
        keys = list(zip(plain(major), plain(minor), strict=True))
        return Choice(sorted(range(len(keys)), key=keys.__getitem__))
    import numpy as np

    # Narrow numbers are sorted by counting.
    narrow = [np.array(by.values, np.min_scalar_type(max(by.values, default=0)))[by.codes] for by in (minor, major)]
    return Choice(np.lexsort(narrow))


def perhaps_repeated(first: Column, second: Column) -> Sequence[int]:
    """At least the rows whose two values another row has too."""
    if not (isinstance(first, Coded) and isinstance(second, Coded)):
        return range(len(first))
    import numpy as np

    keys = first.codes.astype(np.int64) * len(second.values) + second.codes
    order = keys.argsort()
    is_like_next, is_repeated = np.diff(keys[order]) == 0, np.zeros(len(keys), bool)
    is_repeated[order[1:][is_like_next]] = is_repeated[order[:-1][is_like_next]] = True
    return is_repeated.nonzero()[0].tolist()
