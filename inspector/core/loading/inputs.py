"""Turns the paths that a user gives into the files to read."""

import os
import stat
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from inspector.core import limits
from inspector.core.errors import InputError, describe
from inspector.core.readers import formats
from inspector.core.records import Source


class Input(NamedTuple):
    label: str
    path: str
    size: int = 0
    incidental: bool = False  # found in a folder
    problem: str | None = None


def signature(path: str) -> tuple[int, int, int] | None:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def expand(paths: Sequence[str], scratch: Callable[[], str]) -> list[Input]:
    """Each file once, however many names or links lead to it."""
    inputs: dict[str, Input] = {}
    for path in paths:
        try:
            found = list(_expand(path, scratch))
        except (OSError, InputError) as error:
            found = [Input(path, path, problem=describe(error))]
        for item in found:
            inputs.setdefault(os.path.realpath(item.path), item)
    return list(inputs.values())


def with_distinct_labels(sources: Sequence[Source]) -> list[Source]:
    """Namesakes are labelled with as much of their paths as tells them apart."""
    labels = [source.label for source in sources]
    folders = [os.path.abspath(source.path).split(os.sep) for source in sources]
    for depth in range(2, max(map(len, folders), default=0) + 1):
        counts = Counter(labels)
        if len(counts) == len(labels):
            break
        labels = [
            "/".join(f[-depth:]) if counts[label] > 1 else label for label, f in zip(labels, folders, strict=True)
        ]
    return [source._replace(label=label) for source, label in zip(sources, labels, strict=True)]


def _expand(path: str, scratch: Callable[[], str]) -> Iterator[Input]:
    status = None if path == "-" else os.stat(path)
    if status is None or stat.S_ISFIFO(status.st_mode) or path == "/dev/stdin":
        yield _spool(path, scratch())
    elif stat.S_ISDIR(status.st_mode):
        found = list(_walk(path))
        yield from found or [Input(path, path, problem="the folder holds no library, object or log")]
    elif stat.S_ISREG(status.st_mode):
        yield Input(os.path.basename(path), path, status.st_size)
    else:
        raise InputError("not a regular file")


def _spool(path: str, folder: str) -> Input:
    import tempfile

    handle, copy = tempfile.mkstemp(dir=folder)
    with (
        open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as stream,
        open(handle, "wb") as file,
    ):
        while block := stream.read(1 << 20):
            limits.check_size("the piped input", file.tell(), limits.UNPACKED_BYTES)
            file.write(block)
        return Input("<stdin>" if path == "-" else path, copy, file.tell())


def _walk(root: str) -> Iterator[Input]:
    errors: list[OSError] = []
    for folder, folders, files in os.walk(root, onerror=errors.append):
        folders[:] = sorted(name for name in folders if name not in (".git", ".hg", ".svn", "__pycache__"))
        # Real files come before the links to them, and so give them their names.
        for name in sorted(files, key=lambda name: (os.path.islink(os.path.join(folder, name)), name)):
            path = os.path.join(folder, name)
            label = os.path.relpath(path, root).replace(os.sep, "/")
            if os.path.isfile(path):
                try:
                    with open(path, "rb") as file:
                        if formats.is_of_interest(label, file.read(formats.HEAD_BYTES)):
                            yield Input(label, path, os.path.getsize(path), incidental=True)
                except OSError as error:
                    errors.append(error)
    yield from (Input(error.filename, error.filename, problem=describe(error)) for error in errors)
