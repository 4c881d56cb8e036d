"""Static archives: GNU, thin, BSD and Microsoft's."""

import os
import re

from inspector.core.model.errors import InputError
from inspector.core.model.paths import is_network_path
from inspector.core.readers import formats, selection
from inspector.core.readers.reading import Reading

_INDEXES = ("/", "/SYM64/", "/<ECSYMBOLS>/", "/<XFGHASHMAP>/")
_LONG_NAME = re.compile(r"/(\d+)")
_NAME_END = re.compile(rb"/\n|\0|\n|$")


def read(reading: Reading) -> None:
    span = reading.span
    thin = span.head(7) == b"!<thin>"
    reading.recognised("thin archive" if thin else "archive")
    offset, long_names = 8, b""
    while offset < span.size:
        raw_name, raw_size, end = span.unpack("16s32x10s2s", offset, "an archive member's header")
        if end != b"`\n" or not raw_size.strip().isdigit():
            raise InputError(f"damaged: no archive member header at byte {offset:,}")
        name, start, size = raw_name.decode(errors="replace").rstrip(), offset + 60, int(raw_size)
        stored = not thin or name == "//" or name in _INDEXES
        offset = start + size + size % 2 if stored else start
        if name == "//":
            long_names = span.read(start, size, "the archive's name table")
            continue
        if name.startswith("#1/"):  # BSD: the name leads the data
            if not name[3:].isdecimal():
                raise InputError(f"damaged: the archive member at byte {start:,} has no name")
            length = int(name[3:])
            name = span.read(start, length, "a member's name").rstrip(b"\0").decode(errors="replace")
            start, size = start + length, size - length
        elif match := _LONG_NAME.match(name):
            stop = _NAME_END.search(long_names, int(match[1]))
            name = long_names[int(match[1]) : stop.start() if stop else 0].decode(errors="replace")
        if name in _INDEXES or name.startswith("__.SYMDEF"):
            continue
        name = name.removesuffix("/")
        reading.findings.members.append(name)
        if thin:
            _read_thin_member(reading, name)
        else:
            member = span.part(start, size, f"member {name}")
            reading.child(member, name, reader="containers.ar:read_member", incidental=True)


def read_member(reading: Reading) -> None:
    """Archives may hold metadata beside their objects, as those of Rust and Go do."""
    head = reading.span.head(formats.HEAD_BYTES)
    if head.startswith(b"\x7fELF") or selection.is_of_interest(reading.member or "", head):
        formats.read_as(formats.recognise(head), reading)


def _read_thin_member(reading: Reading, name: str) -> None:
    # Only an archive on disk may name other files, and only objects: it must not pull in a user's documents.
    path = os.path.join(os.path.dirname(reading.own_path or ""), name)
    if reading.own_path and not is_network_path(name) and os.path.isfile(path):
        reading.child_file(path, name, reader="formats:read_object")
    else:
        reading.problem(f"the thin archive's member {name} is not beside it")
