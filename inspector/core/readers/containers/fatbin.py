"""NVIDIA fat binaries: containers of cubins, PTX and LTO IR, each plain or compressed."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from inspector.core.model import drivers, limits
from inspector.core.model.errors import InputError
from inspector.core.model.records import BareKernel, Findings, Measured, Payload, Wanted
from inspector.core.readers.containers import compression, sampling
from inspector.core.readers.device import cubin, ptx
from inspector.core.readers.device.images import Image
from inspector.core.readers.elf_tables import ET_REL, Elf
from inspector.core.readers.reading import Reading, in_runs
from inspector.core.readers.span import Span
from inspector.core.readers.together import read_together

_MAGIC = b"\x50\xed\x55\xba\x01\x00\x10\x00"  # with version 1 and the header's size
_PTX, _CUBIN, _LTO_IR, _CONCATENATED = 1, 2, 8, 0x100
_ENTRY_HEADER = "<H2xIQI4xII8xQ8xQ"  # kind, header size, stored size, packed size, version, SM, flags and size
_ENTRY_VERSION = b"\1\1"
_LZ4, _ZSTD, _SPECIFIC, _FAMILY = 0x2000, 0x8000, 0x100000, 0x200000
_HEADERS = "fat binary headers"
UNLINKED = "input to the device link"
_IMAGE_COST = 16 << 10  # what an image costs beyond its bytes
_SAMPLED_FROM = 256 << 10  # Smaller containers are read whole, as many of them share one pass.


class _Entry(NamedTuple):
    offset: int  # of the payload, in the file
    stored: int
    size: int
    kind: int
    arch: str
    method: str | None
    packed_size: int
    within: tuple[int, int] | None  # Of a concatenated image: its offset in the shared payload, and that one's size.
    listed: bool  # whether its functions are rows
    linked_only: bool
    reading: Reading

    @property
    def what(self) -> str:
        return f"the {self.arch} image at byte {self.offset:,}"

    def span(self, size: int) -> Span:
        """Its first so many bytes in the file."""
        return self.reading.span.part(self.offset - self.reading.span.offset, size, "an image")


_Fields = tuple[Any, ...]  # of an _Entry, but for its reading: plain tuples are made and sent several times faster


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
        if offset >= end and span.head(2, offset + 18) == _ENTRY_VERSION:
            end = _read_container(reading, span, offset, entries, listed=True, linked_only=linked_only)
    _hand_on(reading, span, entries)


@lru_cache(256)
def _target(kind: int, sm: int, flags: int) -> tuple[str, str | None]:
    """The architecture and the compression."""
    suffix = "a" if flags & _SPECIFIC else "f" if flags & _FAMILY else ""
    method = "zstd" if flags & _ZSTD else "lz4" if flags & _LZ4 else None
    prefix = {_CUBIN: "sm", _LTO_IR: "lto"}.get(kind, "compute")
    return f"{prefix}_{sm}{suffix}", method


def _read_container(
    reading: Reading, span: Span, start: int, needed: list[_Fields], listed: bool, linked_only: bool
) -> int:
    """Add the entries that must be read to `needed`, and return the container's end."""
    offset = start + 16
    end: int = offset + span.unpack("<Q", start + 8, "a fat binary header")[0]
    entries: list[_Fields] = []
    with reading.surviving():
        while offset < end:
            kind, header, stored, packed, version, sm, flags, size = span.unpack(
                _ENTRY_HEADER, offset, "an image header"
            )
            if header < 64 or offset + header + stored > end:
                raise InputError(f"damaged: the image header at byte {span.offset + offset:,} has impossible sizes")
            arch, method = _target(kind, sm, flags)
            span.check(offset + header, stored, f"the {arch} image")
            size, packed = (size, min(packed, stored)) if method else (stored, stored)
            entry = span.offset + offset + header, stored, size, kind, arch, method, packed, None
            known = len(entries)
            if kind == _CONCATENATED:
                entries += _concatenated(span.part(offset, header, "an image header"), entry)
            else:
                entries.append(entry)
            is_first = offset == start + 16  # The container's own header counts with it.
            reading.extent(_HEADERS, entries[-1][4], header + 16 if is_first else header)
            if reading.wanted.ptx or reading.wanted.sizes:
                _describe(reading, entries[known:], span.offset + start, header, version, not listed)
            offset += header + stored
    if reading.wanted.gpu and listed and not linked_only and _is_worth_sampling(entries, end - start):
        images = [(*entry, entry[3] == _CUBIN, linked_only) for entry in entries]
        weight = 2 * max(entry[2] for entry in entries)
        container = span.part(start, end - start, "a fat binary")
        reading.child(container, reader="containers.fatbin:read_sample", detail=images, unpacked_size=weight)
        return end
    has_machine_code = any(entry[3] == _CUBIN for entry in entries)
    for entry in entries:
        offset, stored, size, kind, arch, *_ = entry
        # PTX beside machine code would only repeat its kernels without figures.
        rows = listed and (kind == _CUBIN or not has_machine_code)
        if _is_needed(reading.wanted, kind, offset, rows, listed) and not reading.skips(arch):
            needed.append((*entry, rows, linked_only))
        else:
            category = {_PTX: ptx.CATEGORY, _LTO_IR: "LTO IR"}.get(kind, "other images") if listed else UNLINKED
            reading.image(category, arch, size, stored)
            if listed and kind not in (_PTX, _CUBIN):
                _note_unread(reading, kind, arch, entries)
    return end


def _is_worth_sampling(entries: list[_Fields], size: int) -> bool:
    is_plain = all(entry[3] in (_PTX, _CUBIN) and entry[7] is None for entry in entries)
    return is_plain and size > _SAMPLED_FROM and len(entries) > 2


def _describe(
    reading: Reading, entries: list[_Fields], container: int, header: int, version: int, is_leftover: bool
) -> None:
    """The images under one header, and the drivers that they need."""
    for offset, stored, size, kind, arch, method, *_ in entries:
        share = stored + header // len(entries)
        reading.findings.payloads.append(
            Payload(reading.member, offset, container, arch, size, share, method, is_leftover)
        )
        if kind == _PTX and len(entries) == 1:
            reading.requires(arch, *drivers.for_ptx(version >> 16, version & 0xFFFF))
        if method == "zstd":
            reading.requires(arch, *drivers.FOR_ZSTD)


def _concatenated(header: Span, shared: _Fields) -> list[_Fields]:
    """The images that `nvcc --concat` has compressed as one. Each has a share of the stored bytes.

    Their headers follow the shared one, and have the image's offset in the payload in place of their own size.
    Texts of any length lie between them, so each is found by the offset that it must state.
    """
    offset, stored, total, _, _, method, packed, _ = shared
    table = header.whole().tobytes()
    entries: list[_Fields] = []
    position, start = 72, 0
    for _ in range(header.unpack("<I", 64, "an image header")[0]):
        position = table.find(_ENTRY_VERSION + (start & 0xFFFFFFFF).to_bytes(4, "little"), position + 2) - 2
        kind, _, size, _, _, sm, flags, _ = header.unpack(_ENTRY_HEADER, position, "a concatenated image's header")
        if not 0 < size <= total - start:
            raise InputError("damaged: a concatenated image lies outside its payload")
        share = stored * (start + size) // total - stored * start // total
        entries.append((offset, share, size, kind, _target(kind, sm, flags)[0], method, packed, (start, total)))
        position, start = position + 64, start + size
    if not entries or total - start >= 8:
        raise InputError("damaged: the concatenated images do not fill their payload")
    return entries


def _note_unread(reading: Reading, kind: int, arch: str, neighbours: list[_Fields]) -> None:
    """Beside machine code for its own architecture, LTO IR only repeats the same functions."""
    if kind != _LTO_IR:
        reading.unseen(f"a fat binary holds an image of kind {kind:#x}, which this release does not read", arch)
    elif not any(entry[4].rstrip("af") == arch.replace("lto", "sm").rstrip("af") for entry in neighbours):
        reading.unseen(f"the code for {arch} is LTO IR, which has no figures until it is linked", arch)


def _is_needed(wanted: Wanted, kind: int, offset: int, rows: bool, listed: bool) -> bool:
    if wanted.trials is not None:
        return True
    if wanted.offsets is not None and offset not in wanted.offsets:
        return False
    if kind == _CUBIN:
        return rows
    return kind == _PTX and (rows or (listed and wanted.ptx))


def _hand_on(reading: Reading, span: Span, entries: list[_Fields]) -> None:
    for run, weight in in_runs(entries, lambda entry: entry[2] + _IMAGE_COST):
        start, end = run[0][0], run[-1][0] + max(run[-1][1], run[-1][6])
        part = span.part(start - span.offset, end - start, "a fat binary")
        reading.child(part, reader="containers.fatbin:read_run", detail=run, unpacked_size=weight)


def _entries_of(reading: Reading) -> list[_Entry]:
    return [_Entry._make((*fields, reading)) for fields in reading.part.detail]


def read_run(reading: Reading) -> None:
    if reading.wanted.trials is None:
        reading.postpone(_read_runs)
    else:
        _measure(reading)


def _read_runs(readings: list[Reading]) -> None:
    entries = [entry for reading in readings for entry in _entries_of(reading)]
    rows_first = sorted(entries, key=lambda entry: not entry.listed)
    for _, neighbours in groupby(rows_first, lambda entry: entry.kind):
        read_together(list(neighbours), _read_images)


def read_sample(reading: Reading) -> None:
    """Of one container. The images that are left unread are taken to have the kernels of the others."""
    assert reading.wanted.gpu
    entries = _entries_of(reading)
    places = sampling.first_to_read([one.arch for one in entries], [one.size for one in entries], reading.wanted.gpu)
    rest = [entry for at, entry in enumerate(entries) if at not in places]
    whole, reading.findings = reading.findings, Findings()
    for at in places:
        read_together([entries[at]], _read_images)
    found = sampling.kernels_by_image(reading.findings)
    loaded, other = (found.get(entries[at].offset, {}) for at in places)
    whole.extend(reading.findings)
    reading.findings = whole
    if sampling.settle_it(loaded, other):
        whole.bare_kernels += [BareKernel(symbol, one.arch, reading.member) for one in rest for symbol in loaded]
    else:
        for entry in rest:
            read_together([entry], _read_images)


def _measure(reading: Reading) -> None:
    from inspector.core.readers.device import trials

    for entry in _entries_of(reading):
        with reading.surviving(entry.what):
            edits = (reading.wanted.trials or {}).get((reading.part.origin, reading.member, entry.offset), ())
            zipped = trials.zipped_size(entry.span(entry.stored), is_dense=entry.method == "zstd")
            outcomes = []
            if edits and entry.kind in (_PTX, _CUBIN) and not entry.within:
                image = trials.Original(_unpacked([entry])[0], entry.arch, entry.method, entry.stored, zipped, reading)
                outcomes = list(map(image.after, edits))
            reading.findings.measured.append(Measured(reading.member, entry.offset, zipped, outcomes))


def _read_images(entries: Sequence[_Entry]) -> None:
    """All of one kind."""
    data, starts = _unpacked(entries)
    texts, images = [], []
    for entry, start in zip(entries, starts, strict=True):
        if entry.kind == _PTX:
            code = data[start : start + entry.size]
            texts.append(ptx.Text(code, entry.arch, entry.listed, entry.reading, entry.offset))
            entry.reading.image(ptx.CATEGORY, entry.arch, entry.size, entry.stored)
        elif entry.linked_only and data[start + 16] == ET_REL:
            entry.reading.image(UNLINKED, entry.arch, entry.size, entry.stored)
        else:
            elf = Elf(Span(data, start, entry.size))
            images.append(Image(elf, entry.arch, entry.stored, entry.reading, entry.offset))
    ptx.add_functions(texts)
    if images:
        cubin.read_images(Span.over(data), images)


def _unpacked(entries: Sequence[_Entry]) -> tuple[memoryview, list[int]]:
    """The images in one buffer, and where each starts."""
    if len(entries) == 1 and not entries[0].method and not entries[0].within:
        return entries[0].span(entries[0].size).whole(), [0]
    data, starts = compression.buffer_for([entry.size for entry in entries])
    shared_place, shared = None, memoryview(b"")  # of the last concatenated payload
    for entry, start in zip(entries, starts, strict=True):
        payload, room = entry.span(entry.packed_size).whole(), data[start : start + entry.size]
        if entry.within is None:
            compression.decompress(entry.method, payload, room)
            continue
        position, total = entry.within
        if shared_place != (entry.reading, entry.offset):
            limits.check_size("the decompressed image", total, limits.IMAGE_BYTES)
            shared_place = entry.reading, entry.offset
            shared = compression.decompress(entry.method, payload, memoryview(bytearray(total)))
        room[:] = shared[position : position + entry.size]
    return data, starts
