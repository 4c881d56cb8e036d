"""Device functions in bulk."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from inspector.core.model.figures import Function
from inspector.core.table.columns import Choice, Column, coded, constant, extended, plain


class Functions:
    """Functions kept a column at a time: that way they cross a pipe, merge and sort several times faster.

    A field without a column has its default in every row.
    """

    def __init__(self, columns: dict[str, Column] | None = None) -> None:
        self.stored = columns or {"symbol": []}

    @staticmethod
    def of(rows: Iterable[Function]) -> "Functions":
        return Functions.stated(zip(Function._fields, zip(*rows, strict=True), strict=False))

    @staticmethod
    def stated(columns: Iterable[tuple[str, Sequence[Any]]]) -> "Functions":
        """Without the columns that hold only their default."""
        default = Function._field_defaults.get
        return Functions({name: list(values) for name, values in columns if values.count(default(name)) < len(values)})

    def __len__(self) -> int:
        return len(self.stored["symbol"])

    def __iter__(self) -> Iterator[Function]:
        return map(tuple.__new__, repeat(Function), self.fields(*Function._fields))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Interned, the symbols that many parts of a file share are kept once, and compare at a glance."""
        self.stored = {**state["stored"], "symbol": list(map(sys.intern, state["stored"]["symbol"]))}

    def _field(self, name: str) -> Column:
        return self.stored[name] if name in self.stored else [Function._field_defaults[name]] * len(self)

    def column(self, name: str) -> Sequence[Any]:
        return plain(self._field(name))

    def coded(self, *names: str) -> dict[str, Column]:
        """Some columns, which from now on are stored that way."""
        self.stored.update({name: coded(self.stored[name]) for name in names if name in self.stored})
        defaults = Function._field_defaults
        return {
            name: self.stored[name] if name in self.stored else constant(defaults[name], len(self)) for name in names
        }

    def fields(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """Some fields of each row."""
        return zip(*map(self.column, names), strict=True)

    def extend(self, other: "Functions") -> None:
        sizes = len(self), len(other)
        if not sizes[0]:
            self.stored = other.between(0, sizes[1]).stored
            return
        for name in self.stored | other.stored:
            ours, theirs = self.stored.get(name), other.stored.get(name)
            self.stored[name] = extended(ours, theirs, sizes, Function._field_defaults.get(name))

    def update(self, index: int, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            self.stored[name] = values = list(self.column(name))
            values[index] = value

    def between(self, start: int, end: int) -> "Functions":
        return Functions({name: column[start:end] for name, column in self.stored.items()})

    def take(self, choice: Choice) -> "Functions":
        return Functions({name: choice(column) for name, column in self.stored.items()})
