"""The one shape that every result has."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

Row = dict[str, Any]
_BLOCK_ROWS = 500  # few enough for the processor's cache


class Choice:
    """Some indexes. Called with a column, it gives the values there."""

    def __init__(self, indexes: Sequence[int]) -> None:
        self.indexes = indexes

    def __call__(self, values: Sequence[Any]) -> Sequence[Any]:
        if len(self.indexes) < 2:  # where itemgetter gives no tuple
            return tuple(values[index] for index in self.indexes)
        return self._getter(values)

    @cached_property
    def _getter(self) -> Callable[[Sequence[Any]], Sequence[Any]]:
        return itemgetter(*array("q", self.indexes))  # made anew, the numbers lie in memory in the order of their use


class Table:
    """Named columns of equal length. Iterating gives one dict a row."""

    def __init__(self, columns: dict[str, Sequence[Any]]) -> None:
        self.columns = columns

    @classmethod
    def of(cls, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
        columns = list(zip(*rows, strict=True)) or [()] * len(names)
        return cls(dict(zip(names, columns, strict=True)))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __iter__(self) -> Iterator[Row]:
        return (dict(zip(self.columns, values, strict=True)) for values in zip(*self.columns.values(), strict=True))

    def __getitem__(self, index: int) -> Row:
        return {name: values[index] for name, values in self.columns.items()}

    def take(self, indexes: Sequence[int]) -> Table:
        return Table(dict(zip(self.columns, map(Choice(indexes), self.columns.values()), strict=True)))

    def only(self, names: Iterable[str]) -> Table:
        return Table({name: self.columns[name] for name in names})

    def by_blocks(self, function: Callable[[Table], str]) -> Iterator[str]:
        """The text that a function makes of each block of rows, so that a large table is never held whole as text."""
        for start in range(0, len(self), _BLOCK_ROWS):
            yield function(Table({name: values[start : start + _BLOCK_ROWS] for name, values in self.columns.items()}))

    def filter(self, query: str) -> Table:
        """The rows that match a query in the filter language."""
        if not query.strip():
            return self
        from inspector.core.search import Searchable

        return self.take(Searchable(self.columns).mask(query).nonzero()[0].tolist())
