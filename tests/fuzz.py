"""Feeds mutated fixtures to every reader and analysis. For a long run: python tests/fuzz.py COUNT [FIRST_SEED]"""

import gzip
import io
import lzma
import os
import random
import re
import struct
import sys
import tarfile
import tempfile
import time
from functools import cache
from pathlib import Path

from support import BUILT, FIXTURES
from support.log_forms import FORMS
from support.packing import zipped

import inspector
from inspector.core.export import formats, text
from inspector.core.model.errors import describe
from inspector.core.questions.check import Check

os.environ["KINSPECT_DEBUG"] = "1"  # so that a bug in a reader is raised, and not reported

EDGES = b"\0" * 8, b"\xff" * 8, b"\xff\xff\xff\x7f", b"\x00\x00\x00\x80", b"\x01\0\0\0"
WORDS = b"<", b">", b"(", b")", b"'", b'"', b"\n", b"::", b"9" * 30, b"operator", b"_Z", b"\x1b[", b", ", b"-", b"?"


@cache
def seeds():
    found = [
        path.read_bytes()
        for path in sorted(BUILT.iterdir())
        if path.stat().st_size < 100_000 and path.name != "occupancy.txt"
    ]
    small, log = (BUILT / "device_user.o").read_bytes(), "\n".join(FORMS.values()).encode()
    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("a.o")
        member.size = len(small)
        archive.addfile(member, io.BytesIO(small))
    return [
        *found,
        tar.getvalue(),
        lzma.compress(log),
        log,
        gzip.compress(log, mtime=0),
        zipped({"a.o": small, "b.log": log}),
        (FIXTURES / "snapshot-v1.json").read_bytes(),
    ]


def place_in_a_section(data, chance):
    """An offset in the header or near the start of one section of one ELF image, or None."""
    image = chance.choice([match.start() for match in re.finditer(b"\x7fELF\x02", data)] or [None])
    if image is None:
        return None
    table, count = struct.unpack_from("<Q12xH", data, image + 0x28)
    header = image + table + 64 * chance.randrange(count or 1)
    if header + 64 > len(data):
        return None
    offset, size = struct.unpack_from("<QQ", data, header + 24)
    return chance.choice((header + chance.randrange(64), image + offset + chance.randrange(min(size, 512) or 1)))


def mutated(seed):
    chance = random.Random(seed)
    original = seeds()[seed % len(seeds())]
    data = bytearray(original)
    is_text = b"\0" not in data
    for _ in range(chance.choice((1, 1, 2, 4, 16))):
        # Headers and tables lie at the ends.
        reach = chance.choice((128, 2048, len(data)))
        at = chance.choice((1, -1)) * chance.randrange(reach) % len(data)
        if chance.randrange(2):
            at = (place_in_a_section(original, chance) or at) % len(data)
        kind = chance.randrange(20)
        if kind == 0:
            del data[at + 1 :]
        elif kind < 8:
            data[at] = chance.randrange(256)
        elif is_text:
            other = chance.randrange(len(data))
            data[at : at + chance.choice((0, 1, 30))] = chance.choice(
                (*WORDS, data[other : other + 80])
            ) * chance.choice((1, 1, 60))
        else:
            edge = chance.choice(EDGES)[: chance.choice((1, 2, 4, 8))]
            data[at & ~3 : (at & ~3) + len(edge)] = edge
    return bytes(data)


def survive(seed, folder):
    """Returns whether the input was reported as damaged. Any exception is a fault."""
    path = Path(folder) / "input"
    path.write_bytes(mutated(seed))
    report = inspector.open(path, strict=False)
    if seed // len(seeds()) % 8:  # the analyses follow dependencies, which takes far longer than reading
        "".join(formats.as_csv(report.kernels()))
        return bool(report.problems)
    tables = report.summary(), report.kernels(), report.spill_lines(), report.symbols(), report.missing_groups()
    for table in (
        *tables,
        report.sizes(),
        report.occupancy(),
        report.compat("H100"),
        report.hints(),
    ):
        for render in (formats.as_csv, formats.as_json, text.as_text):
            "".join(render(table))
    report.fix()
    if not all(source.is_unrecognised for source in report.sources):
        report.diff(report)
    Check(max_spill_bytes=0, no_missing=True).ask(report.against(report))
    return bool(report.problems)


if __name__ == "__main__":
    count, first = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    faults = damaged = slowest = 0
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(first, first + count):
            start = time.perf_counter()
            try:
                damaged += survive(number, scratch)
            except Exception as error:
                faults += 1
                print(f"seed {number}: {describe(error)}", flush=True)
            if (seconds := time.perf_counter() - start) > 2:
                print(f"seed {number}: {seconds:.1f} s", flush=True)
            slowest = max(slowest, seconds)
    print(f"{count:,} inputs, {damaged:,} reported as damaged, {faults} faults, slowest {slowest:.2f} s")
    sys.exit(bool(faults))
