"""Zip files and wheels, tar files, and files compressed with gzip, xz, bzip2 or zstd."""

import posixpath
import re
import stat
import sys
import tarfile
import zipfile
from operator import attrgetter
from typing import IO, Any

from inspector.core.model import limits
from inspector.core.model.errors import InputError, decoding
from inspector.core.model.records import Content
from inspector.core.readers import formats, selection
from inspector.core.readers.reading import Reading, in_runs, read_packed
from inspector.core.readers.span import Span

# Members are unpacked in runs, by whichever process is free. Each run reads the directory again.
_SHARED_FROM, _LARGEST_RUN = 4 << 20, 256 << 20
_COMPRESSED_ENDING = re.compile(r"\.(?:gz|xz|bz2|zst)$")


def read_zip(reading: Reading) -> None:
    with _open_zip(reading) as archive:
        files = [info for info in archive.infolist() if info.filename and not info.is_dir()]
        is_wheel = any(info.filename.endswith(".dist-info/WHEEL") for info in files)
        reading.recognised("wheel" if is_wheel else "zip", Content.PACKAGE)
        # GitHub Actions stores each job's log whole, as N_job.txt, and again by step, in job/.
        jobs = {match[1] for info in files if (match := re.fullmatch(r"\d+_([^/]+)\.txt", info.filename))}
        chosen = []
        for info in files:
            if stat.S_ISLNK(info.external_attr >> 16):
                continue
            with reading.surviving(info.filename):
                with _open_member(archive, info) as stream:
                    head = read_packed(stream, formats.HEAD_BYTES)
                repeated = info.filename.partition("/")[0] in jobs and info.filename.endswith(".txt")
                is_noise = formats.recognise(head) == formats.LOG and (is_wheel or repeated)
                # Any other member may hold members of its own, whose names the filter may match.
                if head.startswith(b"\x7fELF") and reading.skips_member(info.filename):
                    continue
                if selection.is_of_interest(info.filename, head) and not is_noise:
                    chosen.append(info)
        total = sum(info.file_size for info in chosen)
        limits.check_size("unpacking it", total, reading.part.allowance)
        for info in chosen:
            reading.holds(info.filename, info.file_size, info.compress_size)
        if total < _SHARED_FROM:
            _unpack(reading, archive, chosen)
            return
    for run, size in in_runs(chosen, attrgetter("file_size"), (_SHARED_FROM, _LARGEST_RUN)):
        share = reading.part.allowance * size // total
        reading.child(reading.span, reader="containers.packages:read_zip_members", detail=run, allowance=share)


def _open_zip(reading: Reading) -> zipfile.ZipFile:
    with decoding("the zip file's directory"):
        return zipfile.ZipFile(reading.span.stream())


def _open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & 1:
        raise InputError("it is encrypted")
    with decoding("the member's header"):
        return archive.open(info)


def read_zip_members(reading: Reading) -> None:
    with _open_zip(reading) as archive:
        _unpack(reading, archive, reading.part.detail)


def _unpack(reading: Reading, archive: zipfile.ZipFile, members: list[zipfile.ZipInfo]) -> None:
    whole, total = reading.part, sum(info.file_size for info in members)
    for info in members:
        reading.part = whole._replace(allowance=whole.allowance * info.file_size // max(total, 1))
        with reading.surviving(info.filename), _open_member(archive, info) as stream:
            reading.unpack(stream, info.filename, info.compress_size, incidental=True)


def read_compressed(reading: Reading) -> None:
    with _decompressing(reading.span) as stream:
        head = read_packed(stream, formats.HEAD_BYTES)
    name = _COMPRESSED_ENDING.sub("", reading.member or reading.part.path.replace("\\", "/"))
    if reading.part.incidental and not selection.is_of_interest(name, head):
        return
    if formats.recognise(head) is None:
        raise InputError("the compressed file holds neither a binary nor a log that Kernel Inspector reads")
    with _decompressing(reading.span) as stream:
        reading.unpack(stream, None, reading.span.size, reading.part.incidental)


def _decompressing(span: Span) -> Any:
    """Each of these readers raises an error if its stream is cut short. That of `zstandard` would not."""
    magic = span.head(2)
    if magic == b"\x1f\x8b":
        import gzip

        return gzip.open(span.stream())
    if magic == b"BZ":
        import bz2

        return bz2.open(span.stream())
    if magic == b"\xfd7":
        import lzma

        return lzma.open(span.stream())
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return zstd.open(span.stream())


def read_tar(reading: Reading) -> None:
    reading.recognised("tar", Content.PACKAGE)
    with decoding("the tar file"):
        archive = tarfile.TarFile(fileobj=reading.span.stream())
    members = []
    while info := _next_member(archive):
        members.append(info)
        if info.isfile():
            with reading.surviving(info.name):
                _read_tar_member(reading, archive, info)
    # tarfile takes a header that is cut short or damaged for the end.
    if reading.span.head(tarfile.BLOCKSIZE, archive.offset) != bytes(tarfile.BLOCKSIZE):
        raise InputError(f"truncated or damaged: the tar file breaks off at byte {archive.offset:,}")
    _note_outside_links(reading, members)


def _next_member(archive: tarfile.TarFile) -> tarfile.TarInfo | None:
    with decoding("the tar file"):
        return archive.next()


def _read_tar_member(reading: Reading, archive: tarfile.TarFile, info: tarfile.TarInfo) -> None:
    with decoding("the member's header"):
        stream = archive.extractfile(info)
    assert stream
    if not selection.is_of_interest(info.name, read_packed(stream, formats.HEAD_BYTES)):
        return
    reading.holds(info.name, info.size)
    if info.issparse():  # Its holes are not stored, so it cannot be read in place.
        stream.seek(0)
        reading.unpack(stream, info.name, archive.offset - info.offset_data, incidental=True)
    else:
        reading.child(reading.span.part(info.offset_data, info.size, "the member"), info.name, incidental=True)


def _note_outside_links(reading: Reading, members: list[tarfile.TarInfo]) -> None:
    """What a link names is read under its own name, if the tar file has it."""
    names = {posixpath.normpath(info.name) for info in members}
    for info in members:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(info.name), info.linkname))
        if info.issym() and selection.is_named_like_binary(info.name) and target not in names:
            reading.unseen(f"{info.name} is a link to {info.linkname}, which is not in the tar file")
