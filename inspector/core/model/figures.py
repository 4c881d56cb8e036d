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
    needs: str = ""  # the field of Wanted without which it is not read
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
        "Stack frame", "bytes", "stack", ("stack",), _LISTED,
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
        "Spills of its callees", "bytes stored and loaded", "callees", ("callee_spills",), Shown.TABLE,
        must_agree=False, diff_rank=100,
    )] = None  # fmt: skip
    shared_bytes: Annotated[Number, Figure(
        "Shared memory", "bytes", "shared", ("shared",), _LISTED, diff_rank=80, has_delta=True,
    )] = None  # fmt: skip
    code_bytes: Annotated[Number, Figure(
        "Code size", "bytes", "code", ("code",), Shown.TABLE, diff_rank=90, has_delta=True,
    )] = None  # fmt: skip
    scalar_registers: Annotated[Number, Figure("Scalar registers", "registers", "scalar registers")] = None
    max_threads: Annotated[Number, Figure("Launch bound", "threads", "max threads", ("bound",), diff_rank=125)] = None
    barriers: Annotated[Number, Figure("Barriers", "barriers", "barriers")] = None
    argument_count: Annotated[Number, Figure("Argument count", "arguments", "args", ("args",), _LISTED)] = None
    saved_register_bytes: Annotated[Number, Figure(  # the part of its spills that preserves its caller's registers
        "Register saves", "bytes stored and loaded", "saves", ("saves",),
    )] = None  # fmt: skip
    loop_spill_bytes: Annotated[Number, Figure(
        "Own spills in loops", "bytes stored and loaded", "in loops", ("loop_spill_bytes",), Shown.TABLE,
        diff_rank=110, needs="loops",
    )] = None  # fmt: skip
    spill_loop_depth: Annotated[Number, Figure(
        "Loop depth of spills", "loops", "depth", ("depth", "spill_loop_depth"), _LISTED, needs="loops",
    )] = None  # fmt: skip
    callee_loop_spill_bytes: Annotated[Number, Figure(  # A callee that is called in a loop has all its spills there.
        "Callees' spills in loops", "bytes stored and loaded", "callees in loops", diff_rank=120, needs="loops",
    )] = None  # fmt: skip
    local_array_bytes: Annotated[Number, Figure(
        "Local arrays", "bytes stored and loaded", "arrays", ("arrays",), Shown.HEATMAP, needs="loops",
    )] = None  # fmt: skip
    register_cap: Annotated[
        Number, Figure("Register cap", "registers", "cap", ("cap", "register_cap"), diff_rank=130)
    ] = None
    cap_reason: str | None = None  # "launch-bounds", "maxrregcount", "maxnreg" or "hardware"
    required_threads: Annotated[Number, Figure("Required block size", "threads", "required threads")] = None
    cluster_blocks: Annotated[Number, Figure("Cluster size", "blocks", "cluster", ("cluster",))] = None
    agprs: Annotated[Number, Figure("AGPRs", "registers", "AGPRs", ("agprs",), _LISTED, diff_rank=140)] = None
    wave_size: Annotated[Number, Figure("Wave size", "threads", "wave")] = None
    dynamic_shared_bytes: Annotated[Number, Figure(
        "Dynamic shared memory", "bytes", "dynamic", ("dynamic_shared",), _LISTED, diff_rank=150,
    )] = None  # fmt: skip
    warps: Annotated[Number, Figure("Triton's warps", "warps", "warps", ("warps",), Shown.TABLE)] = None
    stages: Annotated[Number, Figure("Triton's stages", "stages", "stages", ("stages",), Shown.TABLE)] = None
    code_hash: str | None = None  # of what it does: its code, its constants and what it calls
    body: str | None = None  # of a kernel: "code", "empty", or "trap" if it only complains or aborts
    binary: str | None = None  # the member of a package that holds it
    note: str | None = None  # why a figure is unknown
    # The fields from here on say where the function was found; repeats may differ in them.
    copies: Annotated[int, Figure("Functions", "functions", "copies", ("copies",), _LISTED, "total", False)] = 1
    member: str | None = None
    other_members: str | None = None  # that hold repeats
    log_line: int | None = None
    image_offset: int | None = None  # in its file, so that the image can be read again by itself
    size_bytes: Annotated[Number, Figure(  # with its metadata and constants, over all copies
        "Size", "bytes", "size", ("size",), Shown.TREE | Shown.HEATMAP, "total", False, needs="sizes",
    )] = None  # fmt: skip
    stored_bytes: Annotated[Number, Figure(  # its share of the compressed bytes, over all copies
        "Stored size", "bytes", "stored", rollup="total", must_agree=False,
    )] = None  # fmt: skip
    # A profile gives the rest.
    gpu_time_us: Annotated[float | None, Figure(
        "GPU time", "microseconds", "time µs", ("time", "gpu_time_us"), Shown.EVERYWHERE, "total", False,
    )] = None  # fmt: skip
    launches: Annotated[Number, Figure("Launches", "launches", "launches", ("launches",), _LISTED, "total", False)] = (
        None
    )
    launch_threads: Number = None  # of a block, in the configuration that took most time
    launch_shared_bytes: Number = None  # static and dynamic


SPILLS = "spill_store_bytes", "spill_load_bytes", "vgpr_spills", "sgpr_spills"  # a function's own
WHOLE_SPILLS = *SPILLS, "callee_spill_bytes"
PROFILED = Function._fields[Function._fields.index("gpu_time_us") :]
_FIELDS: dict[str, Figure] = {
    name: figure
    for name, annotation in Function.__annotations__.items()
    for figure in get_args(annotation)
    if isinstance(figure, Figure)
}
# By column. Those that are no field of a Function are worked out from the others.
FIGURES: dict[str, Figure] = {
    "spills": Figure(
        "Spills", "bytes stored and loaded", "spills", ("spills",), Shown.TREE, diff_rank=0, has_delta=True,
        limit="max-spill-bytes", limit_help="stores and loads, with its callees'", parts=WHOLE_SPILLS,
    ),
    # Bytes and registers never share a colour scale.
    "spill_bytes": Figure(
        "Spills", "bytes stored and loaded", "spills", shown=Shown.HEATMAP, parts=(*SPILLS[:2], "callee_spill_bytes"),
    ),
    "spilled_registers": Figure("Spilled registers", "registers", "spills", shown=Shown.HEATMAP, parts=SPILLS[2:]),
    "loop_spills": Figure(
        "Spills in loops", "bytes stored and loaded", "in loops", ("loop_spills",), Shown.TREE | Shown.HEATMAP,
        diff_rank=5, has_delta=True, limit="max-loop-spill-bytes", limit_help="the same, inside loops",
        needs="loops", parts=("loop_spill_bytes", "callee_loop_spill_bytes"),
    ),
    **_FIELDS,
    "occupancy": Figure(
        "Occupancy", "percent", "occupancy", ("occupancy",), Shown.HEATMAP, "lowest",
        limit="min-occupancy", limit_help="in percent",
    ),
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


def comparable(old: Function, new: Function, column: str) -> tuple[Number, Number]:
    """A figure of two rows, without the parts that only one of them states: a log does not know a kernel's callees."""
    if len(columns_of(column)) == 1:
        was, now = getattr(old, column), getattr(new, column)
        return (None, None) if was is None or now is None else (was, now)
    pairs = [(getattr(old, part), getattr(new, part)) for part in columns_of(column)]
    stated = [pair for pair in pairs if None not in pair]
    return total(tuple(pair[0] for pair in stated)), total(tuple(pair[1] for pair in stated))


def value_of(row: Function, column: str) -> Number:
    return total(tuple(getattr(row, part) for part in columns_of(column)))
