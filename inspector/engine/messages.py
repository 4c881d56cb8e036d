"""What passes between the window and the engine. Nothing here needs numpy, so the window never loads it."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from inspector.core.analysis.code.instructions import Instruction, LoopFacts
from inspector.core.analysis.code.source_files import SourceFile
from inspector.core.analysis.missing.fix import Fix
from inspector.core.analysis.missing.products import Line
from inspector.core.model.address import Address, AxisKey
from inspector.core.questions.question import Question

PAGE_ROWS = 100
SCRATCH_VARIABLE = "KINSPECT_SCRATCH"  # It names the window's folder for temporary files.


class Lane(Enum):
    """Requests wait only for those of their own lane, so that an export never holds up the filter."""

    QUICK = auto()
    TABLES = auto()
    FILES = auto()
    EXCERPTS = auto()
    MAPS = auto()
    FINDINGS = auto()
    CODE = auto()
    SAVINGS = auto()


class OutlineKind(Enum):
    TREE = auto()
    MISSING = auto()


class MapKind(Enum):
    HEATMAP = auto()
    GRID = auto()


class Progress(NamedTuple):
    fraction: float
    text: str


class Finished(NamedTuple):
    """A job has ended."""

    problems: list[str]
    note: str = ""
    was_requested: bool = True  # False: a file was rebuilt


class SourceInfo(NamedTuple):
    path: str
    label: str
    description: str
    problems: list[str]
    is_baseline: bool


class Session(NamedTuple):
    """What the user has opened. It is enough to open all of it again in a new engine. All paths are absolute."""

    opened: tuple[str, ...] = ()  # files and folders, by the names that the user gave: a link stays a link
    closed: tuple[str, ...] = ()  # files in those folders that the user has closed
    baseline: tuple[str, ...] = ()  # the files or folders that hold the old build
    library_folders: tuple[str, ...] = ()
    header_folders: tuple[str, ...] = ()


class Change(NamedTuple):
    """What a job is to do. Every job also reads again the files that have changed."""

    open: Sequence[str] = ()  # Those that are open already are read again.
    close: Sequence[str] = ()
    baseline: Sequence[str] | None = None
    folders: Sequence[str] | None = None
    header_folders: Sequence[str] | None = None
    reload: bool = False  # Read everything again.


class Jump(NamedTuple):
    """Where a click leads. What is None stays as it is."""

    view: str | None = None  # the title of a panel
    query: str | None = None
    address: Address | None = None
    file: str | None = None  # to open in the user's editor
    line: int | None = None


class Overview(NamedTuple):
    """The data has changed."""

    sources: list[SourceInfo]
    functions: int = 0
    missing: int = 0
    unchecked: int = 0
    comparing: bool = False
    complete: bool = True  # False while more is being read
    session: Session = Session()
    first_look: Address | None = None  # what to select until the user chooses
    first_view: str = "Heatmap"
    first_query: str = ""
    has: frozenset[str] = frozenset()  # what the tabs may need
    rebuild: tuple[str, bool | None] | None = None  # what the last one did, and whether that is for the better
    families: frozenset[str] = frozenset()  # of device code
    words: Sequence[str] = ()  # terms for the filter to offer, such as `arch:sm_90`


class Sort(NamedTuple):
    column: str = ""
    descending: bool = True


class Row(NamedTuple):
    address: Address | None
    cells: list[str]
    tooltip: str = ""
    has_children: bool = False
    style: str = ""  # "section", "spills", "muted" or "group"
    lines: Sequence[Line] = ()  # that describe a group
    bars: Mapping[int, float] = {}  # by cell, from 0 to 1
    tones: Mapping[int, str] = {}  # by cell: "good", "fair" or "bad"
    jump: Jump | None = None  # where opening it leads
    key: str = ""  # what names it to its question, such as a cut
    weight: float = 0  # its area in a treemap


class Page(NamedTuple):
    rows: list[Row]
    offset: int
    total: int


class Outline(NamedTuple):
    """The open part of a tree. The top level has the key None."""

    pages: dict[Address | None, Page]
    selected: Address | None
    empty: str = ""  # why there is nothing to show
    summary: str = ""
    hidden_columns: tuple[int, ...] = ()
    is_draft: bool = False  # host symbols are yet to be searched: ask again


class TableSpec(NamedTuple):
    question: Question
    shown: tuple[str, ...] = ()  # fewer columns than the answer's
    sort: Sort = Sort()
    bars: tuple[str, ...] = ()
    width: int = 120  # of the panel, in characters


class Column(NamedTuple):
    name: str
    title: str
    is_numeric: bool


class TablePage(NamedTuple):
    columns: list[Column]
    page: Page
    empty: str = ""
    summary: str = ""
    weight: float = 0  # of all rows


class MapSpec(NamedTuple):
    query: str
    metric: str = ""  # each empty field is the engine's to choose
    family: str | None = None  # the one drilled into
    down: AxisKey | None = None
    across: AxisKey | None = None
    cell: str = ""  # "worst", "mean" or "total"


class Map(NamedTuple):
    """The arrays have one element a cell, row after row."""

    spec: MapSpec
    empty: str = ""
    rows: list[str] = []  # noqa: RUF012
    columns: list[str] = []  # noqa: RUF012
    values: "array[float]" = array("d")  # NaN where unknown or absent
    counts: "array[int]" = array("q")  # 0 where absent
    incomplete: bytes = b""
    scale: str = "linear"  # or "root", "reversed", "diverging" or "states"
    low: float = 0
    high: float = 0
    title: str = ""
    unit: str = ""
    metrics: dict[str, str] = {}  # noqa: RUF012
    axes: dict[AxisKey, str] = {}  # noqa: RUF012
    stubs: bytes = b""  # whether all of a cell's kernels lack a body
    has_other_families: bool = False


Runs = list[tuple[str, bool]]  # pieces of text, and whether each is to stand out


class Block(NamedTuple):
    """A part of the details: a heading over one of text, code or a table."""

    heading: str = ""
    text: str = ""
    code: list[Runs] = []  # noqa: RUF012
    table: list[list[str]] = []  # noqa: RUF012
    marked_row: int = -1
    numeric: Sequence[bool] = ()  # for each column of the table
    links: Sequence[tuple[str, Jump]] = ()  # They follow the text.
    row_links: Sequence[Jump | None] = ()  # one for each row of the table, its heading apart


class Details(NamedTuple):
    blocks: list[Block]
    name: str = ""
    symbol: str = ""
    can_fix: bool = False
    can_unfold: bool = False
    excerpts_at: int = 0  # where the blocks that need a file read again belong


class Notice(NamedTuple):
    """A finding."""

    severity: str
    title: str
    action: str
    jump: Jump | None


class CodeView(NamedTuple):
    title: str = ""
    empty: str = ""
    instructions: Sequence[Instruction] = ()
    loops: Sequence[LoopFacts] = ()
    files: Mapping[str, SourceFile] = {}
    notes: Sequence[str] = ()
    register_cap: int | None = None
    both: Sequence[tuple[Instruction | None, Instruction | None, bool]] = ()  # the old and the new listing, aligned
    is_draft: bool = False  # It has only spills, loops and lines: ask again for the instructions.


class Curve(NamedTuple):
    title: str
    points: list[tuple[int, float]]  # each with its occupancy in percent
    own: int  # where the kernel is


class Branch(NamedTuple):
    """The rows under a node of an outline, or under all."""

    kind: OutlineKind
    query: str
    address: Address | None = None


class Cells(NamedTuple):
    kind: MapKind
    spec: MapSpec


class CodeOf(NamedTuple):
    query: str
    address: Address


Exportable = Branch | Cells | TableSpec | CodeOf
Result = TypeVar("Result")


class Request(Generic[Result]):
    """Something that the window asks of the engine."""

    lane: ClassVar[Lane] = Lane.QUICK


@dataclass(frozen=True)
class GetOutline(Request[Outline]):
    kind: OutlineKind
    query: str
    sort: Sort
    expanded: set[Address] | None  # With None, as much is opened as fits on a screen.
    selected: Address | None


@dataclass(frozen=True)
class GetChildren(Request[Page]):
    branch: Branch
    sort: Sort
    offset: int


@dataclass(frozen=True)
class GetMap(Request[Map]):
    cells: Cells
    lane = Lane.MAPS


@dataclass(frozen=True)
class GetAddress(Request[Address | None]):
    cells: Cells
    cell: int
    lane = Lane.MAPS


@dataclass(frozen=True)
class GetCell(Request[int | None]):
    cells: Cells
    address: Address
    lane = Lane.MAPS


@dataclass(frozen=True)
class HasSiblings(Request[bool]):
    address: Address


@dataclass(frozen=True)
class GetTablePage(Request[TablePage]):
    spec: TableSpec
    offset: int
    lane = Lane.TABLES


@dataclass(frozen=True)
class GetSlowTablePage(GetTablePage):
    """Pricing cuts takes seconds, for which no other table should wait."""

    lane = Lane.SAVINGS


@dataclass(frozen=True)
class GetDraftPage(Request[TablePage | None]):
    """What can be shown at once of a table that takes long. None if there is nothing, or no need."""

    spec: TableSpec
    lane = Lane.TABLES


@dataclass(frozen=True)
class GetFindings(Request[tuple[list[Notice], str]]):
    """The second part of its result says why there are none."""

    lane = Lane.FINDINGS


@dataclass(frozen=True)
class GetSelection(Request[Address | None]):
    """The address if the filter leaves something of it, and else the best that the filter does leave."""

    query: str
    address: Address | None


@dataclass(frozen=True)
class GetCode(Request[CodeView]):
    code: CodeOf
    compared: bool
    may_be_draft: bool = False
    lane = Lane.CODE


@dataclass(frozen=True)
class GetCurves(Request[tuple[str, list[Curve]]]):
    """Its result begins with the kernel's name."""

    code: CodeOf
    block_size: int | None
    dynamic_shared_bytes: int


@dataclass(frozen=True)
class GetDetails(Request[Details]):
    query: str
    address: Address
    depth: int


@dataclass(frozen=True)
class GetExcerpts(Request[list[Block]]):
    query: str
    address: Address
    lane = Lane.EXCERPTS


@dataclass(frozen=True)
class GetFix(Request[Fix]):
    branch: Branch
    lane = Lane.FILES


@dataclass(frozen=True)
class SetBlockSize(Request[None]):
    block_size: int | None


@dataclass(frozen=True)
class Export(Request[int]):
    """Its result is the number of rows."""

    path: str
    content: Exportable
    lane = Lane.FILES


@dataclass(frozen=True)
class SaveSnapshot(Request[int]):
    path: str
    lane = Lane.FILES


class Asked(NamedTuple):
    number: int
    channel: str  # A newer request on a channel makes the older ones pointless.
    request: Request[Any]


class Reply(NamedTuple):
    number: int
    value: Any = None
    error: str | None = None


class Cancel:
    """Stop the job that is running, and drop those that wait."""
