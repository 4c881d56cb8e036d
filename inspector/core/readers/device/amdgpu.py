"""AMD code objects, version 3 and later. Their spills are counts of registers, not bytes."""

from typing import Any

from inspector.core.model.errors import InputError, decoding
from inspector.core.model.figures import Function
from inspector.core.model.functions import Functions
from inspector.core.readers.device import image_sizes
from inspector.core.readers.device.amd_kernels import kernel_of
from inspector.core.readers.device.images import Image, Images
from inspector.core.readers.elf_tables import SHT_DYNSYM, SHT_SYMTAB, Elf, defined_functions
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span
from inspector.core.readers.strings import strings_at

_NT_AMDGPU_METADATA = 32
# Version 3 names its processor only in e_flags.
_PROCESSORS = {
    0x28: "801", 0x29: "802", 0x2A: "803", 0x2B: "810", 0x2C: "900", 0x2D: "902", 0x2E: "904", 0x2F: "906", 0x30: "908",
    0x31: "909", 0x32: "90c", 0x33: "1010", 0x34: "1011", 0x35: "1012", 0x36: "1030", 0x37: "1031", 0x3F: "90a",
}  # fmt: skip


def read(reading: Reading) -> None:
    reading.recognised("AMD code object")
    read_image(reading, reading.span, None, reading.span.size)


def read_image(reading: Reading, span: Span, arch: str | None, stored: int) -> None:
    import msgpack

    elf = Elf(span)
    notes = [
        content for owner, note_type, content in elf.notes() if (owner, note_type) == (b"AMDGPU", _NT_AMDGPU_METADATA)
    ]
    with decoding("the kernels' metadata"):
        documents = [dict(msgpack.unpackb(content)) for content in notes]
        kernels = {
            str(kernel[".name"]): kernel for document in documents for kernel in document.get("amdhsa.kernels", ())
        }
    if not documents and any(owner == b"AMD" for owner, _, _ in elf.notes()):
        raise InputError("AMD code object version 2 is not supported; ROCm 3 and later write newer ones")
    arch = arch or _arch_of(elf, documents)
    code = _code_sizes(elf)
    rows = [kernel_of(name, kernel, arch) for name, kernel in kernels.items()]
    rows += [Function(name, arch, "device") for name in code if name not in kernels]
    code_sizes = [code.get(row.symbol, 0) for row in rows]
    sizes: Any = [None] * len(rows), [None] * len(rows)
    if reading.wanted.sizes:
        image = Images(span, [Image(elf, arch, stored, reading.member)])
        pieces = image_sizes.carved_pieces(image, code_sizes)
        sizes = [values.tolist() for values in image_sizes.account(reading, image, pieces, len(rows))]
    if reading.wanted.functions:
        rows = [
            row._replace(code_bytes=code.get(row.symbol), member=reading.member, size_bytes=size, stored_bytes=share)
            for row, size, share in zip(rows, *sizes, strict=True)
        ]
        reading.findings.functions.extend(Functions.of(rows))


def _arch_of(elf: Elf, documents: list[Any]) -> str:
    for document in documents:
        if "-gfx" in (target := str(document.get("amdhsa.target"))):
            return target[target.index("-gfx") + 1 :]
    return "gfx" + _PROCESSORS.get(elf.flags & 0xFF, "")


def _code_sizes(elf: Elf) -> dict[str, int]:
    for index in elf.of_type(SHT_SYMTAB) or elf.of_type(SHT_DYNSYM):
        symbols = elf.symbols(index)
        symbols = symbols[defined_functions(symbols)]
        names = strings_at(elf.linked_strings(index), symbols["name"])
        return {name: min(size, elf.span.size) for name, size in zip(names, symbols["size"].tolist(), strict=True)}
    return {}
