"""The table of formats, and recognition by content."""

import json
import re
from importlib import import_module

from inspector.core.errors import InputError
from inspector.core.patterns import lazy
from inspector.core.readers.reading import Reading

HEAD_BYTES = 4096
LOG = "logs.log:read"
SNAPSHOT = "snapshot:read"

# The first pattern that matches names the reader. Readers are imported on use: most runs need few.
_BINARY = (
    (rb"\x7fELF.{14}\xbe\x00", "device.cubin:read"),
    (rb"\x7fELF.{14}\xe0\x00", "device.amdgpu:read"),
    (rb"\x7fELF", "host.elf:read"),
    (rb"\x50\xed\x55\xba", "containers.fatbin:read"),
    (rb"__CLANG_OFFLOAD_BUNDLE__[^a-z]|CCOB[\x01-\x09]\x00", "containers.bundle:read"),
    (rb"!<(?:arch|thin)>\n", "containers.ar:read"),
    (rb"PK(?:\x03\x04|\x05\x06)", "containers.packed:read_zip"),
    (rb"\x1f\x8b\x08", "containers.packed:read_gzip"),
    (rb".{257}ustar(?:\x0000|  \x00)", "containers.packed:read_tar"),
    (rb"MZ.{58}..\x00\x00", "host.pe:read"),
    (rb"[\xce\xcf]\xfa\xed\xfe", "host.macho:read"),
    (rb"\xca\xfe\xba[\xbe\xbf]\x00\x00\x00[\x01-\x1f]", "host.macho:read_universal"),  # Java classes count higher
    (rb"(?:\x64\x86|\x4c\x01|[\x64\x4e]\xaa|\x41\xa6).{14}\x00\x00|\x00\x00\xff\xff", "host.coff:read"),
    (rb"BC\xc0\xde|\xde\xc0\x17\x0b", "formats:refuse_bitcode"),
)
_TEXT = (
    (r"(?>(?:\s|//[^\n]*+|/\*.*?\*/)*)\.version \d", "device.ptx:read"),
    (r'(?>(?:\s|(?:```|//|#)[^\n]*+)*)\{\s*(?://[^\n]*+\s*)?"(?:schema"\s*:|rows"\s*:\s*\[)', SNAPSHOT),
)
_LOG_NAME = lazy(r"(?:\.(?:log|txt|out|err|stderr|stdout|output|ptx)(?:\.\d+)?|(?:^|[/\\])[^./\\]+)$", re.I)
# CMake's own probes fail to link on purpose.
_PROBE_NAME = lazy(r"CMake(?:Error|Output)\.log$|config\.log$|\.(?:dist|egg)-info[/\\]|CompilerId|CMakeDetermine")


def encoding_of(head: bytes) -> str:
    return json.detect_encoding(head)


def recognise(head: bytes) -> str | None:
    """The reader for data that starts like this."""
    if head.translate(None, b"\t\n\r" + bytes(range(32, 127))) or head.startswith((b"!<", b"__CLANG")):
        for pattern, reader in _BINARY:
            if re.match(pattern, head, re.DOTALL):
                return reader
    text = head.decode(encoding_of(head), errors="replace")
    for text_pattern, reader in _TEXT:
        if re.match(text_pattern, text, re.DOTALL):
            return reader
    controls = len(re.findall(r"[\x00-\x06\x0e-\x1a\x1c-\x1f]", text))
    return LOG if controls <= 2 + len(text) // 50 and text.count("\ufffd") <= 2 + len(text) // 3 else None


def is_of_interest(name: str, head: bytes) -> bool:
    """Whether to read a file that came with a folder or an archive. Source code quotes errors too."""
    reader = recognise(head)
    if reader is None or reader == SNAPSHOT or not head or _PROBE_NAME.search(name):
        return False
    if name.endswith(".bc"):  # bitcode that a package ships on purpose, and no object that we fail to read
        return False
    return reader != LOG or bool(_LOG_NAME.search(name))


def read(reading: Reading) -> None:
    reader = reading.part.reader or recognise(reading.span.head(HEAD_BYTES))
    if reader is None:
        if reading.part.incidental:
            return
        raise InputError("not a library, object, archive or text log of a kind that Kernel Inspector reads")
    module, function = reader.split(":")
    getattr(import_module(f"{__package__}.{module}"), function)(reading)


def refuse_bitcode(reading: Reading) -> None:
    raise InputError("LLVM bitcode (-flto or -fgpu-rdc) holds no machine code yet: open the linked file")


def read_object(reading: Reading) -> None:
    reader = recognise(reading.span.head(HEAD_BYTES))
    if reader is None or not reader.startswith(("host.", "device.", "formats:")):
        raise InputError("not an object file")
    reading.part = reading.part._replace(reader=reader)
    read(reading)
