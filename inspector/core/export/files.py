"""Writes a file whole or not at all."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator

from inspector.core.errors import InputError, describe

_partial_files: set[str] = set()


def encoded(chunks: Iterable[str], for_excel: bool = False) -> Iterator[bytes]:
    """UTF-8, which Excel recognises only by a byte-order mark."""
    if for_excel:
        yield b"\xef\xbb\xbf"
    yield from (chunk.encode(errors="backslashreplace") for chunk in chunks)


def write_file(path: str, blocks: Iterable[bytes], inputs: Iterable[str] = ()) -> None:
    """A failure leaves an earlier file as it was. None of `inputs` is ever replaced."""
    target = os.path.realpath(path)
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # /dev/stdout, a pipe
            with open(path, "wb") as stream:
                stream.writelines(blocks)
            return
        if os.path.exists(target) and any(
            os.path.exists(other) and os.path.samefile(other, target) for other in inputs
        ):
            raise InputError("it is one of the inputs")
        _replace(target, blocks)
    except (OSError, InputError) as error:
        raise InputError(f"cannot write {path}: {describe(error)}") from None


def _replace(target: str, blocks: Iterable[bytes]) -> None:
    partial = os.path.join(os.path.dirname(target), f".kinspect-{os.urandom(6).hex()}.part")
    _partial_files.add(partial)
    try:
        with open(partial, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                os.chmod(partial, stat.S_IMODE(os.stat(target).st_mode))
            file.writelines(blocks)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    finally:
        _discard(partial)


def _discard(partial: str) -> None:
    _partial_files.discard(partial)
    with contextlib.suppress(OSError):
        os.remove(partial)


def discard_partial_files() -> None:
    """For a process that is about to end while other threads are writing."""
    for partial in list(_partial_files):
        _discard(partial)
