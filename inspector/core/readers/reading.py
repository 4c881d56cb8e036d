"""What a reader is given, and how it hands on the parts that it finds inside its input."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from io import BufferedIOBase
from typing import IO, Any, NamedTuple, TypeVar

from inspector.core.model import limits
from inspector.core.model.errors import EXPECTED, InputError, decoding, describe, is_debugging
from inspector.core.model.records import Content, Findings, Format, Packed, Requirement, Unseen, Wanted
from inspector.core.readers.span import Span

UNPACKED = "unpacked"  # an Extent's category: the bytes by which unpacking grew the input
# Small images are read together. Each run has a fixed cost, but there must be enough of them to share out.
_RUNS, RUN_BYTES = 24, (8 << 20, 30 << 20)
_COPY_BYTES = 1 << 20
Item = TypeVar("Item")
JointReader = Callable[[list["Reading"]], None]


class Part(NamedTuple):
    """A range of a file that any process can read on its own."""

    path: str
    offset: int
    size: int
    allowance: int  # bytes that may be unpacked from it
    member: str | None = None
    depth: int = 0
    origin: str = ""  # the file that was opened; `path` may be a copy of one of its members
    reader: str | None = None  # None: recognise it by content
    detail: Any = None  # for that reader
    incidental: bool = False  # came with a folder or an archive: if it is nothing we know, that is no error
    unpacked_size: int = 0  # memory needed to read it

    @property
    def weight(self) -> int:
        return self.unpacked_size or self.size


def in_runs(
    items: Sequence[Item], weigh: Callable[[Item], int], bounds: tuple[int, int] = RUN_BYTES
) -> Iterator[tuple[list[Item], int]]:
    """Neighbours that are light enough to be read together, and their weight.

    The runs do not depend on the number of workers, so neither does the order of the results.
    """
    weights = list(map(weigh, items))
    limit = min(max(sum(weights) // _RUNS, bounds[0]), bounds[1])
    run: list[Item] = []
    total = 0
    for item, weight in zip(items, weights, strict=True):
        if run and total + weight > limit:
            yield run, total
            run, total = [], 0
        run.append(item)
        total += weight
    if run:
        yield run, total


def read_packed(stream: IO[bytes] | BufferedIOBase, size: int) -> bytes:
    """The next bytes of a decompressing stream."""
    with decoding("the packed data"):
        return stream.read(size)


class Reading:
    def __init__(self, part: Part, span: Span, wanted: Wanted, findings: Findings, scratch: str) -> None:
        self.part, self.span, self.wanted, self.findings = part, span, wanted, findings
        self.member = part.member
        self.children: list[Part] = []
        self.joint_reader: JointReader | None = None
        self._scratch = scratch

    def postpone(self, read: JointReader) -> None:
        """Have this input read later, together with other small ones that wait for the same reader."""
        self.span, self.joint_reader = self.span.in_memory(), read

    def recognised(self, label: str, content: Content = Content.BINARY) -> None:
        if Format(label, content) not in self.findings.formats:
            self.findings.formats.append(Format(label, content))

    @property
    def own_path(self) -> str | None:
        """The path, if what is being read is a whole file of the user's."""
        return self.part.path if self.part.depth == 0 else None

    def skips(self, arch: str) -> bool:
        """Whether the filter excludes an image, which then need not be decompressed."""
        if not self.wanted.labels or (self.wanted.admits("arch", arch) and self.wanted.admits("member", self.member)):
            return False
        if arch not in self.findings.skipped:
            self.findings.skipped.append(arch)
        return True

    def skips_member(self, name: str) -> bool:
        """Whether the filter excludes a member, which then need not be unpacked."""
        member = self._path_of(name) or ""
        if self.wanted.admits("member", member) and self.wanted.admits("binary", member):
            return False
        self.recognised("binary")
        self.findings.skipped.append(member)
        return True

    def holds(self, name: str, size: int, zipped: int | None = None) -> None:
        """A package has this member."""
        self.findings.members.append(name)
        self.findings.packed.append(Packed(self._path_of(name) or "", size, zipped))

    def requires(self, arch: str, cuda: int, reason: str) -> None:
        requirement = Requirement(self.member, arch, cuda, reason)
        if self.wanted.ptx and requirement not in self.findings.requirements[-40:]:
            self.findings.requirements.append(requirement)

    def has_debug_info(self, arch: str | None) -> None:
        if arch not in self.findings.debugged:
            self.findings.debugged.append(arch)

    def child(self, span: Span, name: str | None = None, allowance: int | None = None, **fields: Any) -> None:
        """Have a range of this input read, perhaps by another process. By default its allowance follows its size."""
        if allowance is None:
            allowance = self.part.allowance * span.size // max(self.span.size, 1)
        self._add(self.part.path, span.offset, span.size, allowance, name, fields)

    def child_file(self, path: str, name: str | None, **fields: Any) -> None:
        size = os.path.getsize(path)
        self._add(path, 0, size, max(self.part.allowance - size, 0), name, fields)
        self.extent(UNPACKED, None, size)

    def _add(self, path: str, offset: int, size: int, allowance: int, name: str | None, fields: dict[str, Any]) -> None:
        depth = self.part.depth + 1
        if depth > limits.NESTING:
            raise InputError(f"containers are nested more than {limits.NESTING} deep")
        self.children.append(
            Part(path, offset, size, allowance, self._path_of(name), depth, self.part.origin, **fields)
        )

    def _path_of(self, name: str | None) -> str | None:
        """Of a member of this input, from the outermost container on."""
        if self.member and name:
            return f"{self.member}/{name}"
        return self.member or name or None

    def unpack(self, stream: IO[bytes] | BufferedIOBase, name: str | None, packed_size: int, incidental: bool) -> None:
        """Copy a decompressing stream to a scratch file, and have that read."""
        import tempfile

        handle, path = tempfile.mkstemp(dir=self._scratch)
        with open(handle, "wb") as file:
            while block := read_packed(stream, _COPY_BYTES):
                limits.check_size("unpacking it", file.tell() + len(block), self.part.allowance)
                file.write(block)
        self.child_file(path, name, incidental=incidental)
        self.extent(UNPACKED, None, -packed_size)

    def extent(self, category: str, arch: str | None, size: int, stored: int | None = None) -> None:
        if self.wanted.sizes:
            self.findings.extents.add((category, arch, self.member, False), size, size if stored is None else stored)

    def image(self, category: str, arch: str, size: int, stored: int) -> None:
        """A device image whose bytes are all of one category."""
        self.extent(category, arch, size, stored)
        if self.wanted.sizes:
            self.findings.images.append((arch, self.member))

    def problem(self, message: str) -> None:
        self.findings.problems.append(f"{self.member}: {message}" if self.member else message)

    def unseen(self, what: str, arch: str | None = None) -> None:
        self.findings.unseen.append(Unseen(f"{self.member}: {what}" if self.member else what, arch))

    def surviving(self, what: str = "") -> _Survival:
        """Report a failure and carry on, so that damage in one place does not cost the rest."""
        return _Survival(self, what, survives_bugs=False)

    def contained(self, what: str = "") -> _Survival:
        """The same, and even a bug costs only this much. It is not called damage."""
        return _Survival(self, what, survives_bugs=True)


class _Survival:
    """Each small object passes through several of these. One made by `contextmanager` takes nearly twice as long."""

    def __init__(self, reading: Reading, what: str, survives_bugs: bool) -> None:
        self._reading, self._what, self._survives_bugs = reading, what, survives_bugs

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, EXPECTED):
            self._reading.problem(f"{self._what}: {describe(error)}" if self._what else describe(error))
            return True
        if isinstance(error, Exception) and self._survives_bugs and not is_debugging():
            self._reading.problem(describe(error))
            return True
        return False
