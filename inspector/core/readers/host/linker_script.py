"""A linker script that stands for a library, as libm.so and libc.so do."""

import os

from inspector.core.model.errors import InputError
from inspector.core.model.paths import is_network_path
from inspector.core.model.patterns import Lazy
from inspector.core.readers.reading import Reading

_COMMENT = Lazy(r"(?s)/\*.*?\*/")
_FILE = Lazy(r"[^\s(),]+\.(?:a|o|so(?:\.\d+)*)(?![^\s),])")
SIZE_LIMIT = 4096


def named_files(path: str, text: bytes) -> list[str]:
    names = _FILE.findall(_COMMENT.sub("", text.decode(errors="replace")))
    return [os.path.join(os.path.dirname(path), name) for name in names if not is_network_path(name)]


def read(reading: Reading) -> None:
    if not reading.own_path:
        raise InputError("a linker script can be followed only on disk")
    reading.recognised("linker script")
    for path in named_files(reading.own_path, reading.span.head(SIZE_LIMIT)):
        with reading.surviving(path):
            reading.child_file(path, os.path.basename(path), reader="formats:read_object")
