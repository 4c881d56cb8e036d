"""The one way in which a file is written: whole or not at all, and never over something that is worth more."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator

from inspector.core.loading import jobs
from inspector.core.model.errors import InputError, describe
from inspector.core.model.paths import descriptor_of
from inspector.core.model.records import Wanted
from inspector.core.readers import formats
from inspector.core.readers.reading import Part

_OWN_ENDINGS = ".csv", ".json", ".md", ".sarif", ".svg"
_partial_files: set[str] = set()


def encoded(chunks: Iterable[str], for_excel: bool = False) -> Iterator[bytes]:
    """UTF-8, which Excel recognises only by a byte-order mark."""
    if for_excel:
        yield b"\xef\xbb\xbf"
    yield from (chunk.encode(errors="backslashreplace") for chunk in chunks)


def write_file(path: str, blocks: Iterable[bytes], inputs: Iterable[str] = (), flaw: str | None = None) -> None:
    """A failure leaves an earlier file as it was.

    None of `inputs` is ever replaced, nor is any binary or build log. `flaw` says what the new content lacks,
    and then it replaces nothing at all.
    """
    try:
        descriptor = descriptor_of(path)
        if descriptor is not None:  # Opening /dev/stdout anew would cut off what the shell appends to.
            with open(descriptor, "wb", closefd=False) as stream:
                stream.writelines(blocks)
        elif os.path.exists(path) and not os.path.isfile(path):  # It is a pipe or a device.
            with open(path, "wb") as stream:
                stream.writelines(blocks)
        else:
            target = os.path.realpath(path)
            if os.path.exists(target):
                _check_replaceable(target, inputs, flaw)
            _replace(target, blocks)
    except BrokenPipeError:
        raise
    except (OSError, InputError) as error:
        raise InputError(f"cannot write {path}: {describe(error)}") from None


def _check_replaceable(target: str, inputs: Iterable[str], flaw: str | None) -> None:
    if any(os.path.exists(other) and os.path.samefile(other, target) for other in inputs):
        raise InputError("it is one of the inputs")
    size = os.path.getsize(target)
    if size and flaw:
        raise InputError(f"it is left as it was, because {flaw}")
    if size and (kind := _kind_of_input(target, size)):
        raise InputError(f"it is {kind}, which is never replaced. Was the output's name left out?")


def _kind_of_input(path: str, size: int) -> str | None:
    with open(path, "rb") as file:
        reader = formats.recognise(file.read(formats.HEAD_BYTES))
    if reader in (formats.TRACE, formats.NSIGHT):
        return "a profile"
    if reader not in (None, formats.LOG, formats.SNAPSHOT):
        return "a binary or an archive"
    if reader == formats.LOG and not path.lower().endswith(_OWN_ENDINGS):
        findings = jobs.read_files([[Part(path, 0, size, 0)]], Wanted(), "")[0].findings
        if findings.functions or findings.references:
            return "a build log"
    return None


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
