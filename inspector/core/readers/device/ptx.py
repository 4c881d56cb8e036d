"""PTX. It names functions and launch bounds; registers and spills are decided only when it is assembled."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import stringzilla
from xxhash import xxh3_64_hexdigest

from inspector.core.model import drivers
from inspector.core.model.errors import InputError
from inspector.core.model.figures import Function
from inspector.core.model.functions import Functions
from inspector.core.model.patterns import Lazy
from inspector.core.model.records import BareKernel, Code
from inspector.core.readers.device import triton
from inspector.core.readers.formats import encoding_of
from inspector.core.readers.reading import Reading

CATEGORY = "PTX"
_NOTE = "PTX has no registers or spills until it is assembled for a GPU"
_DEFINITION = Lazy(
    rb"\.(entry|func)\s+(?:\.attribute\s*\([^{;]{0,200}?\)\s*\)\s*|\([^()]*+\)\s*)?([\w$%]++)"
    rb"\s*(?:\(([^()]*+)\))?((?>(?:[^{;]|(?<=\");){0,2000}))\{"
)
_THREADS = Lazy(rb"\.(?:max|(req))ntid\s+([\d, ]{1,30})")
_LONGEST_STUB = 3000  # bytes
_EFFECT = Lazy(
    rb"\b(?:st\.(?!param|local)|ld\.(?!param)|(?:atom|red|bar|barrier|cp|tex|sust|membar|fence|nanosleep"
    rb"|griddepcontrol)\."
    rb"|bra\b|call\b(?![^;]*(?:vprintf|__assertfail)))"
)
_INCIDENTAL = Lazy(rb"\.loc\s[^\n]*|//[^\n]*|\$L__(?:tmp|func_\w+?)\d+:|(?<=\$L__BB)\d+|(?<=__local_depot)\d+")


class Text(NamedTuple):
    code: memoryview
    arch: str
    listed: bool  # whether its functions are rows
    reading: Reading  # of the file or member that holds it
    offset: int | None = None


def read(reading: Reading) -> None:
    reading.recognised("PTX")
    data = reading.span.whole().tobytes()
    text = data.decode(encoding_of(data), errors="replace").encode()
    target = re.search(rb"^\s*\.target\s+sm_(\w+)", text, re.MULTILINE)
    if not target:
        raise InputError("the PTX has no .target directive")
    code, arch = memoryview(re.sub(rb"//[^\n]*", b"", text)), f"compute_{target[1].decode()}"
    add_functions([Text(code, arch, not triton.is_assembled(reading), reading)])
    if version := re.search(rb"\.version (\d{1,2})\.(\d)", text):
        reading.requires(arch, *drivers.for_ptx(int(version[1]), int(version[2])))
    reading.image(CATEGORY, arch, reading.span.size, reading.span.size)


def add_functions(texts: list[Text]) -> None:
    for findings, own in groupby(texts, lambda text: text.reading.findings):
        findings.functions.extend(Functions.of(_functions(own)))


def _functions(texts: Iterable[Text]) -> list[Function]:
    """The rows. All else goes to each text's findings."""
    rows = []
    for code, arch, listed, reading, offset in texts:
        member = reading.member
        searchable, whole = stringzilla.Str(code), b""
        for directive in (".entry", ".func")[: 1 + listed]:
            position = -1
            while (position := searchable.find(directive, position + 1)) >= 0:
                match = _DEFINITION.match(code, position)
                body = None
                if match and match[1] == b"entry":
                    body = _body(code[match.end() : match.end() + _LONGEST_STUB].tobytes())
                    reading.findings.bare_kernels.append(BareKernel(match[2].decode(), arch, member, body, offset))
                if not (match and listed):
                    continue
                end = searchable.find("\n}", match.end())
                text = code[match.start() : end + 2 if end >= 0 else len(code)].tobytes()
                if reading.wanted.functions:
                    rows.append(
                        _function(match, arch, member)._replace(
                            code_hash=_hash(text, match[2]), body=body, image_offset=offset
                        )
                    )
                if reading.wanted.code and (match[2].decode(), arch) in (reading.wanted.only or ()):
                    whole = whole or code.tobytes().rstrip(b"\0")
                    place = match.start(), match.start() + len(text)
                    reading.findings.code.append(Code(match[2].decode(), arch, whole, 0, *place, offset=offset))
    return rows


def definitions(code: memoryview) -> Iterator[tuple[str, int, int]]:
    """Each function's name, and where its text begins and ends."""
    searchable = stringzilla.Str(code)
    for directive in (".entry", ".func"):
        position = -1
        while (position := searchable.find(directive, position + 1)) >= 0:
            if (match := _DEFINITION.match(code, position)) and (end := searchable.find("\n}", match.end())) >= 0:
                yield match[2].decode(), position, end + 2


def _body(start: bytes) -> str:
    """From the beginning of a kernel's text. `bodies.py` does the same for machine code."""
    text, end, _ = start.partition(b"\n}")
    if not end or _EFFECT.search(text):
        return "code"
    return "trap" if re.search(rb"\b(?:trap|call)\b", text) else "empty"


def _hash(text: bytes, name: bytes) -> str:
    """Without its name, its line information, and the numbers that its labels take from its place in the file."""
    return xxh3_64_hexdigest(b" ".join(_INCIDENTAL.sub(b"", text.replace(name, b"")).split()))


def _function(match: re.Match[bytes], arch: str, member: str | None) -> Function:
    bounds = _THREADS.search(match[4])
    threads = math.prod(map(int, re.findall(rb"\d+", bounds[2]))) if bounds else None
    return Function(
        match[2].decode(),
        arch,
        "kernel" if match[1] == b"entry" else "device",
        max_threads=threads,
        required_threads=threads if bounds and bounds[1] else None,
        argument_count=(match[3] or b"").count(b".param"),
        note=_NOTE,
        member=member,
    )
