"""Device functions, one by one and in bulk. A figure that the input does not state is None, never 0."""

import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from inspector.core.columns import UNKNOWN, Choice, Column, coded, plain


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


UNDETERMINED_STACK = "its stack with its callees cannot be determined statically, as with recursion"
IDENTITY_FIELDS = Function._fields.index("copies")
SPILLS = "spill_store_bytes", "spill_load_bytes", "vgpr_spills", "sgpr_spills"
FIGURES = Function._fields[Function._fields.index("registers") : Function._fields.index("note")]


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
        found = {name: coded(self._field(name)) for name in names}
        self.stored.update({name: found[name] for name in names if name in self.stored})
        return found

    def fields(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """Some fields of each row."""
        return zip(*map(self.column, names), strict=True)

    def extend(self, other: "Functions") -> None:
        sizes = len(self), len(other)
        for name in self.stored | other.stored:
            sides: list[Any] = [self.stored.get(name), other.stored.get(name)]
            if not (sides[0] and sides[1]):
                is_packed = array in map(type, sides)
                blank = array("i", [UNKNOWN]) if is_packed else [Function._field_defaults.get(name)]
                sides = [side or blank * size for side, size in zip(sides, sizes, strict=True)]
            if type(sides[0]) is not array or type(sides[1]) is not array:
                sides = [sides[0] if type(sides[0]) is list else list(plain(sides[0])), plain(sides[1])]
            sides[0] += sides[1]
            self.stored[name] = sides[0]

    def take(self, choice: Choice) -> "Functions":
        return Functions({name: choice(column) for name, column in self.stored.items()})
