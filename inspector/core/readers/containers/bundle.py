"""Clang offload bundles, plain and compressed, as HIP libraries carry them."""

import re

from inspector.core.model.errors import InputError
from inspector.core.model.records import Measured, Payload
from inspector.core.readers.containers.compression import buffer, decompress
from inspector.core.readers.device import amdgpu, spirv
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span

_PLAIN, _COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
_PROCESSOR = re.compile(r"-((?:gfx|sm_|amdgcnspirv).*)", re.DOTALL)  # It ends the name of a target.
# By version: the total size (version 1 has none), the size once decompressed, and a hash.
_SIZES = {1: ("<I8x", 20), 2: ("<II8x", 24), 3: ("<QQ8x", 32)}


def read(reading: Reading) -> None:
    reading.recognised("offload bundle")
    read_section(reading, reading.span)


def read_section(reading: Reading, span: Span) -> None:
    """A linked library has one bundle for each translation unit, with padding between them."""
    offset = 0
    while head := span.head(4096, offset):
        rest = span.part(offset, span.size - offset, "an offload bundle")
        if padding := len(head) - len(head.lstrip(b"\0")):
            offset += padding
        elif head.startswith(_PLAIN):
            entries, size = _entries(rest)
            for target, image in entries:
                read_entry(reading, target, image)
            offset += size
        elif head.startswith(_COMPRESSED):
            _, _, size, unpacked = _compressed_header(rest)
            packed = rest.part(0, size, "a compressed offload bundle")
            reading.child(packed, reader="containers.bundle:read_compressed", unpacked_size=unpacked)
            offset += size
        else:
            raise InputError(f"damaged: no offload bundle header at byte {rest.offset:,}")


def read_entry(reading: Reading, target: str, image: Span) -> None:
    reading.child(image, reader="containers.bundle:read_image", detail=target)


def _entries(span: Span) -> tuple[list[tuple[str, Span]], int]:
    """The code objects of a plain bundle, and the bundle's size."""
    entries = []
    position = end = len(_PLAIN) + 8
    for _ in range(span.unpack("<Q", len(_PLAIN), "an offload bundle header")[0]):
        offset, size, length = span.unpack("<QQQ", position, "an offload bundle entry")
        target = span.read(position + 24, length, "an offload bundle entry").decode(errors="replace")
        position += 24 + length
        end = max(end, position, offset + size if size else 0)
        if size:
            entries.append((target, span.part(offset, size, f"the code for {target}")))
    if sum(image.size for _, image in entries) > span.size:
        raise InputError("damaged: the entries of an offload bundle overlap")
    return entries, end


def _compressed_header(span: Span) -> tuple[str, int, int, int]:
    version, method = span.unpack("<HH", 4, "a compressed offload bundle")
    if version not in _SIZES or method > 1:
        raise InputError(f"a compressed offload bundle has version {version} and method {method}, which are unknown")
    layout, header = _SIZES[version]
    *total, unpacked = span.unpack(layout, 8, "a compressed offload bundle")
    size = total[0] if total else next((at for at in span.find_all(_COMPRESSED + b"\1\0") if at), span.size)
    if size < header:
        raise InputError("damaged: a compressed offload bundle is smaller than its header")
    return ("zlib", "zstd")[method], header, size, unpacked


def read_compressed(reading: Reading) -> None:
    method, header, size, unpacked = _compressed_header(reading.span)
    entries, _ = _entries(Span.over(decompress(method, reading.span.whole()[header:], buffer(unpacked))))
    for target, image in entries:
        _read_code(reading, image, target, image.size * size // unpacked)


def read_image(reading: Reading) -> None:
    _read_code(reading, reading.span, reading.part.detail, reading.span.size)


def _read_code(reading: Reading, image: Span, target: str, stored: int) -> None:
    processor = _PROCESSOR.search(target)
    arch = processor[1] if processor else spirv.ARCH if target.endswith(spirv.ARCH) else target
    if reading.skips(arch):
        return
    is_packed = stored != image.size
    if reading.wanted.sizes:
        place = (reading.span if is_packed else image).offset
        reading.findings.payloads.append(
            Payload(reading.member, place, place, arch, image.size, stored, "zstd" if is_packed else None)
        )
    if reading.wanted.trials is not None:
        from inspector.core.readers.device.trials import zipped_size

        if not is_packed:
            reading.findings.measured.append(Measured(reading.member, image.offset, zipped_size(image)))
    elif image.head(4) == spirv.MAGIC:
        spirv.read_image(reading, image, stored)
    elif image.head(2) == b"BC":
        note_bitcode(reading, arch, image.size, stored)
    elif arch.startswith("gfx") and image.head(4) != b"!<ar":
        with reading.surviving(f"the {arch} code object"):
            amdgpu.read_image(reading, image, arch, stored)
    else:
        reading.image("other images", arch, image.size, stored)
        reading.unseen(f"the offload bundle's entry for {arch} is no AMD machine code, and was not read", arch)


def note_bitcode(reading: Reading, arch: str, size: int, stored: int) -> None:
    reading.image("LLVM bitcode", arch, size, stored)
    reading.unseen(f"the code for {arch} is LLVM bitcode, which has no figures until it is linked", arch)
