"""The source files that a binary names, and whether they are still what was compiled."""

import os
from typing import NamedTuple

from inspector.core.model.paths import is_network_path
from inspector.core.readers.formats import encoding_of

ENDINGS = ".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".py", ".hip"
_LARGEST = 64 << 20
NOT_FOUND, CHANGED, TOUCHED = "was not found", "has changed since the build", "may have changed since the build"


class SourceFile(NamedTuple):
    path: str
    lines: list[str]
    doubt: str = ""  # one of the phrases above

    def line(self, number: int | None) -> str | None:
        return self.lines[number - 1] if number and 0 < number <= len(self.lines) else None


def read_text(path: str) -> str | None:
    """The path comes from a binary: it may name only a source file."""
    if not path.lower().endswith(ENDINGS) or "\0" in path:
        return None
    if not os.path.isfile(path) or not os.access(path, os.R_OK) or os.path.getsize(path) > _LARGEST:
        return None
    with open(path, "rb") as file:
        data = file.read()
    return data.decode(encoding_of(data), errors="replace")


def candidates(name: str, binary: str) -> list[str]:
    """Where a file that a binary names may be: where it was, or beside the binary."""
    if is_network_path(name) or "\0" in name:
        return []
    return [os.path.normpath(os.path.join(os.path.dirname(binary), own)) for own in (name, os.path.basename(name))]


def source_file(name: str, binary: str, recorded: tuple[int, int] | None) -> SourceFile:
    """`recorded` is its time of change and its size at the build. A fresh checkout changes the time alone."""
    for path in candidates(name, binary):
        if (text := read_text(path)) is not None:
            break
    else:
        return SourceFile(name, [], NOT_FOUND)
    status, (time, size) = os.stat(path), recorded or (0, 0)
    if size and size != status.st_size:
        doubt = CHANGED
    elif time:
        doubt = "" if time == int(status.st_mtime) else TOUCHED
    else:
        doubt = TOUCHED if status.st_mtime > os.stat(binary).st_mtime else ""
    return SourceFile(path, [line.removesuffix("\r").expandtabs(4) for line in text.split("\n")], doubt)
