"""AMD's portable code, which the runtime compiles for whichever GPU it finds. It names kernels, and has no figures."""

from inspector.core.model.errors import InputError
from inspector.core.model.figures import Function
from inspector.core.model.functions import Functions
from inspector.core.model.records import BareKernel
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span

MAGIC, ARCH = b"\x03\x02\x23\x07", "amdgcnspirv"
_HEADER_BYTES = 20
_ENTRY_POINT = 15
_PREAMBLE = 10, 11, 14, _ENTRY_POINT, 17  # extensions, imports, the memory model, entry points and capabilities
_NOTE = "SPIR-V has no registers or spills until it is compiled for a GPU"


def read_image(reading: Reading, image: Span, stored: int) -> None:
    names, offset = [], _HEADER_BYTES
    while offset < image.size:
        opcode, words = image.unpack("<HH", offset, "a SPIR-V instruction")
        if opcode not in _PREAMBLE:
            break
        if words < (4 if opcode == _ENTRY_POINT else 1):
            raise InputError("damaged: a SPIR-V instruction is too short")
        if opcode == _ENTRY_POINT:
            name = image.read(offset + 12, 4 * words - 12, "an entry point").partition(b"\0")[0]
            names.append(name.decode(errors="replace"))
        offset += 4 * words
    reading.findings.bare_kernels += [BareKernel(name, ARCH, reading.member) for name in names]
    if reading.wanted.functions:
        rows = (Function(name, ARCH, "kernel", note=_NOTE, member=reading.member) for name in names)
        reading.findings.functions.extend(Functions.of(rows))
    reading.image("SPIR-V", ARCH, image.size, stored)
