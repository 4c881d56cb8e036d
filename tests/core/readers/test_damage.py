"""Damaged and oversized input."""

import gzip
import struct

import fuzz
import pytest
import zstandard
from support import BUILT, RESOURCES, needs, opened, picked
from support.packing import zipped

from inspector.core.model import limits


def test_mutated_fixtures_cause_no_exception(tmp_path):
    damaged = [fuzz.survive(seed, tmp_path) for seed in range(1600)]
    assert any(damaged) and not all(damaged)


def test_a_truncated_library_gives_what_can_be_read(kinspect, write):
    data = (BUILT / "libspills.so").read_bytes()
    second_image = data.index(b"\x7fELF", data.index(b"\x7fELF", 1) + 1)
    outcome = kinspect("kernels", "--format", "json", write("cut.so", data[: second_image + 1000]))
    assert outcome.status == 2 and "cut.so: truncated" in outcome.err
    assert picked(outcome.rows, *RESOURCES) == picked(opened("libspills.so").kernels("arch:sm_80"), *RESOURCES)


def test_a_damaged_image_costs_only_itself(write):
    data = bytearray((BUILT / "zstd.fatbin").read_bytes())
    frame = data.index(b"\x28\xb5\x2f\xfd")
    data[frame : frame + 64] = bytes(64)
    report = opened(write("a.fatbin", data), strict=False)
    assert {row["arch"] for row in report.kernels()} == {"sm_90"} and "the sm_75 image" in report.problems[0]


@pytest.mark.parametrize(("stated", "cause"), [(1 << 40, "over the limit"), (4096, "damaged")])
def test_an_image_that_expands_without_end(write, stated, cause):
    payload = zstandard.compress(bytes(64 << 20))
    entry = struct.pack("<HHIQIIIIIIQQQ", 2, 0x101, 64, len(payload), len(payload), 0, 0, 90, 0, 0, 0x8000, 0, stated)
    data = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 64 + len(payload)) + entry + payload
    assert cause in opened(write("bomb.fatbin", data), strict=False).problems[0]


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.log": data})])
def test_an_archive_that_expands_past_the_limit(write, monkeypatch, pack):
    monkeypatch.setattr(limits, "IMAGE_BYTES", 1 << 20)
    assert "over the limit" in opened(write("bomb", pack(b"a\n" * (16 << 20))), strict=False).problems[0]


def test_nesting_past_the_limit(write):
    data = (BUILT / "sm_75.cubin").read_bytes()
    for _ in range(limits.NESTING):
        data = zipped({"inner": data})
    assert len(opened(write("deep.zip", data)).kernels())
    assert "nested more than" in opened(write("deeper.zip", zipped({"inner": data})), strict=False).problems[0]


@needs("sh")
@pytest.mark.parametrize(
    "name",
    [
        "_Z1f" + "P" * 30_000 + "i",
        "_Z1fI" + "1aI" * 7000 + "i" + "E" * 7001 + "vv",
        "_Z1f1aIiiE" + "".join(f"S_IS{c}_S{c}_E" for c in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
        "_Z1f" + "i" * 100_000,
    ],
    ids=["deep pointers", "deep templates", "doubling", "long"],
)
def test_a_hostile_name_costs_only_itself(write, name):
    report = opened(
        write("a.log", f"function 1 ({name}) has argc = 1\nfunction 2 (_Z4finev) has argc = 0\n"), strict=False
    )
    names = {row["symbol"]: row["name"] for row in report.kernels()}
    assert names["_Z4finev"] == "fine()" and len(names[name]) <= limits.DEMANGLED_LENGTH
    assert bool(report.problems) == (names[name] == name)


@pytest.mark.parametrize("filler", ["a", "a.o(", "'", "a in "])
def test_long_lines_that_nearly_match(write, filler):
    """A quadratic pattern would take minutes over these."""
    starts = (
        "undefined reference to `",
        "undefined symbol: ",
        "remark: ",
        '"x", referenced from:\n ',
        "undefined symbol: x\n>>> referenced by ",
    )
    long = filler * (100_000 // len(filler))
    log = "".join(f"{start}{long}\n{long} {start}x\n\n" for start in starts) + "\nfunction 1 (last) has argc = 1\n"
    report = opened(write("a.log", log), strict=False)
    assert picked(report.kernels(), "name") == [("last",)] and len(report.missing())


@needs("ar")
def test_a_thin_archive_cannot_pull_in_a_document(write):
    write("secret.txt", "a.o:(.text+0x1): undefined reference to `password'\n")
    report = opened(write("a.a", b"!<thin>\n" + b"secret.txt/".ljust(48) + b"50".ljust(10) + b"`\n"), strict=False)
    assert not len(report.missing()) and "not an object" in report.problems[0]
