"""Turns the paths that a user gives into the files to read."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from inspector.core.loading import streams
from inspector.core.model.errors import EXPECTED, InputError, describe
from inspector.core.model.paths import is_stream
from inspector.core.model.records import Source
from inspector.core.readers import formats, selection

Signature = tuple[int, ...] | None
_NOT_SEARCHED = ".git", ".hg", ".svn", "__pycache__"


class Input(NamedTuple):
    label: str
    path: str
    size: int = 0
    incidental: bool = False  # found in a folder
    problem: str | None = None
    signature: Signature = None  # taken before it is read
    real_path: str = ""  # where its links lead


def signature(path: str) -> Signature:
    """Changes when the file does, or when a link comes to lead to another file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def signatures(paths: Sequence[str]) -> dict[str, Signature]:
    """Of the files and of all that the folders hold. This opens no file, so it is quick enough to repeat."""
    files = [file for path in paths for file in (_files(path, []) if os.path.isdir(path) else [path])]
    return {file: signature(file) for file in files}


def expand(paths: Sequence[str], spool: Callable[[str], Input]) -> list[Input]:
    """Each file once, however many names or links lead to it. `spool` makes a file of a stream."""
    inputs: dict[str, Input] = {}
    real_folder = cache(os.path.realpath)  # Thousands of files share a few folders.
    for path in dict.fromkeys(paths):
        try:
            found = [spool(path)] if is_stream(path) else list(_expand(path))
        except EXPECTED as error:
            found = [Input(streams.label(path), path, problem=describe(error))]
        for item in found:
            if os.path.islink(item.path) or not item.incidental:
                real_path = os.path.realpath(item.path)
            else:
                real_path = os.path.join(real_folder(os.path.dirname(item.path)), os.path.basename(item.path))
            inputs.setdefault(real_path, item._replace(signature=signature(item.path), real_path=real_path))
    return list(inputs.values())


def with_distinct_labels(sources: Sequence[Source]) -> list[Source]:
    """Namesakes are labelled with as much of their paths as tells them apart."""
    labels = [source.label for source in sources]
    if len(set(labels)) == len(labels):
        return list(sources)
    folders = [os.path.abspath(source.path).split(os.sep) for source in sources]
    for depth in range(2, max(map(len, folders), default=0) + 1):
        counts = Counter(labels)
        if len(counts) == len(labels):
            break
        labels = [
            "/".join(f[-depth:]) if counts[label] > 1 else label for label, f in zip(labels, folders, strict=True)
        ]
    return [source._replace(label=label) for source, label in zip(sources, labels, strict=True)]


def _expand(path: str) -> Iterator[Input]:
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        found = list(_of_folder(path))
        yield from found or [Input(path, path, problem="the folder holds no library, object or log")]
    elif not stat.S_ISREG(status.st_mode):
        raise InputError("not a regular file")
    else:
        if selection.is_named_like_binary(path):  # A failed download or link must not pass for a quiet log.
            selection.is_of_interest(os.path.basename(path), _head(path))
        yield Input(os.path.basename(path), path, status.st_size)


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(formats.HEAD_BYTES)


def _of_folder(root: str) -> Iterator[Input]:
    errors: list[OSError] = []
    for path in _files(root, errors):
        label = path.removeprefix(os.path.join(root, "")).replace(os.sep, "/")
        try:
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode) and selection.is_of_interest(label, _head(path)):
                yield Input(label, path, status.st_size, incidental=True)
        except InputError as error:
            yield Input(label, path, incidental=True, problem=str(error))
        except OSError as error:
            if selection.may_be_input(label):
                is_dangling = isinstance(error, FileNotFoundError) and os.path.islink(path)
                problem = f"a link to {os.readlink(path)}, which does not exist" if is_dangling else describe(error)
                yield Input(label, path, incidental=True, problem=problem)
    yield from (Input(error.filename, error.filename, incidental=True, problem=describe(error)) for error in errors)


def _files(root: str, errors: list[OSError]) -> Iterator[str]:
    """All that is in a folder and no folder itself. Real names come before the links to them.

    A link to a folder is followed, unless that has been searched or holds the root: it leads out of the build.
    """
    real_root = os.path.join(os.path.realpath(root), "")
    searched: set[str] = set()
    tops = [root]
    for top in tops:
        if top != root and real_root.startswith(os.path.join(os.path.realpath(top), "")):
            continue
        for folder, folders, files in os.walk(top, onerror=errors.append):
            real = os.path.realpath(folder)
            if real in searched:
                folders.clear()
                continue
            searched.add(real)
            folders[:] = sorted(name for name in folders if name not in _NOT_SEARCHED)
            tops += filter(os.path.islink, (os.path.join(folder, name) for name in folders))
            paths = [os.path.join(folder, name) for name in files]
            yield from sorted(paths, key=lambda path: (os.path.islink(path), path))
