"""AMD code objects, version 3 and later. Their spills are counts of registers, not bytes."""

from typing import Any

from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from inspector.core.model.errors import InputError, decoding
from inspector.core.model.figures import Function
from inspector.core.model.functions import Functions
from inspector.core.model.patterns import Lazy
from inspector.core.model.records import Code
from inspector.core.readers import debug_info
from inspector.core.readers.device import image_sizes, triton
from inspector.core.readers.device.amd_kernels import kernel_of
from inspector.core.readers.device.images import Image, Images
from inspector.core.readers.elf_tables import SHT_DYNSYM, SHT_NOBITS, SHT_SYMTAB, STT_FUNC, Elf
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span
from inspector.core.readers.strings import strings_at

_NT_AMDGPU_METADATA = 32
_GET_PC = Lazy(rb"\x00[\x1c\x1f\x47][\x80-\xff]\xbe")  # s_getpc_b64 up to gfx9, on gfx10, and from gfx11 on
_TRAPS = b"\x02\x00\x92\xbf", b"\x02\x00\x90\xbf"  # s_trap 2 up to gfx10, and after
# Version 3 names its processor only in e_flags.
_PROCESSORS = {
    0x28: "801", 0x29: "802", 0x2A: "803", 0x2B: "810", 0x2C: "900", 0x2D: "902", 0x2E: "904", 0x2F: "906", 0x30: "908",
    0x31: "909", 0x32: "90c", 0x33: "1010", 0x34: "1011", 0x35: "1012", 0x36: "1030", 0x37: "1031", 0x3F: "90a",
}  # fmt: skip


def read(reading: Reading) -> None:
    reading.recognised("AMD code object")
    read_image(reading, reading.span, None, reading.span.size)
    triton.complete(reading)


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
    debug_info.read(reading, elf, arch)
    bodies, data = _contents(elf)
    code = {name: len(body) for name, body in bodies.items()}
    rows = [kernel_of(name, kernel, arch) for name, kernel in kernels.items()]
    rows += [Function(name, arch, "device") for name in code if name not in kernels]
    code_sizes = [code.get(row.symbol, 0) for row in rows]
    sizes: Any = [None] * len(rows), [None] * len(rows)
    if reading.wanted.sizes:
        image = Images(span, [Image(elf, arch, stored, reading)])
        pieces = image_sizes.carved_pieces(image, code_sizes)
        sizes = [values.tolist() for values in image_sizes.account(image, pieces, len(rows))]
    if reading.wanted.code:
        chosen = [name for name in bodies if (name, arch) in (reading.wanted.only or ())]
        reading.findings.code += [Code(name, arch, span.whole().tobytes(), end=code[name]) for name in chosen]
    if reading.wanted.functions:
        hashes = _hashes(bodies, [data, *(body for name, body in bodies.items() if name not in kernels)])
        rows = [
            row._replace(
                code_bytes=code.get(row.symbol),
                member=reading.member,
                code_hash=hashes.get(row.symbol),
                body=_body(row, bodies),
                image_offset=span.offset if stored == span.size else reading.span.offset,
                size_bytes=size,
                stored_bytes=share,
            )
            for row, size, share in zip(rows, *sizes, strict=True)
        ]
        reading.findings.functions.extend(Functions.of(rows))


def _arch_of(elf: Elf, documents: list[Any]) -> str:
    for document in documents:
        if "-gfx" in (target := str(document.get("amdhsa.target"))):
            return target[target.index("-gfx") + 1 :]
    return "gfx" + _PROCESSORS.get(elf.flags & 0xFF, "")


def _contents(elf: Elf) -> tuple[dict[str, bytes], bytes]:
    """Each function's code, and the initial values of all variables."""
    code, data = {}, []
    for index in (elf.of_type(SHT_SYMTAB) or elf.of_type(SHT_DYNSYM))[:1]:
        symbols = elf.symbols(index)
        symbols = symbols[
            (symbols["info"] & 0xF <= STT_FUNC) & (symbols["size"] > 0) & (symbols["section"] < len(elf.sections))
        ]
        if int(symbols["size"].clip(0, 1 << 40).sum()) > 64 * elf.span.size + (1 << 30):
            raise InputError("damaged: its symbols overlap")
        names = strings_at(elf.linked_strings(index), symbols["name"])
        for name, (info, section, address, size) in zip(
            names, symbols[["info", "section", "value", "size"]].tolist(), strict=True
        ):
            if section and elf.types[section] != SHT_NOBITS and not name.endswith(".kd"):
                content = elf.section(section).read(address - int(elf.sections["address"][section]), size, name)
                if info & 0xF == STT_FUNC:
                    code[name] = content
                else:
                    data.append(content)
    return code, b"".join(sorted(data))


def _hashes(bodies: dict[str, bytes], shared: list[bytes]) -> dict[str, str]:
    """Code that takes its own address reaches variables or callees that way. Which ones is not known, so all count."""
    seed = sum(map(xxh3_64_intdigest, shared)) % (1 << 64)
    return {name: xxh3_64_hexdigest(body, seed if _GET_PC.search(body) else 0) for name, body in bodies.items()}


def _body(row: Function, bodies: dict[str, bytes]) -> str | None:
    if row.kind != "kernel" or row.symbol not in bodies:
        return None
    body = bodies[row.symbol]
    return "empty" if len(body) <= 4 else "trap" if len(body) <= 16 and body.startswith(_TRAPS) else "code"
