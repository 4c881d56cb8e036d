"""The table of formats, and recognition by content."""

import json
import re
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module

from inspector.core.model.errors import InputError
from inspector.core.readers.reading import Reading

HEAD_BYTES = 4096
LOG = "logs.log:read"
SNAPSHOT = "snapshot:read"
LINKER_SCRIPT = "host.linker_script:read"
TRACE, NSIGHT = "profiles.torch_trace:read", "profiles.nsight:read"
NSIGHT_HEADER = (
    r'"?ID"?(?P<compute>[,;\t])[^\n]*Kernel Name'
    r'|"?(?:Time ?\(%\)|Start \(\w+\))"?(?P<systems>[,;\t])(?=[^\n]*(?:Instances|GrdX))[^\n]*(?:Name|Operation)'
)

# The first pattern that matches names the reader. Readers are imported on use: most runs need few.
_BINARY = (
    (rb"\x7fELF.{14}\xbe\x00", "device.cubin:read"),
    (rb"\x7fELF.{14}\xe0\x00", "device.amdgpu:read"),
    (rb"\x7fELF", "host.elf:read"),
    (rb"\x50\xed\x55\xba", "containers.fatbin:read"),
    (rb"__CLANG_OFFLOAD_BUNDLE__[^a-z]|CCOB[\x01-\x09]\x00", "containers.bundle:read"),
    (rb"!<(?:arch|thin)>\n", "containers.ar:read"),
    (rb"PK(?:\x03\x04|\x05\x06)", "containers.packages:read_zip"),
    (rb"\x1f\x8b\x08|\xfd7zXZ\x00|BZh[1-9]1AY&SY|\x28\xb5\x2f\xfd", "containers.packages:read_compressed"),
    (
        rb"7z\xbc\xaf|Rar!\x1a|\xed\xab\xee\xdb|\x04\x22\x4d\x18|MSCF\0{4}|hsqs|LZIP\x01|07070[12]",
        "formats:refuse_package",
    ),
    (rb"\x10\xff\x10\xad", "containers.offloading:read"),
    (rb".{257}ustar(?:\x0000|  \x00)", "containers.packages:read_tar"),
    (rb"MZ.{58}..\x00\x00", "host.pe:read"),
    (rb"[\xce\xcf]\xfa\xed\xfe", "host.macho:read"),
    (rb"\xca\xfe\xba[\xbe\xbf]\x00\x00\x00[\x01-\x1f]", "host.macho:read_universal"),  # Java classes count higher
    (rb"(?:\x64\x86|\x4c\x01|[\x64\x4e]\xaa|\x41\xa6).{14}\x00\x00|\x00\x00\xff\xff", "host.coff:read"),
    (rb"BC\xc0\xde|\xde\xc0\x17\x0b", "formats:refuse_bitcode"),
)
_TEXT = (
    (r"(?>(?:\s|//[^\n]*+|/\*.*?\*/)*)\.version \d", "device.ptx:read"),
    (r"(?>(?:\s|/\*.*?\*/)*)(?:GROUP|INPUT|OUTPUT_FORMAT)\s*\(", LINKER_SCRIPT),
    (r'(?>(?:\s|(?:```|//|#)[^\n]*+)*)\{\s*(?://[^\n]*+\s*)?"(?:schema"\s*:|rows"\s*:\s*\[)', SNAPSHOT),
    (r'\s*\{.*?"(?:traceEvents|deviceProperties)"\s*:\s*\[', TRACE),
    (rf"(?:[^\r\n]*+[\r\n])*?(?:{NSIGHT_HEADER}|==PROF== )", NSIGHT),
)


def encoding_of(head: bytes) -> str:
    return json.detect_encoding(head)


_compiled = cache(partial(re.compile, flags=re.DOTALL))


def recognise(head: bytes) -> str | None:
    """The reader for data that starts like this."""
    if (
        head.startswith(b"\x7fELF")
        or head.translate(None, b"\t\n\r" + bytes(range(32, 127)))
        or head.startswith((b"!<", b"__CLANG"))
    ):
        for pattern, reader in _BINARY:
            if _compiled(pattern).match(head):
                return reader
    text = head.decode(encoding_of(head), errors="replace")
    for text_pattern, reader in _TEXT:
        if re.match(text_pattern, text, re.DOTALL):
            return reader
    controls = len(re.findall(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]", text))
    return LOG if controls <= 2 + len(text) // 50 and text.count("\ufffd") <= 2 + len(text) // 3 else None


def read(reading: Reading) -> None:
    read_as(reading.part.reader or recognise(reading.span.head(HEAD_BYTES)), reading)


def read_as(reader: str | None, reading: Reading) -> None:
    if reader is None:
        raise InputError("not a library, object, archive or text log of a kind that Kernel Inspector reads")
    _imported(reader)(reading)


@cache
def _imported(reader: str) -> Callable[[Reading], None]:
    module, function = reader.split(":")
    found: Callable[[Reading], None] = getattr(import_module(f"{__package__}.{module}"), function)
    return found


def refuse_bitcode(reading: Reading) -> None:
    raise InputError("LLVM bitcode (-flto or -fgpu-rdc) holds no machine code yet: open the linked file")


def refuse_package(reading: Reading) -> None:
    advice = "packed in a format that Kernel Inspector does not read: unpack it, and open what it holds"
    if not reading.part.incidental:
        raise InputError(advice)
    reading.unseen(advice)


def read_object(reading: Reading) -> None:
    reader = recognise(reading.span.head(HEAD_BYTES))
    if (
        reader is None
        or reader == LINKER_SCRIPT
        or not reader.startswith(("host.", "device.", "formats:", "containers.ar"))
    ):
        raise InputError("not an object file")
    read_as(reader, reading)
