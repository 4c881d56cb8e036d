"""Figures read from device code, against what the vendors' tools printed for the same files."""

import re
import struct
from collections import Counter

import pytest
from support import BUILT, FIXTURES, RESOURCES, needs, one, opened, picked, ptxas_says, random_kernels, shell

from inspector.core.readers.device.spills import Code
from inspector.core.readers.elf_tables import Elf
from inspector.core.readers.span import Span


def assert_agrees_with_ptxas(rows, log):
    expected = ptxas_says(log)
    assert {row["symbol"] for row in rows} == expected.keys()
    for row in rows:
        stack, stores, loads, registers, shared = expected[row["symbol"]]
        assert (row["spill_store_bytes"], row["spill_load_bytes"]) == (stores, loads), row["name"]
        assert row["stack_bytes"] == stack or (row["kind"] == "device" and row["stack_bytes"] is None), row["name"]
        if row["kind"] == "kernel":
            assert (row["registers"], row["shared_bytes"]) == (registers, shared), row["name"]


@pytest.mark.parametrize("arch", ["sm_60", "sm_75", "sm_90", "sm_100f", "sm_120a"])
def test_spills_and_resources_equal_what_ptxas_printed(arch):
    rows = opened(f"{arch}.cubin").kernels()
    assert_agrees_with_ptxas(rows, (BUILT / f"{arch}.log").read_text())
    assert {row["arch"] for row in rows} == {arch}
    callee = one(rows, "churn")
    assert callee["kind"] == "device" and callee["spill_store_bytes"] > 0
    assert one(rows, "caller")["callee_spill_bytes"] == callee["spill_store_bytes"] + callee["spill_load_bytes"]
    assert one(rows, "tile")["max_threads"] == 128


@needs("nvcc")
@pytest.mark.parametrize("flags", ["-arch=sm_86", "-arch=sm_110", "-arch=sm_80 -G", "-arch=sm_90 -rdc=true"])
def test_the_installed_compiler_agrees(tmp_path, flags):
    log = shell(f"nvcc -cubin {flags} -maxrregcount 32 -Xptxas -v {FIXTURES}/src/spills.cu -o a.cubin", tmp_path).stderr
    expected = {symbol: figures[1:3] for symbol, figures in ptxas_says(log).items()}
    found = {
        row["symbol"]: (row["spill_store_bytes"], row["spill_load_bytes"])
        for row in opened(tmp_path / "a.cubin").kernels()
    }
    assert expected.items() <= found.items()


def test_registers_that_a_callee_preserves_count_as_spills():
    expected = ptxas_says((BUILT / "nvlink.log").read_text())["_ZN4demo5churnEPKfi"][:3]
    assert set(
        picked(opened("nvlink.cubin").kernels("churn"), "stack_bytes", "spill_store_bytes", "spill_load_bytes")
    ) == {expected}


@needs("nvcc")
@pytest.mark.parametrize(
    ("seed", "flags"), list(enumerate(["-arch=sm_75 -rdc=true", "-arch=sm_90", "-arch=sm_120 -G"] * 2))
)
def test_random_programs_agree_with_ptxas(tmp_path, write, seed, flags):
    write("a.cu", random_kernels.source(seed))
    expected = ptxas_says(shell(f"nvcc -cubin {flags} -maxrregcount 40 -Xptxas -v a.cu", tmp_path).stderr)
    found = {row["symbol"]: row for row in opened(tmp_path / "a.cubin").kernels()}
    for symbol, (_, stores, loads, _, _) in expected.items():
        assert (found[symbol]["spill_store_bytes"], found[symbol]["spill_load_bytes"]) == (stores, loads), symbol


@needs("nvcc")
def test_spills_to_shared_memory_are_not_counted(tmp_path, write):
    pragma = (
        r'__launch_bounds__(128, 16) blend(T* data, int rounds) { asm volatile(".pragma \"enable_smem_spilling\";");'
    )
    write("a.cu", (FIXTURES / "src/spills.cu").read_text().replace("blend(T* data, int rounds) {", pragma))
    log = shell("nvcc -cubin -arch=sm_90 -Xptxas -v a.cu", tmp_path).stderr
    rows = opened(tmp_path / "a.cubin").kernels()
    assert_agrees_with_ptxas(rows, log)
    assert one(rows, "blend<double, 16>")["shared_bytes"] > 0


def test_a_record_of_spills_that_has_wrapped_around_is_not_believed():
    code = Code(memoryview(struct.pack("<QQ", 0x7387, 0) * 8200), 90)
    assert code.may_have_lost_marks(0, 16 * 8200, 8) and not code.may_have_lost_marks(0, 16 * 8200, 9)


@pytest.mark.parametrize("name", ["sm_90-ptxas-12.4", "sm_35-ptxas-11.8"])
def test_old_code_has_unknown_spills_beside_its_stack(name):
    expected = ptxas_says((BUILT / f"{name}.log").read_text())
    for row in opened(f"{name}.cubin").kernels("kind:kernel"):
        stack, _, _, registers, shared = expected[row["symbol"]]
        assert (row["stack_bytes"], row["registers"], row["shared_bytes"]) == (stack, registers, shared)
        may_spill = stack or "caller" in row["name"]
        assert row["spill_store_bytes"] == (None if may_spill else 0)
        assert bool(row["note"]) == bool(may_spill)


def test_a_library_agrees_with_cuobjdump():
    listing = (BUILT / "libspills.cuobjdump.txt").read_text()
    expected = []
    for image in listing.split("arch = ")[1:]:
        arch = image.split()[0]
        for symbol, registers, stack, shared in re.findall(
            r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)", image
        ):
            reserved = 1024 if arch == "sm_90a" and int(shared) else 0
            expected.append((symbol, arch, int(registers), int(stack), int(shared) - reserved))
    rows = opened("libspills.so").kernels("kind:kernel")
    assert len(expected) == 18
    assert picked(rows, "symbol", "arch", "registers", "total_stack_bytes", "shared_bytes") == sorted(
        expected, key=repr
    )


@pytest.mark.parametrize("name", ["lz4.fatbin", "zstd.fatbin", "grid.dll"])
def test_containers_hold_the_same_rows_as_their_cubins(name):
    assert picked(opened(name).kernels(), *RESOURCES) == picked(
        opened("sm_75.cubin", "sm_90.cubin").kernels(), *RESOURCES
    )


def test_a_symbol_is_a_kernel_once_its_last_row_says_so(write):
    log = "Function _Z1fv:\nREG:8 STACK:0 SHARED:0\nFunction _Z1gv:\nREG:8 STACK:0 SHARED:0\n"
    log += "arch = sm_90\nFunction _Z1fv:\nREG:8 STACK:0 SHARED:0 CONSTANT[0]:528\n"
    assert picked(opened(write("a.log", log)).symbols(), "name", "kind") == [("f()", "kernel"), ("g()", "function")]


def test_equal_repeats_are_counted_and_unequal_ones_kept_apart(write):
    twice = opened(write("twice.fatbin", (BUILT / "zstd.fatbin").read_bytes() * 2)).kernels()
    assert {row["copies"] for row in twice} == {2} and len(twice) == len(opened("zstd.fatbin").kernels())
    assert len(opened("sm_90.cubin", "sm_90-ptxas-12.4.cubin").kernels('"blend<float, 28>"')) == 2


def test_shared_memory_whose_section_has_bytes_in_the_file(write):
    data = bytearray((BUILT / "sm_75.cubin").read_bytes())
    index = Elf(Span.over(bytes(data))).named(".nv.shared._ZN4demo4tileEPf")
    struct.pack_into("<I", data, struct.unpack_from("<Q", data, 0x28)[0] + index * 64 + 4, 1)  # SHT_PROGBITS
    assert one(opened(write("a.cubin", data)).kernels(), "tile")["shared_bytes"] == 1200


def test_ptx_states_no_resources():
    rows = opened("spills.ptx").kernels()
    assert picked(rows, "symbol") == picked(opened("sm_75.cubin").kernels(), "symbol")
    assert set(picked(rows, "arch", "registers", "spill_store_bytes")) == {("compute_75", None, None)}
    assert (one(rows, "tile")["max_threads"], one(rows, "caller")["argument_count"]) == (128, 2)


def test_spill_lines_equal_nvdisasm():
    expected, function, place = Counter(), None, None
    for line in (BUILT / "sm_90.nvdisasm.txt").read_text().splitlines():
        if match := re.match(r"(?:\.text\.|\$.*\$)(\S+):$", line):
            function = match[1]
        elif match := re.search(r'File "(.+?)", line (\d+)', line):
            place = match[1], int(match[2])
        elif "lookup" not in function and (match := re.search(r"\b(STL|LDL)\S*?(?:\.(64|128))? ", line)):
            expected[function, *place, match[1]] += int(match[2] or 32) // 8
    report, found = opened("sm_90.cubin"), Counter()
    for row in report.spill_lines():
        for kind, column in (("STL", "spill_store_bytes"), ("LDL", "spill_load_bytes")):
            found[row["symbol"], row["file"], row["line"], kind] += row[column]
    assert +found == expected and len(expected) > 10
    for row in report.spills():
        assert row["spill_load_bytes"] == sum(
            n for key, n in found.items() if key[0] == row["symbol"] and key[3] == "LDL"
        )


def test_spills_without_line_information_still_add_up(kinspect):
    outcome = kinspect("spills", "--lines", "--format", "json", BUILT / "sm_75.cubin")
    columns = "symbol", "spill_store_bytes", "spill_load_bytes"
    assert picked(outcome.rows, *columns) == picked(opened("sm_75.cubin").spills("stores>0"), *columns)
    assert {row["file"] for row in outcome.rows} == {None} and "-lineinfo" in outcome.err


@pytest.mark.parametrize("name", ["gfx90a.hsaco", "amd.bundle", "amd-compressed.bundle"])
def test_amd_code_agrees_with_clangs_remarks(name):
    remarks = (BUILT / "gfx90a.log").read_text()
    labels = "Function Name", " VGPRs", "VGPRs Spill", "SGPRs Spill", r"LDS Size \S+", r"ScratchSize \S+"
    expected = list(zip(*(re.findall(rf"{label}: (\w+)", remarks) for label in labels), strict=True))
    rows = opened(name).kernels("arch:gfx90a")
    found = picked(rows, "symbol", "registers", "vgpr_spills", "sgpr_spills", "shared_bytes", "stack_bytes")
    assert [tuple(map(str, row)) for row in found] == sorted(expected)
    assert one(rows, "blend<72>")["vgpr_spills"] > 0 and one(rows, "blend<72>")["spill_store_bytes"] is None
    assert {row["arch"] for row in opened(name).kernels()} == {"gfx90a", "gfx90a" if "hsaco" in name else "gfx1030"}
