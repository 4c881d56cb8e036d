"""The offload binaries that clang's new driver keeps in `.llvm.offloading`, after llvm/Object/OffloadBinary.h."""

from inspector.core.model.errors import InputError
from inspector.core.readers.containers import bundle
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span

_MAGIC = b"\x10\xff\x10\xad"
_BITCODE, _PTX = 2, 5  # kinds of image
_WHAT = "an offload binary"


def read(reading: Reading) -> None:
    reading.recognised("offload binary")
    read_section(reading, reading.span)


def read_section(reading: Reading, span: Span) -> None:
    """There is one binary for each target, and a relocatable link puts padding between them."""
    offset = 0
    while head := span.head(256, offset):
        if padding := len(head) - len(head.lstrip(b"\0")):
            offset += padding
            continue
        magic, version, size, entry = span.unpack("<4sIQQ", offset, _WHAT)
        if magic != _MAGIC or size < 32:
            raise InputError(f"damaged: no offload binary header at byte {span.offset + offset:,}")
        if version == 1:
            _read_entry(reading, span.part(offset, size, _WHAT), entry)
        else:
            reading.unseen(f"an offload binary has version {version}, which this release does not read")
        offset += size


def _read_entry(reading: Reading, binary: Span, entry: int) -> None:
    kind, strings, count, offset, size = binary.unpack("<H6xQQQQ", entry, _WHAT)
    image = binary.part(offset, size, _WHAT)
    if kind == _BITCODE:
        bundle.note_bitcode(reading, _arch(binary, strings, count), size, size)
    else:  # It is an object, a cubin, a fat binary or PTX, all of which are known by their content.
        reading.child(image, reader="device.ptx:read" if kind == _PTX else None)


def _arch(binary: Span, strings: int, count: int) -> str:
    for number in range(min(count, 64)):
        key, value = binary.unpack("<QQ", strings + 16 * number, _WHAT)
        if binary.head(5, key) == b"arch\0":
            return binary.head(64, value).partition(b"\0")[0].decode(errors="replace")
    return "unknown"
