"""NVIDIA fat binaries: containers of cubins, PTX and LTO IR, each plain or compressed."""

from typing import NamedTuple

from inspector.core.errors import InputError
from inspector.core.readers.containers.compression import decompress
from inspector.core.readers.device import cubin, ptx
from inspector.core.readers.elf_tables import ET_REL
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span

_MAGIC = b"\x50\xed\x55\xba\x01\x00\x10\x00"  # with version 1 and the header's size
_PTX, _CUBIN, _LTO_IR = 1, 2, 8
_LZ4, _ZSTD, _SPECIFIC, _FAMILY = 0x2000, 0x8000, 0x100000, 0x200000
_HEADERS = "fat binary headers"
UNLINKED = "input to the device link"


class _Entry(NamedTuple):
    kind: int
    arch: str
    method: str | None
    packed_size: int
    size: int
    listed: bool = True  # whether its functions are rows
    linked_only: bool = False


def read(reading: Reading) -> None:
    reading.recognised("fat binary")
    read_section(reading, reading.span)


def read_section(reading: Reading, span: Span, *, listed: bool = True) -> None:
    """Read a range that holds nothing but containers and padding."""
    offset = 0
    while offset < span.size:
        head = span.head(256, offset)
        padding = len(head) - len(head.lstrip(b"\0"))
        if padding:
            offset += padding
        elif head.startswith(_MAGIC):
            offset = _read_container(reading, span, offset, listed, linked_only=False)
        else:
            following = span.part(offset, span.size - offset, "a fat binary")
            reading.problem(f"damaged: no fat binary header at byte {span.offset + offset:,}")
            search(reading, following, linked_only=False)
            return


def search(reading: Reading, span: Span, *, linked_only: bool) -> None:
    """Read the containers that lie among other data. Code that handles fat binaries holds the magic too."""
    end = 0
    for offset in span.find_all(_MAGIC):
        if offset >= end and span.head(4, offset + 16) in (b"\1\0\1\1", b"\2\0\1\1", b"\x08\0\1\1"):
            with reading.surviving():
                end = _read_container(reading, span, offset, listed=True, linked_only=linked_only)


def _read_container(reading: Reading, span: Span, start: int, listed: bool, linked_only: bool) -> int:
    offset = start + 16
    end: int = offset + span.unpack("<Q", start + 8, "a fat binary header")[0]
    entries: list[tuple[_Entry, Span]] = []
    with reading.surviving():
        while offset < end:
            kind, header, padded, packed, sm, flags, size = span.unpack("<H2xIQI8xI8xQ8xQ", offset, "an image header")
            if header < 64 or offset + header + padded > end:
                raise InputError(f"damaged: the image header at byte {span.offset + offset:,} has impossible sizes")
            suffix = "a" if flags & _SPECIFIC else "f" if flags & _FAMILY else ""
            arch = f"{'sm' if kind == _CUBIN else 'compute'}_{sm}{suffix}"
            method = "zstd" if flags & _ZSTD else "lz4" if flags & _LZ4 else None
            payload = span.part(offset + header, padded, f"the {arch} image")
            entries.append((_Entry(kind, arch, method, packed, size if method else padded), payload))
            reading.extent(_HEADERS, arch, header + 16 * (offset == start + 16))
            offset += header + padded
    has_machine_code = any(entry.kind == _CUBIN for entry, _ in entries)
    for entry, payload in entries:
        # PTX beside machine code would only repeat its kernels without figures.
        rows = listed and (entry.kind == _CUBIN or not has_machine_code)
        if _is_needed(reading, entry, rows, listed):
            detail = entry._replace(listed=rows, linked_only=linked_only)
            reading.child(payload, reader="containers.fatbin:read_image", detail=detail, unpacked_size=entry.size)
        else:
            category = {_PTX: ptx.CATEGORY, _LTO_IR: "LTO IR"}.get(entry.kind, "other images") if listed else UNLINKED
            reading.image(category, entry.arch, entry.size, payload.size)
    return end


def _is_needed(reading: Reading, entry: _Entry, rows: bool, listed: bool) -> bool:
    wanted = reading.wanted
    if entry.kind == _CUBIN:
        return rows and (wanted.only is None or wanted.only[1] == entry.arch)
    return entry.kind == _PTX and wanted.only is None and (rows or (listed and wanted.ptx))


def read_image(reading: Reading) -> None:
    entry: _Entry = reading.part.detail
    span = reading.span
    with reading.surviving(f"the {entry.arch} image at byte {span.offset:,}"):
        image = span.whole()
        if entry.method:
            image = decompress(entry.method, image[: entry.packed_size], entry.size)
        if entry.kind == _PTX:
            ptx.read_image(reading, image, entry.arch, span.size, entry.listed)
        elif entry.linked_only and image[16] == ET_REL:
            reading.image(UNLINKED, entry.arch, entry.size, span.size)
        else:
            cubin.read_image(reading, Span.over(image), entry.arch, span.size)
