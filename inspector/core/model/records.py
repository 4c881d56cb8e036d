"""What readers find. A figure that the input does not state is None, never 0."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple

from inspector.core.model.figures import Function
from inspector.core.model.functions import Functions
from inspector.core.model.labels import Label


class Edit(NamedTuple):
    """A change to one device image, whose effect on its size is to be measured."""

    dropped: frozenset[str] = frozenset()  # symbols
    without_lines: bool = False
    compressed: bool = False  # as by --compress-mode=size


class Wanted(NamedTuple):
    """What a reader should spend time on."""

    device_code: bool = True
    functions: bool = True
    symbols: bool = False
    private_symbols: bool = True  # with `symbols`: also those that a library does not export
    sizes: bool = False
    ptx: bool = False
    spill_lines: bool = False
    loops: bool = False
    gpu: str | None = None  # Only what decides whether the kernels run on this one need be read.
    host_symbols: bool = False  # with their sizes
    # The only edits that are tried, by the image's file, member and offset.
    trials: Mapping[tuple[str, str | None, int], Sequence[Edit]] | None = None
    declarations: bool = False  # the source files and templates that debug information names
    code: bool = False  # the images and outlines of the functions that `only` names
    only: frozenset[tuple[str, str | None]] | None = None  # symbols and architectures, for spill lines and code
    offsets: frozenset[int] | None = None  # of the only images to read
    labels: tuple[Label, ...] = ()  # What fails one of these need not be read.
    excerpt: tuple[str, int] | None = None  # member and line of a log, to fetch the text around it

    def admits(self, field: str, value: str | None) -> bool:
        return all(label.admits(value) for label in self.labels if label.field == field)


EVERYTHING = Wanted(symbols=True, sizes=True, ptx=True, loops=True)


# Bits of SymbolTable.flags.
DEFINED = 1
WEAK = 2
LOCAL = 4  # not visible outside its object file
HIDDEN = 8  # visible to the static linker, but not exported
CODE = 16
KERNEL = 32
UNSTATED = 64  # the input does not say whether it is defined


def flags_of(
    is_defined: bool, is_weak: bool = False, is_local: bool = False, is_code: bool = False, is_kernel: bool = False
) -> int:
    bits = (DEFINED, is_defined), (WEAK, is_weak), (LOCAL, is_local), (CODE, is_code), (KERNEL, is_kernel)
    return sum(bit for bit, is_set in bits if is_set)


DEFINED_FUNCTION = DEFINED | CODE
DEFINED_KERNEL = DEFINED | CODE | KERNEL
HOST_PLATFORMS = "elf", "pe", "macho"


class Version(NamedTuple):
    name: str
    is_default: bool  # A linker binds only to the default one.


class SymbolTable(NamedTuple):
    """The symbols of one host binary or one device image."""

    role: str  # "object" (yet to be linked), "library" or "program"
    platform: str  # "elf", "pe", "macho" or "cuda"; only tables of one platform resolve each other
    names: Sequence[str]
    flags: bytes
    member: str | None = None
    arch: str | None = None  # the GPU or, on the host, the machine
    path: str | None = None  # set if the table is a whole file on disk, so that $ORIGIN has a meaning
    soname: str | None = None
    needed: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    imports: dict[str, list[tuple[str | None, str]]] | None = None  # symbol: the versions and libraries it asks for
    versions: dict[str, list[Version]] | None = None  # of each exported symbol that has any
    defined_versions: tuple[str, ...] = ()  # oldest first
    needed_versions: tuple[tuple[str, str], ...] = ()  # library and version
    copied: tuple[str, ...] = ()  # data that a program defines only as a place for a library's own (copy relocations)
    optional: tuple[str, ...] = ()  # those of `needed` that it loads without
    reexported: tuple[str, ...] = ()  # those of `needed` whose exports count as its own
    forwards: dict[str, tuple[str, str]] | None = None  # a DLL's export: the DLL and the name that it stands for
    ordinals: frozenset[str] = frozenset()  # a DLL's exports by number, such as "#12"
    is_stripped: bool = False  # whether it lacks the table that would show its private symbols


class LinkCommand(NamedTuple):
    driver: str  # such as "g++"; empty if only the output is known
    output: str
    inputs: tuple[str, ...] = ()  # files and -l flags, in order
    folders: tuple[str, ...] = ()  # of -L
    has_groups: bool = False  # whether --start-group makes the order matter less


class Message(NamedTuple):
    """An error or a remark in a log, other than about something that is missing."""

    kind: str  # "multiple-definition", "too-large", "no-kernel-image" or "compiler"
    text: str
    is_error: bool = True
    symbol: str | None = None
    files: tuple[str, ...] = ()


class Reference(NamedTuple):
    """A use of a symbol, a library or a symbol version that a linker or loader could not resolve."""

    symbol: str  # mangled or not, as the tool wrote it
    object: str | None = None
    function: str | None = None
    location: str | None = None
    arch: str | None = None
    tool: str = "linker"  # "linker", "loader", "nvlink", "ptxas" or "amdgcn-link"
    kind: str = "symbol"  # or "library", "version", or "program" for one that was never linked
    platform: str = "elf"  # as far as the tool shows it
    cause: str | None = None  # if the tool states it
    library: str | None = None  # the one that the tool names as the place to look
    link: LinkCommand | None = None
    hint: str | None = None
    version: str | None = None
    cut: bool = False
    member: str | None = None
    log_line: int | None = None

    @property
    def on_device(self) -> bool:
        return self.tool in ("nvlink", "ptxas", "amdgcn-link")


Extent = tuple[str, str | None, str | None, bool]  # category, architecture, member, and whether functions own it


class Extents(dict[Extent, list[int]]):
    """Device bytes, as they are and as stored. Those that functions own are also in Function.size_bytes."""

    def add(self, extent: Extent, size: int, stored: int) -> None:
        total = self.setdefault(extent, [0, 0])
        total[0] += size
        total[1] += stored

    def extend(self, other: Extents) -> None:
        for extent, total in other.items():
            self.add(extent, *total)


class Payload(NamedTuple):
    """One device image as it lies in its file."""

    member: str | None
    offset: int
    container: int  # the offset of the fat binary or bundle entry that holds it
    arch: str
    size: int
    stored: int  # with its header
    method: str | None  # of compression
    is_leftover: bool = False  # input to a device link that has been done


class Measured(NamedTuple):
    """What some bytes take in a zip file and, for each edit of an image, its stored and its zipped bytes after it."""

    member: str | None
    offset: int
    zipped: int
    outcomes: Sequence[tuple[int, int]] = ()


class HostSection(NamedTuple):
    member: str | None
    offset: int
    size: int
    category: str
    end_address: int  # in memory; 0 unless it is a loaded part of a linked file


class HostSymbols(NamedTuple):
    """Those that take most room, in parallel lists."""

    member: str | None
    names: list[str]
    categories: list[str]
    sizes: list[int]
    entry_sizes: list[int]  # in the symbol and string tables


class Packed(NamedTuple):
    """A member of a wheel, a zip file or a tar file."""

    member: str
    size: int
    zipped: int | None = None


class BareKernel(NamedTuple):
    """One without a row: in PTX or SPIR-V, which the driver has yet to compile, or in an image that was not read."""

    symbol: str
    arch: str
    member: str | None
    body: str | None = None
    offset: int | None = None  # of its image


class Requirement(NamedTuple):
    """Some images need a driver for this release of CUDA, such as 124 for 12.4."""

    member: str | None
    arch: str
    cuda: int
    reason: str


class SpillLine(NamedTuple):
    symbol: str
    arch: str
    file: str | None
    line: int | None
    spill_store_bytes: int
    spill_load_bytes: int
    loop_spill_bytes: int | None
    spill_loop_depth: int | None


class Loop(NamedTuple):
    depth: int  # from 1
    ranges: list[tuple[int, int]]  # of the offsets of its instructions, which need not lie together


class Code(NamedTuple):
    """One function's code, and all that is known of it without a disassembler. Offsets count from its section."""

    symbol: str
    arch: str
    image: bytes  # a cubin, a code object or PTX
    symbol_index: int = 0  # of the function that owns its section
    start: int = 0
    end: int = 0
    marks: Sequence[tuple[int, str, int]] = ()  # the offset, kind and bytes of each access to local memory
    loops: list[Loop] | None = None  # None if its flow cannot be followed
    lines: Sequence[tuple[int, str, int]] = ()  # the offset, file and line at which each stretch begins
    files: dict[str, tuple[int, int]] | None = None  # each source file's time of change and size, at the build
    offset: int | None = None  # of the image in its file


class Template(NamedTuple):
    """The declaration of one."""

    scopes: tuple[str, ...]  # the last is its own name
    parameters: tuple[str | None, ...]  # A pack's name ends in "...".
    may_be_deeper: bool = False  # A macro opens a namespace in its file, so the scopes may be incomplete.


class Launches(NamedTuple):
    """What a profile says of one kernel."""

    name: str
    arch: str | None
    launches: int
    nanoseconds: float | None
    block_size: int | None = None  # of the configuration that took most time
    shared_bytes: int | None = None  # static and dynamic


class Content(Enum):
    """What a format holds, which decides the questions that it can answer."""

    BINARY = auto()  # compiled code itself, and not only text about some
    LOG = auto()  # the output of a known tool
    TEXT = auto()  # any other text
    SNAPSHOT = auto()
    PROFILE = auto()
    PACKAGE = auto()  # nothing but other files


class Format(NamedTuple):
    label: str
    content: Content


class Unseen(NamedTuple):
    """Something that is not damaged and could hold code or figures, but was not read."""

    what: str
    arch: str | None = None
    source: str | None = None  # Readers leave it empty; a snapshot remembers it.

    def __str__(self) -> str:
        return f"{self.source}: {self.what}" if self.source else self.what


class Findings:
    """All that was found in a file or in a part of one."""

    def __init__(self) -> None:
        self.formats: list[Format] = []
        self.members: list[str] = []
        self.functions = Functions()
        self.tables: list[SymbolTable] = []
        self.references: list[Reference] = []
        self.messages: list[Message] = []
        self.link_commands: list[LinkCommand] = []  # those that no failure follows, as in CMake's link.txt
        self.mentions: list[Function] = []  # mangled-looking words in loose text, still to be checked
        self.extents = Extents()
        self.images: list[tuple[str | None, str | None]] = []  # architecture and member, if sizes are wanted
        self.bare_kernels: list[BareKernel] = []
        self.requirements: list[Requirement] = []
        self.packed: list[Packed] = []
        self.payloads: list[Payload] = []
        self.measured: list[Measured] = []
        self.host_sections: list[HostSection] = []
        self.host_symbols: list[HostSymbols] = []
        self.spill_lines: list[tuple[SpillLine, ...]] = []  # one tuple for each copy of a function
        self.calls: list[tuple[str, str, str]] = []  # caller, architecture, and a callee that spills
        self.code: list[Code] = []
        self.launches: list[Launches] = []
        self.debugged: list[str | None] = []  # the architectures that have debug information; None is the host
        self.source_files: list[str] = []
        self.templates: list[Template] = []
        self.saved_rows: list[dict[str, Any]] = []  # of a snapshot, one for each of `functions`
        self.excerpt: list[tuple[int, str]] = []
        self.skipped: list[str] = []  # the members, and the architectures of images, that the filter excludes
        self.unseen: list[Unseen] = []
        self.problems: list[str] = []

    def extend(self, other: Findings) -> None:
        for field, values in vars(other).items():
            getattr(self, field).extend(values)

    def binary_finder(self) -> Callable[[str | None], str | None]:
        """Gives the innermost member of a package that is, or holds, a member."""
        packed = {one.member for one in self.packed}

        @cache
        def binary_of(member: str | None) -> str | None:
            while member and member not in packed:
                member = member.rpartition("/")[0]
            return member or None

        return binary_of


class Source(NamedTuple):
    """One opened file."""

    label: str
    path: str
    size: int
    findings: Findings
    incidental: bool = False  # found in a folder

    @property
    def format(self) -> str:
        return self.findings.formats[0].label if self.findings.formats else "unreadable"

    @property
    def contents(self) -> set[Content]:
        """What it holds, however that is packaged."""
        return {found.content for found in self.findings.formats} - {Content.PACKAGE}

    @property
    def is_binary(self) -> bool:
        return Content.BINARY in self.contents

    @property
    def is_snapshot(self) -> bool:
        return Content.SNAPSHOT in self.contents

    @property
    def is_plain_log(self) -> bool:
        """Whether its lines are those of the file itself, which is not packed."""
        return (
            all(found.content in (Content.LOG, Content.TEXT) for found in self.findings.formats)
            and not self.findings.extents
        )

    @property
    def is_loose_text(self) -> bool:
        return self.contents == {Content.TEXT}

    @property
    def is_unrecognised(self) -> bool:
        """Whether it is text or a package in which nothing at all was found."""
        found = self.findings
        return self.contents <= {Content.TEXT} and not (found.functions or found.tables or found.link_commands)
