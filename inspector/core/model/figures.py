"""Every figure of a device function, declared once. Tables, tree, heatmap, filter, help, diff and check follow.

A figure that the input does not state is None, never 0.
"""

from enum import Flag, auto
from typing import Annotated, Literal, NamedTuple, get_args


class Shown(Flag):
    """Where people see a figure without asking for it. CSV and JSON have them all."""

    NOWHERE = 0
    TABLE = auto()
    TREE = auto()
    HEATMAP = auto()
    EVERYWHERE = TABLE | TREE | HEATMAP


class Figure(NamedTuple):
    title: str
    unit: str
    heading: str  # over a narrow column
    words: tuple[str, ...] = ()  # its names in the filter
    shown: Shown = Shown.NOWHERE
    rollup: Literal["highest", "lowest", "total"] = "highest"  # what stands for many functions
    must_agree: bool = True  # whether a log's row and a binary's stay apart if they differ in it
    diff_rank: int | None = None  # A diff lists the figures in this order, and ignores those without a rank.
    has_delta: bool = False  # whether a diff shows its growth, and sorts by that
    limit: str = ""  # the rule of `check` that bounds it
    limit_help: str = ""
    parts: tuple[str, ...] = ()  # It is the sum of those of these columns that a row states.


_LISTED = Shown.TABLE | Shown.HEATMAP
Number = int | None


class Function(NamedTuple):
    """A device function compiled for one architecture."""

    symbol: str
    arch: str | None = None
    kind: str | None = None  # "kernel" or "device"
    registers: Annotated[Number, Figure(
        "Registers", "registers", "regs", ("regs", "registers"), Shown.EVERYWHERE,
        diff_rank=70, has_delta=True, limit="max-registers",
    )] = None  # fmt: skip
    stack_bytes: Annotated[Number, Figure(
        "Stack frame", "bytes", "stack", ("stack",), Shown.EVERYWHERE,
        diff_rank=50, has_delta=True, limit="max-stack-bytes", limit_help="with callees, where that is known",
    )] = None  # fmt: skip
    total_stack_bytes: Annotated[Number, Figure(
        "Stack with callees", "bytes", "total stack", ("total_stack",), diff_rank=60,
    )] = None  # fmt: skip
    spill_store_bytes: Annotated[Number, Figure(
        "Spill stores", "bytes", "stores", ("stores",), _LISTED, diff_rank=10,
    )] = None  # fmt: skip
    spill_load_bytes: Annotated[Number, Figure(
        "Spill loads", "bytes", "loads", ("loads",), _LISTED, diff_rank=20,
    )] = None  # fmt: skip
    vgpr_spills: Annotated[Number, Figure(
        "VGPR spills", "registers", "VGPR spills", shown=Shown.TABLE, diff_rank=30,
    )] = None  # fmt: skip
    sgpr_spills: Annotated[Number, Figure(
        "SGPR spills", "registers", "SGPR spills", shown=Shown.TABLE, diff_rank=40,
    )] = None  # fmt: skip
    callee_spill_bytes: Annotated[Number, Figure(
        "Spills of the callees in its code", "bytes stored and loaded", "callee spill",
    )] = None  # fmt: skip
    shared_bytes: Annotated[Number, Figure(
        "Shared memory", "bytes", "shared", ("shared",), Shown.EVERYWHERE, diff_rank=80, has_delta=True,
    )] = None  # fmt: skip
    code_bytes: Annotated[Number, Figure(
        "Code size", "bytes", "code", ("code",), Shown.TABLE, diff_rank=90, has_delta=True,
    )] = None  # fmt: skip
    scalar_registers: Annotated[Number, Figure("Scalar registers", "registers", "scalar registers")] = None
    max_threads: Annotated[Number, Figure("Launch bound", "threads", "max threads")] = None
    barriers: Annotated[Number, Figure("Barriers", "barriers", "barriers")] = None
    argument_count: Annotated[Number, Figure("Argument count", "arguments", "args", ("args",), _LISTED)] = None
    note: str | None = None  # why a figure is unknown
    # The fields from here on say where the function was found; repeats may differ in them.
    copies: Annotated[int, Figure("Functions", "functions", "copies", ("copies",), _LISTED, "total", False)] = 1
    member: str | None = None
    log_line: int | None = None
    size_bytes: Annotated[Number, Figure(  # with its metadata and constants, over all copies
        "Size", "bytes", "size", ("size",), Shown.TREE | Shown.HEATMAP, "total", False,
    )] = None  # fmt: skip
    stored_bytes: Annotated[Number, Figure(  # its share of the compressed bytes, over all copies
        "Stored size", "bytes", "stored", rollup="total", must_agree=False,
    )] = None  # fmt: skip


SPILLS = "spill_store_bytes", "spill_load_bytes", "vgpr_spills", "sgpr_spills"
_FIELDS: dict[str, Figure] = {
    name: figure
    for name, annotation in Function.__annotations__.items()
    for figure in get_args(annotation)
    if isinstance(figure, Figure)
}
# By column. Those that are no field of a Function are worked out from the others.
FIGURES: dict[str, Figure] = {
    "spills": Figure(
        "Spills", "bytes stored and loaded", "spills", ("spills",), Shown.TREE | Shown.HEATMAP,
        diff_rank=0, has_delta=True, limit="max-spill-bytes", limit_help="stores and loads together", parts=SPILLS,
    ),
    **_FIELDS,
    "occupancy": Figure("Occupancy", "percent", "occupancy", ("occupancy",), Shown.HEATMAP, "lowest"),
}  # fmt: skip

IDENTITY_FIELDS = Function._fields.index("copies")  # So many fields tell one compilation from another.
STATED = tuple(name for name in Function._fields[:IDENTITY_FIELDS] if name in FIGURES)  # what compilers decide
BY_WORD = {word: column for column, figure in FIGURES.items() for word in figure.words}
BY_LIMIT = {figure.limit: column for column, figure in FIGURES.items() if figure.limit}
_RANKED = sorted((figure.diff_rank, column) for column, figure in FIGURES.items() if figure.diff_rank is not None)
COMPARED = tuple(column for _, column in _RANKED if column in _FIELDS)
DELTAS = {f"delta_{column}": column for _, column in _RANKED if FIGURES[column].has_delta}

UNDETERMINED_STACK = "its stack with its callees cannot be determined statically, as with recursion"


def shown_in(place: Shown) -> list[str]:
    return [column for column, figure in FIGURES.items() if place in figure.shown]


def columns_of(column: str) -> tuple[str, ...]:
    """Those that add up to a figure."""
    if column in FIGURES and FIGURES[column].parts:
        return FIGURES[column].parts
    return (column,)


def total(values: tuple[Number, ...]) -> Number:
    """The sum of those that are stated."""
    return None if values.count(None) == len(values) else sum(filter(None, values))


def value_of(row: Function, column: str) -> Number:
    return total(tuple(getattr(row, part) for part in columns_of(column)))
