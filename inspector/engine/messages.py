"""What passes between the window and the engine. Nothing here needs numpy, so the window never loads it."""

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

from inspector.core.address import Address

PAGE_ROWS = 100
SCRATCH_VARIABLE = "KINSPECT_SCRATCH"  # It names the window's folder for temporary files.
# Requests wait only for those of their own lane, so that an export never holds up the filter.
QUICK, TABLES, FILES, CONTEXT = "quick", "tables", "files", "context"


class Request(NamedTuple):
    number: int
    channel: str  # a newer request on a channel makes the older ones pointless
    lane: str
    method: str
    arguments: tuple[Any, ...]


class Reply(NamedTuple):
    number: int
    value: Any = None
    error: str | None = None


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
    name: str
    option: str
    query: str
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
    down: str = ""
    across: str = ""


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
    axes: dict[str, str] = {}  # noqa: RUF012


Runs = list[tuple[str, bool]]  # pieces of text, and whether each is to stand out


class Block(NamedTuple):
    """A part of the details: a heading over one of text, code or a table."""

    heading: str = ""
    text: str = ""
    code: list[Runs] = []  # noqa: RUF012
    table: list[list[str]] = []  # noqa: RUF012
    marked_row: int = -1


class Details(NamedTuple):
    blocks: list[Block]
    name: str = ""
    symbol: str = ""
    can_fix: bool = False
    can_unfold: bool = False
    context_at: int = 0  # where the blocks that need a file read again belong
