"""What passes between the window and the engine. Nothing here needs numpy, so the window never loads it."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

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


class Change(NamedTuple):
    """What a job is to do. Every job also reads again the files that have changed."""

    open: Sequence[str] = ()  # Those that are open already are read again.
    close: Sequence[str] = ()
    baseline: Sequence[str] | None = None
    folders: Sequence[str] | None = None
    reload: bool = False  # Read everything again.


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


class Column(NamedTuple):
    name: str
    title: str
    is_numeric: bool


class TablePage(NamedTuple):
    columns: list[Column]
    page: Page
    empty: str = ""
    summary: str = ""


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


class Details(NamedTuple):
    blocks: list[Block]
    name: str = ""
    symbol: str = ""
    can_fix: bool = False
    can_unfold: bool = False
    excerpts_at: int = 0  # where the blocks that need a file read again belong


class Branch(NamedTuple):
    """The rows under a node of an outline, or under all."""

    kind: OutlineKind
    query: str
    address: Address | None = None


class Cells(NamedTuple):
    kind: MapKind
    spec: MapSpec


Exportable = Branch | Cells | TableSpec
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


@dataclass(frozen=True)
class GetAddress(Request[Address | None]):
    cells: Cells
    cell: int


@dataclass(frozen=True)
class GetCell(Request[int | None]):
    cells: Cells
    address: Address


@dataclass(frozen=True)
class HasSiblings(Request[bool]):
    address: Address


@dataclass(frozen=True)
class GetTablePage(Request[TablePage]):
    spec: TableSpec
    offset: int
    lane = Lane.TABLES


@dataclass(frozen=True)
class GetDetails(Request[Details]):
    query: str
    address: Address
    depth: int


@dataclass(frozen=True)
class GetExcerpts(Request[list[Block]]):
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
