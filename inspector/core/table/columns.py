"""Columns of values. A column has one of three forms, and only this module tells them apart.

- A list or a tuple is the plain form. Short columns stay so: importing numpy takes as long as reading a small log.
- An `array` of whole numbers crosses a pipe at the speed of copying.
- A `Coded` column has each value once and an index for each row, so that numpy moves the rows.
"""

from __future__ import annotations

from array import array
from collections import defaultdict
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


def as_numbers(column: Column) -> NDArray[np.float64]:
    """NaN stands for an unknown value."""
    import numpy as np

    return np.array(column.values, float)[column.codes] if isinstance(column, Coded) else np.array(plain(column), float)


def factorize(column: Column) -> tuple[list[Any], Indexes]:
    """The distinct values in order of appearance, and each row's index among them."""
    import numpy as np

    if isinstance(column, Coded):
        used, first_rows = np.unique(column.codes, return_index=True)
        used = used[first_rows.argsort()]
        numbers = np.zeros(len(column.values), np.intp)
        distinct_values, numbers[used] = factorize(picked(column.values, used))
        return distinct_values, numbers[column.codes]
    values = plain(column)
    if values and is_constant(values):
        return [values[0]], np.zeros(len(values), np.intp)
    index_of: dict[Any, int] = defaultdict(count().__next__)  # A value that is new gets the next index.
    codes = np.fromiter(map(index_of.__getitem__, values), np.intp, len(values))
    return list(index_of), codes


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


def constant(value: Any, length: int) -> Column:
    """The same as `coded` makes of so many equal values."""
    if length < LONG:
        return [value] * length
    import numpy as np

    return Coded([value], np.zeros(length, np.uint8))


def plain(column: Column) -> Sequence[Any]:
    if isinstance(column, array):
        figures = column.tolist()
        return list(map({UNKNOWN: None}.get, figures, figures)) if UNKNOWN in figures else figures
    return picked(column.values, column.codes) if isinstance(column, Coded) else column


def value_at(column: Column, index: int) -> Any:
    if isinstance(column, Coded):
        return column.values[column.codes[index]]
    return None if isinstance(column, array) and column[index] == UNKNOWN else column[index]


def of_figures(figures: NDArray[np.int64]) -> Column:
    """A negative number is an unknown figure. Only damaged code has figures that are too large to be packed."""
    import numpy as np

    if figures.max(initial=0) >> 31:
        return [None if figure < 0 else figure for figure in figures.tolist()]
    return array("i", np.maximum(figures, UNKNOWN).astype(np.intc).tobytes())


def extended(first: Column | None, second: Column | None, sizes: tuple[int, int], default: Any) -> Column:
    """Two columns of these sizes, one after the other. An absent one holds its default. `first` may be reused."""
    is_packed = isinstance(first, array) or isinstance(second, array)
    blank: Any = array("i", [UNKNOWN]) if is_packed else [default]
    first, second = first or blank * sizes[0], second or blank * sizes[1]
    if isinstance(first, array) and isinstance(second, array):
        first.extend(second)
        return first
    values = first if isinstance(first, list) else list(plain(first))
    values += plain(second)
    return values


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


class Converter:
    """Makes texts of the blocks of one column, and of each distinct value only once. `convert` takes many values."""

    _MOST_REMEMBERED = 4096

    def __init__(self, convert: Callable[[list[Any]], list[str]]) -> None:
        self._convert = convert
        self._by_value: dict[Any, str] = {}
        self._by_code: NDArray[np.object_] | None = None

    def __call__(self, block: Column) -> list[str]:
        return self._of_coded(block) if isinstance(block, Coded) else self._of_plain(plain(block))

    def _of_coded(self, block: Coded) -> list[str]:
        if len(block.values) > self._MOST_REMEMBERED:
            block = block.trimmed()
            return picked(self._convert(list(block.values)), block.codes)
        if self._by_code is None:
            self._by_code = objects(self._convert(list(block.values)))
        return self._by_code.take(block.codes).tolist()  # type: ignore[no-any-return]

    def _of_plain(self, values: Sequence[Any]) -> list[str]:
        texts = self._by_value
        if type(values[0]) is list or (type(values[0]) is str and len(set(values[:16])) == 16):
            return self._convert(list(values))  # Few repeats are to be expected.
        try:
            return list(map(texts.__getitem__, values))
        except KeyError:
            if len(texts) > self._MOST_REMEMBERED or type(values[0]) is str:
                texts.clear()
            new = list(set(values).difference(texts))
            texts.update(zip(new, self._convert(new), strict=True))
            return list(map(texts.__getitem__, values))
