"""NVIDIA fat binaries: containers of cubins, PTX and LTO IR, each plain or compressed."""

from functools import lru_cache
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from inspector.core.errors import InputError
from inspector.core.readers.containers import compression
from inspector.core.readers.device import cubin, ptx
from inspector.core.readers.device.images import Image
from inspector.core.readers.elf_tables import ET_REL, Elf
from inspector.core.readers.reading import Reading, in_runs
from inspector.core.readers.span import Span

_MAGIC = b"\x50\xed\x55\xba\x01\x00\x10\x00"  # with version 1 and the header's size
_PTX, _CUBIN, _LTO_IR = 1, 2, 8
_LZ4, _ZSTD, _SPECIFIC, _FAMILY = 0x2000, 0x8000, 0x100000, 0x200000
_HEADERS = "fat binary headers"
UNLINKED = "input to the device link"
_IMAGE_COST = 16 << 10  # what an image costs beyond its bytes
_ALIGNMENT = 64


class _Entry(NamedTuple):
    offset: int  # of the payload, in the file
    stored: int
    size: int
    kind: int
    arch: str
    method: str | None
    packed_size: int
    listed: bool  # whether its functions are rows
    linked_only: bool
    member: str | None


_Fields = tuple[Any, ...]  # of an _Entry: plain tuples are made and sent several times faster


def read(reading: Reading) -> None:
    reading.recognised("fat binary")
    read_section(reading, reading.span)


def read_section(reading: Reading, span: Span, *, listed: bool = True) -> None:
    """Read a range that holds nothing but containers and padding."""
    offset = 0
    entries: list[_Fields] = []
    try:
        while head := span.head(256, offset):
            if padding := len(head) - len(head.lstrip(b"\0")):
                offset += padding
            elif head.startswith(_MAGIC):
                offset = _read_container(reading, span, offset, entries, listed, linked_only=False)
            else:
                reading.problem(f"damaged: no fat binary header at byte {span.offset + offset:,}")
                break
    finally:
        _hand_on(reading, span, entries)
    if offset < span.size:
        search(reading, span.part(offset, span.size - offset, "a fat binary"), linked_only=False)


def search(reading: Reading, span: Span, *, linked_only: bool) -> None:
    """Read the containers that lie among other data. Code that handles fat binaries holds the magic too."""
    end = 0
    entries: list[_Fields] = []
    for offset in span.find_all(_MAGIC):
        if offset >= end and span.head(4, offset + 16) in (b"\1\0\1\1", b"\2\0\1\1", b"\x08\0\1\1"):
            end = _read_container(reading, span, offset, entries, listed=True, linked_only=linked_only)
    _hand_on(reading, span, entries)


@lru_cache(256)
def _target(kind: int, sm: int, flags: int) -> tuple[str, str | None]:
    """The architecture and the compression."""
    suffix = "a" if flags & _SPECIFIC else "f" if flags & _FAMILY else ""
    method = "zstd" if flags & _ZSTD else "lz4" if flags & _LZ4 else None
    return f"{'sm' if kind == _CUBIN else 'compute'}_{sm}{suffix}", method


def _read_container(
    reading: Reading, span: Span, start: int, needed: list[_Fields], listed: bool, linked_only: bool
) -> int:
    """Add the entries that must be read to `needed`, and return the container's end."""
    offset = start + 16
    end: int = offset + span.unpack("<Q", start + 8, "a fat binary header")[0]
    entries: list[_Fields] = []
    with reading.surviving():
        while offset < end:
            kind, header, stored, packed, sm, flags, size = span.unpack("<H2xIQI8xI8xQ8xQ", offset, "an image header")
            if header < 64 or offset + header + stored > end:
                raise InputError(f"damaged: the image header at byte {span.offset + offset:,} has impossible sizes")
            arch, method = _target(kind, sm, flags)
            span.check(offset + header, stored, f"the {arch} image")
            size, packed = (size, min(packed, stored)) if method else (stored, stored)
            entries.append((span.offset + offset + header, stored, size, kind, arch, method, packed))
            reading.extent(_HEADERS, arch, header + 16 * (offset == start + 16))
            offset += header + stored
    has_machine_code = any(entry[3] == _CUBIN for entry in entries)
    for entry in entries:
        _, stored, size, kind, arch, _, _ = entry
        # PTX beside machine code would only repeat its kernels without figures.
        rows = listed and (kind == _CUBIN or not has_machine_code)
        if _is_needed(reading, kind, arch, rows, listed):
            needed.append((*entry, rows, linked_only, reading.member))
        else:
            category = {_PTX: ptx.CATEGORY, _LTO_IR: "LTO IR"}.get(kind, "other images") if listed else UNLINKED
            reading.image(category, arch, size, stored)
    return end


def _is_needed(reading: Reading, kind: int, arch: str, rows: bool, listed: bool) -> bool:
    wanted = reading.wanted
    if kind == _CUBIN:
        return rows and (wanted.only is None or wanted.only[1] == arch)
    return kind == _PTX and wanted.only is None and (rows or (listed and wanted.ptx))


def _hand_on(reading: Reading, span: Span, entries: list[_Fields]) -> None:
    for run, weight in in_runs(entries, lambda entry: entry[2] + _IMAGE_COST):
        start, end = run[0][0], run[-1][0] + run[-1][1]
        part = span.part(start - span.offset, end - start, "a fat binary")
        reading.child(part, reader="containers.fatbin:read_run", detail=run, unpacked_size=weight, joinable=True)


def read_run(reading: Reading) -> None:
    rows_first = sorted(map(_Entry._make, reading.part.detail), key=lambda entry: not entry.listed)
    for _, neighbours in groupby(rows_first, lambda entry: entry.kind):
        entries = list(neighbours)
        # If one of them is damaged, each is read on its own.
        if len(entries) == 1 or not reading.attempt(_read_images, entries):
            for entry in entries:
                with reading.of_member(entry.member).surviving(f"the {entry.arch} image at byte {entry.offset:,}"):
                    _read_images(reading, [entry])


def _read_images(reading: Reading, entries: list[_Entry]) -> None:
    """All of one kind."""
    starts = [0, *accumulate(entry.size + -entry.size % _ALIGNMENT for entry in entries[:-1])]
    data = _unpacked(reading.span, entries, starts)
    if entries[0].kind == _PTX:
        texts = [
            ptx.Text(data[start : start + entry.size], entry.arch, entry.stored, entry.listed, entry.member)
            for entry, start in zip(entries, starts, strict=True)
        ]
        ptx.read_images(reading, texts)
        return
    images = []
    for entry, start in zip(entries, starts, strict=True):
        if entry.linked_only and data[start + 16] == ET_REL:
            reading.of_member(entry.member).image(UNLINKED, entry.arch, entry.size, entry.stored)
        else:
            images.append(Image(Elf(Span(data, start, entry.size)), entry.arch, entry.stored, entry.member))
    if images:
        cubin.read_images(reading, Span.over(data), images)


def _unpacked(span: Span, entries: list[_Entry], starts: list[int]) -> memoryview:
    first, end = min(entry.offset for entry in entries), max(entry.offset + entry.packed_size for entry in entries)
    stored = span.view(first - span.offset, end - first, "an image")
    payloads = (stored[entry.offset - first :][: entry.packed_size] for entry in entries)
    if len(entries) == 1 and not entries[0].method:
        return next(payloads)
    data = compression.buffer(starts[-1] + entries[-1].size)
    for entry, payload, start in zip(entries, payloads, starts, strict=True):
        compression.decompress(entry.method, payload, data[start : start + entry.size])
    return data
