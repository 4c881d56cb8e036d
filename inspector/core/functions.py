"""Device functions, one by one and in bulk. A figure that the input does not state is None, never 0."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from operator import is_not
from typing import Any, NamedTuple

from inspector.core.table import Choice


class Function(NamedTuple):
    """A device function compiled for one architecture."""

    symbol: str
    arch: str | None = None
    kind: str | None = None  # "kernel" or "device"
    registers: int | None = None
    stack_bytes: int | None = None
    total_stack_bytes: int | None = None
    spill_store_bytes: int | None = None
    spill_load_bytes: int | None = None
    callee_spill_bytes: int | None = None  # stores and loads of the functions compiled into this one's code
    shared_bytes: int | None = None
    code_bytes: int | None = None
    vgpr_spills: int | None = None
    sgpr_spills: int | None = None
    scalar_registers: int | None = None
    max_threads: int | None = None  # launch bounds
    barriers: int | None = None
    argument_count: int | None = None
    note: str | None = None  # why a figure is unknown
    # The fields from here on say where the function was found; repeats may differ in them.
    copies: int = 1
    member: str | None = None
    log_line: int | None = None
    size_bytes: int | None = None  # with its metadata and constants, over all copies
    stored_bytes: int | None = None  # its share of the compressed bytes, over all copies


IDENTITY_FIELDS = Function._fields.index("copies")
FIGURES = Function._fields[Function._fields.index("registers") : Function._fields.index("note")]


class Functions:
    """Functions kept a column at a time: that way they cross a pipe, merge and sort several times faster.

    A field without a column has its default in every row.
    """

    def __init__(self, columns: dict[str, list[Any]] | None = None) -> None:
        self.columns = columns or {"symbol": []}

    @staticmethod
    def of(rows: Iterable[Function]) -> "Functions":
        columns = zip(Function._fields, zip(*rows, strict=True), strict=False)
        default = Function._field_defaults.get
        stated = [(name, values) for name, values in columns if any(map(is_not, values, repeat(default(name))))]
        return Functions({name: list(values) for name, values in stated})

    def __len__(self) -> int:
        return len(self.column("symbol"))

    def __iter__(self) -> Iterator[Function]:
        return map(tuple.__new__, repeat(Function), self.fields(*Function._fields))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Interned, the symbols that many parts of a file share are kept once, and compare at a glance."""
        self.columns = {**state["columns"], "symbol": list(map(sys.intern, state["columns"]["symbol"]))}

    def column(self, name: str) -> Sequence[Any]:
        return self.columns[name] if name in self.columns else [Function._field_defaults[name]] * len(self)

    def fields(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """Some fields of each row."""
        return zip(*map(self.column, names), strict=True)

    def extend(self, other: "Functions") -> None:
        added = {name: list(self.column(name)) for name in other.columns if name not in self.columns}
        self.columns.update(added)
        for name, values in self.columns.items():
            values += other.column(name)

    def take(self, choice: Choice) -> "Functions":
        return _Chosen(self, choice)


class _Chosen(Functions):
    """Some rows of other functions, to be read only. A column is copied on use, so choosing twice costs as once."""

    def __init__(self, whole: Functions, choice: Choice) -> None:
        self._whole, self._choice = whole, choice
        self._copied: dict[str, Sequence[Any]] = {}

    @cached_property
    def columns(self) -> dict[str, Sequence[Any]]:  # type: ignore[override]
        return {name: self.column(name) for name in self._whole.columns}

    def __len__(self) -> int:
        return len(self._choice.indexes)

    def column(self, name: str) -> Sequence[Any]:
        if name not in self._whole.columns:
            return [Function._field_defaults[name]] * len(self)
        if name not in self._copied:
            self._copied[name] = self._choice(self._whole.columns[name])
        return self._copied[name]

    def take(self, choice: Choice) -> Functions:
        return _Chosen(self._whole, Choice(choice(self._choice.indexes)))
