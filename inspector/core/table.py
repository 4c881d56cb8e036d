"""The one shape that every result has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from inspector.core.columns import Choice, Column, plain

if TYPE_CHECKING:
    from inspector.core.search import Functions

Row = dict[str, Any]
_BLOCK_ROWS = 500  # few enough for the processor's cache


class Table:
    """Named columns of equal length. Iterating gives one dict a row."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.stored = dict(columns)  # perhaps coded

    @cached_property
    def columns(self) -> dict[str, Sequence[Any]]:
        return {name: plain(column) for name, column in self.stored.items()}

    @classmethod
    def of(cls, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
        columns = list(zip(*rows, strict=True)) or [()] * len(names)
        return cls(dict(zip(names, columns, strict=True)))

    def __len__(self) -> int:
        return len(next(iter(self.stored.values()), ()))

    def __iter__(self) -> Iterator[Row]:
        return (dict(zip(self.columns, values, strict=True)) for values in zip(*self.columns.values(), strict=True))

    def __getitem__(self, index: int) -> Row:
        return {name: values[index] for name, values in self.columns.items()}

    def take(self, indexes: Sequence[int]) -> Table:
        return Table(dict(zip(self.stored, map(Choice(indexes), self.stored.values()), strict=True)))

    def only(self, names: Iterable[str]) -> Table:
        return Table({name: self.stored[name] for name in names})

    def without(self, name: str) -> Table:
        return self.only(other for other in self.stored if other != name)

    def having(self, **columns: Column) -> Table:
        """With some columns added or replaced."""
        return Table({**self.stored, **columns})

    def by_blocks(self, function: Callable[[Table], str]) -> Iterator[str]:
        """The text that a function makes of each block of rows, so that a large table is never held whole as text."""
        for start in range(0, len(self), _BLOCK_ROWS):
            yield function(Table({name: values[start : start + _BLOCK_ROWS] for name, values in self.stored.items()}))

    def filter(self, query: str, functions: Functions | None = None) -> Table:
        """The rows that match a query in the filter language. `Searchable` says what `functions` is for."""
        if not query.strip():
            return self
        from inspector.core.search import Searchable

        return self.take(Searchable(self.columns, functions).mask(query).nonzero()[0].tolist())
