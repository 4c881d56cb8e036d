"""The one shape that every result has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self, overload

from inspector.core.table.columns import Choice, Column, occurring, plain, value_at

if TYPE_CHECKING:
    from inspector.core.table.search import FunctionTables, Searchable

Row = dict[str, Any]
_PRINTED_ROWS = 20
_BLOCK_ROWS = 500  # few enough for the processor's cache


class Rows(Protocol):
    """What can be written out: a table, or rows that are made only as they are written."""

    @property
    def names(self) -> list[str]: ...

    def __len__(self) -> int: ...

    def occurring(self, name: str) -> Sequence[Any]:
        """Enough of a column's values to lay it out."""

    def only(self, names: Iterable[str]) -> Self: ...

    def by_blocks(self, function: Callable[[Table], str]) -> Iterator[str]:
        """The text that a function makes of each block of rows, so that no long text is ever held whole."""

    def whole(self) -> Table: ...


class Table:
    """Named columns of equal length. Iterating gives one dict a row."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.stored = dict(columns)  # in any of a column's forms
        self._plain: dict[str, Sequence[Any]] = {}

    @classmethod
    def of(cls, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
        columns = list(zip(*rows, strict=True)) or [()] * len(names)
        return cls(dict(zip(names, columns, strict=True)))

    @property
    def names(self) -> list[str]:
        return list(self.stored)

    def column(self, name: str) -> Sequence[Any]:
        if name not in self._plain:
            self._plain[name] = plain(self.stored[name])
        return self._plain[name]

    @cached_property
    def columns(self) -> dict[str, Sequence[Any]]:
        return {name: self.column(name) for name in self.stored}

    def occurring(self, name: str) -> Sequence[Any]:
        return occurring(self.stored[name])

    def fields(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """Some fields of each row."""
        return zip(*map(self.column, names), strict=True)

    def __len__(self) -> int:
        return len(next(iter(self.stored.values()), ()))

    def __iter__(self) -> Iterator[Row]:
        return (dict(zip(self.stored, values, strict=True)) for values in self.fields(*self.stored))

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> Table: ...

    def __getitem__(self, index: int | slice) -> Row | Table:
        if isinstance(index, slice):
            return self.take(range(len(self))[index])
        return {name: value_at(column, index) for name, column in self.stored.items()}

    def __repr__(self) -> str:
        """Its first rows, one a line."""
        lines = [f"<table of {len(self):,} rows>", *map(repr, self[:_PRINTED_ROWS])]
        return "\n".join(lines + (["..."] if len(self) > _PRINTED_ROWS else []))

    def take(self, indexes: Sequence[int]) -> Table:
        return Table(dict(zip(self.stored, map(Choice(indexes), self.stored.values()), strict=True)))

    def only(self, names: Iterable[str]) -> Table:
        return Table({name: self.stored[name] for name in names})

    def having(self, **columns: Column) -> Table:
        """With some columns added or replaced."""
        return Table({**self.stored, **columns})

    def by_blocks(self, function: Callable[[Table], str]) -> Iterator[str]:
        for start in range(0, len(self), _BLOCK_ROWS):
            yield function(Table({name: values[start : start + _BLOCK_ROWS] for name, values in self.stored.items()}))

    def whole(self) -> Table:
        return self

    @cached_property
    def search(self) -> Searchable:
        from inspector.core.table.search import Searchable

        return Searchable(self.stored)

    def filter(self, query: str, functions: FunctionTables | None = None) -> Table:
        """The rows that match a query in the filter language. `Searchable.mask` says what `functions` is for."""
        if not query.strip():
            return self
        return self.take(self.search.mask(query, functions).nonzero()[0].tolist())
