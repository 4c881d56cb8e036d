"""Does a spill matter, why is it there, and where?"""

import os
import shutil
from collections import Counter

import pytest
from support import BUILT, FIXTURES, needs, one, opened, picked, shell
from support.nvdisasm_loops import loops_by_nvdisasm

from inspector.core.analysis.code import disassemblers

with_nvdisasm = pytest.mark.skipif(not disassemblers.nvdisasm(), reason="NVIDIA has no nvdisasm for this platform")


def test_spills_in_loops_outrank_larger_ones_outside():
    table = opened("inside.fatbin").spills("arch:sm_90")
    assert {row["name"]: row["spill_loop_depth"] for row in table} == {
        "straight": 0,
        "looped": 1,
        "nested": 2,
        "bounded": 1,
    }
    assert table[len(table) - 1]["name"] == "straight"
    assert one(table, "straight")["spill_store_bytes"] > one(table, "looped")["spill_store_bytes"]


@with_nvdisasm
@pytest.mark.parametrize("name", ["inside.fatbin", "sm_75.cubin", "sm_100f.cubin", "sm_120a.cubin", "nvlink.cubin"])
def test_loops_equal_those_of_nvdisasms_graph(name, tmp_path, kinspect):
    assert kinspect("code", BUILT / name, "--extract", tmp_path).status == 0
    compared = 0
    for image in tmp_path.glob("*.cubin"):
        expected = loops_by_nvdisasm(image, disassemblers.nvdisasm()[0])
        for row in opened(image).spills("stores>0"):
            assert (row["loop_spill_bytes"], row["spill_loop_depth"]) in expected[row["symbol"]]
            compared += 1
    assert compared >= 3


def test_loops_that_cannot_be_followed_are_unknown():
    for name in ("sm_60.cubin", "sm_90.log"):
        assert {row["loop_spill_bytes"] for row in opened(name).spills()} == {None}


def test_arrays_and_saves_are_no_pressure_spills():
    lookup = one(opened("sm_90.cubin").kernels(loops=True), "lookup")
    assert lookup["local_array_bytes"] > 0 == lookup["spill_store_bytes"] == lookup["loop_spill_bytes"]
    callee = opened("nvlink.cubin").spills("churn")[0]
    assert 0 < callee["saved_register_bytes"] < callee["spill_store_bytes"] + callee["spill_load_bytes"]


@pytest.mark.parametrize("name", ["sm_90.cubin", "nvlink.cubin"])
def test_a_kernel_owns_its_callees_spills(name, kinspect):
    report = opened(name)
    kernel = one(report.spills(), "caller")
    callee = next(row for row in report.spills() if row["symbol"] in kernel["callees"])
    assert kernel["spill_store_bytes"] == 0 and callee["callers"] == [kernel["symbol"]]
    assert kernel["callee_spill_bytes"] == callee["spill_store_bytes"] + callee["spill_load_bytes"]
    assert len(report.kernels("caller spills>0 loop_spills>0")) == 1
    assert kinspect("check", BUILT / name, "--filter", "caller", "--max-spill-bytes", "0").status == 1


def test_the_reason_names_the_cap_and_its_price():
    table = opened("inside.fatbin").spills("arch:sm_90")
    assert picked(table, "name", "register_cap", "cap_reason")[:2] == [
        ("bounded", 64, "launch-bounds"),
        ("looped", 24, "maxnreg"),
    ]
    bounded = one(table, "bounded")
    assert "__launch_bounds__ of 1,024 threads" in bounded["reason"] and bounded["lifted_block_size"] < 1024
    assert "Up to 32 cost no occupancy" in one(table, "looped")["reason"]
    assert one(opened("sm_90.cubin").spills(), "double")["cap_reason"] == "maxrregcount"
    assert one(opened("inside.fatbin").kernels("arch:sm_90"), "roomy")["cap_reason"] == "hardware"


@pytest.mark.parametrize(
    ("name", "words", "status"),
    [
        ("inside.fatbin", "--filter straight --max-loop-spill-bytes 0", 0),
        ("inside.fatbin", "--filter nested --max-loop-spill-bytes 0", 1),
        ("sm_90.log", "--max-loop-spill-bytes 0", 2),
        ("sm_90.log", "--max-loop-spill-bytes 9999", 0),
        ("inside.fatbin", "--filter roomy --min-occupancy 100", 0),
        ("inside.fatbin", "--filter clustered --min-occupancy 51", 1),
        ("spills.ptx", "--min-occupancy 1", 2),
    ],
)
def test_the_gates(name, words, status, kinspect):
    assert kinspect("check", BUILT / name, *words.split()).status == status


@with_nvdisasm
def test_the_listing_agrees_with_the_figures():
    report = opened("inside.fatbin")
    row, listing = report.spills("nested arch:sm_90")[0], report.code("nested arch:sm_90")
    marked = Counter()
    for line in listing:
        assert bool(line["mark"]) == any(word in line["instruction"] for word in ("STL", "LDL"))
        marked[line["mark"]] += line["mark_bytes"] or 0
        marked["looped"] += (line["mark_bytes"] or 0) * bool(line["loop_depth"])
    assert (marked["spill"], marked["refill"]) == (row["spill_store_bytes"], row["spill_load_bytes"])
    assert (
        marked["looped"]
        == row["loop_spill_bytes"]
        == sum(line["loop_spill_bytes"] for line in report.spill_lines("nested arch:sm_90"))
    )
    assert 20 <= max(filter(None, listing.column("live_registers"))) <= 24
    assert [loop[:15] for line in listing for loop in line["loops"]] == ["loop of depth 1", "loop of depth 2"]


def test_without_a_disassembler_loops_and_spills_still_show(monkeypatch):
    monkeypatch.setattr(disassemblers, "nvdisasm", list)
    listing = opened("inside.fatbin").code("nested arch:sm_90")
    assert max(listing.column("loop_depth")) == 2 and "spill" in listing.column("mark")


def test_source_that_has_changed_is_said_to_have(tmp_path, kinspect):
    shutil.copy(BUILT / "inside.fatbin", tmp_path)
    source = tmp_path / "inside.cu"
    source.write_bytes((FIXTURES / "src" / "inside.cu").read_bytes())
    os.utime(source, (1, 1))
    result = kinspect("code", tmp_path / "inside.fatbin", "--filter", "looped")
    assert "held[(i + 7) % N]" in result.out and "has changed" not in result.err
    source.write_text("// A new line.\n" + source.read_text())
    assert "inside.cu has changed since the build" in kinspect("code", tmp_path / "inside.fatbin").err


def test_ptx_is_listed_as_it_is():
    listing = opened("spills.ptx").code("plain")
    assert listing[0]["instruction"].startswith(".entry plain(") and "ret;" in listing.column("instruction")


@needs("clang++-19", "ld.lld-19", "llvm-objdump-19")
@pytest.mark.parametrize("arch", ["gfx90a", "gfx942"])
def test_amd_spills_by_line_equal_the_compilers_comments(arch, tmp_path):
    hip = f"clang++-19 -x hip -nogpulib -nogpuinc --cuda-device-only -O2 -gline-tables-only --offload-arch={arch} {FIXTURES}/src/amd.hip"
    shell(f"{hip} --no-gpu-bundle-output -o a.hsaco && {hip} -S -o a.s", tmp_path)
    expected, line = Counter(), None
    for words in map(str.split, (tmp_path / "a.s").read_text().splitlines()):
        if words[:1] == [".loc"]:
            line = int(words[2]) or line
        elif words[-2:-1] == ["Folded"]:
            expected[line] += int(words[-3].partition("-")[0])
    found = Counter()
    for row in opened(tmp_path / "a.hsaco").spill_lines():
        found[row["line"]] += row["spill_store_bytes"] + row["spill_load_bytes"]
    assert found == expected and expected
