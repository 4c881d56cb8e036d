"""Zip files and wheels, gzip and tar."""

import gzip
import re
import tarfile
import zipfile

from inspector.core import limits
from inspector.core.errors import InputError
from inspector.core.readers import formats
from inspector.core.readers.reading import Reading

_SHARED_FROM = 4 << 20  # larger members are unpacked by whichever process is free


def read_zip(reading: Reading) -> None:
    with _open_zip(reading) as archive:
        files = [info for info in archive.infolist() if not info.is_dir()]
        is_wheel = any(info.filename.endswith(".dist-info/WHEEL") for info in files)
        reading.recognised("wheel" if is_wheel else "zip")
        # GitHub Actions stores each job's log whole, as N_job.txt, and again by step, in job/.
        jobs = {match[1] for info in files if (match := re.fullmatch(r"\d+_([^/]+)\.txt", info.filename))}
        chosen = []
        for info in files:
            with reading.surviving(info.filename):
                if info.flag_bits & 1:
                    raise InputError("it is encrypted")
                with archive.open(info) as stream:
                    head = stream.read(formats.HEAD_BYTES)
                repeated = info.filename.partition("/")[0] in jobs and info.filename.endswith(".txt")
                is_noise = formats.recognise(head) == formats.LOG and (is_wheel or repeated)
                if formats.is_of_interest(info.filename, head) and not is_noise:
                    chosen.append(info)
        total = sum(info.file_size for info in chosen)
        limits.check_size("unpacking it", total, reading.part.allowance)
        whole = reading.part
        for info in chosen:
            reading.findings.members.append(info.filename)
            share = whole.allowance * info.file_size // total
            if info.file_size >= _SHARED_FROM:
                reader = "containers.packed:read_zip_member"
                reading.child(reading.span, reader=reader, detail=info, allowance=share)
            else:
                reading.part = whole._replace(allowance=share)
                _unpack(reading, archive, info)


def _open_zip(reading: Reading) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(reading.span.stream())
    except zipfile.BadZipFile:
        raise InputError("truncated or damaged: the zip file's directory is missing") from None


def read_zip_member(reading: Reading) -> None:
    with _open_zip(reading) as archive:
        _unpack(reading, archive, reading.part.detail)


def _unpack(reading: Reading, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> None:
    with reading.surviving(info.filename), archive.open(info) as stream:
        reading.unpack(stream, info.filename, info.compress_size, incidental=True)


def read_gzip(reading: Reading) -> None:
    with gzip.open(reading.span.stream()) as stream:
        head = stream.read(formats.HEAD_BYTES)
        name = (reading.member or reading.part.path).removesuffix(".gz")
        if reading.part.incidental and not formats.is_of_interest(name, head):
            return
        if formats.recognise(head) is None:
            raise InputError("the gzip file holds neither a binary nor a log that Kernel Inspector reads")
        stream.seek(0)
        reading.unpack(stream, None, reading.span.size, reading.part.incidental)


def read_tar(reading: Reading) -> None:
    reading.recognised("tar")
    with tarfile.open(fileobj=reading.span.stream(), mode="r:") as archive:
        for info in archive:
            if info.isfile() and not info.issparse():
                member = reading.span.part(info.offset_data, info.size, f"member {info.name}")
                if formats.is_of_interest(info.name, member.head(formats.HEAD_BYTES)):
                    reading.findings.members.append(info.name)
                    reading.child(member, info.name, incidental=True)
