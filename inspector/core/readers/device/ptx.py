"""PTX. It names functions and launch bounds; registers and spills are decided only when it is assembled."""

import math
import re

import stringzilla

from inspector.core.errors import InputError
from inspector.core.functions import Function, Functions
from inspector.core.patterns import lazy
from inspector.core.readers.formats import encoding_of
from inspector.core.readers.reading import Reading

CATEGORY = "PTX"
_NOTE = "PTX has no registers or spills until it is assembled for a GPU"
_DEFINITION = lazy(
    rb"\.(entry|func)\s+(?:\.attribute\s*\([^{;]{0,200}?\)\s*\)\s*|\([^()]*+\)\s*)?([\w$%]++)"
    rb"\s*(?:\(([^()]*+)\))?((?>(?:[^{;]|(?<=\");){0,2000}))\{"
)
_THREADS = lazy(rb"\.(?:max|req)ntid\s+([\d, ]{1,30})")


def read(reading: Reading) -> None:
    reading.recognised("PTX")
    data = reading.span.whole().tobytes()
    text = data.decode(encoding_of(data), errors="replace").encode()
    target = re.search(rb"^\s*\.target\s+sm_(\w+)", text, re.MULTILINE)
    if not target:
        raise InputError("the PTX has no .target directive")
    _add_functions(reading, re.sub(rb"//[^\n]*", b"", text), f"compute_{target[1].decode()}", listed=True)
    reading.image(CATEGORY, f"compute_{target[1].decode()}", reading.span.size, reading.span.size)


def read_image(reading: Reading, text: memoryview, arch: str, stored: int, listed: bool) -> None:
    _add_functions(reading, text, arch, listed)
    reading.image(CATEGORY, arch, len(text), stored)


def _add_functions(reading: Reading, text: bytes | memoryview, arch: str, listed: bool) -> None:
    searchable = stringzilla.Str(text)
    matches = []
    for directive in (".entry", ".func")[: 1 + listed]:
        position = -1
        while (position := searchable.find(directive, position + 1)) >= 0:
            if match := _DEFINITION.match(text, position):
                matches.append(match)
    reading.findings.ptx_kernels += [(match[2].decode(), arch) for match in matches if match[1] == b"entry"]
    if matches and listed and reading.wanted.functions:
        reading.findings.functions.extend(Functions.of(_function(match, arch, reading.member) for match in matches))


def _function(match: re.Match[bytes], arch: str, member: str | None) -> Function:
    bounds = _THREADS.search(match[4])
    return Function(
        match[2].decode(),
        arch,
        "kernel" if match[1] == b"entry" else "device",
        max_threads=math.prod(map(int, re.findall(rb"\d+", bounds[1]))) if bounds else None,
        argument_count=(match[3] or b"").count(b".param"),
        note=_NOTE,
        member=member,
    )
