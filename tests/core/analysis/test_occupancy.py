"""Occupancy, against the calculators of NVIDIA and of Clang."""

import json
import re
import shutil

import pytest
from support import BUILT, FIXTURES, needs, one, opened, picked, shell

from inspector.core.analysis.occupancy.table import Kernel, occupancy

BLANK = Kernel._make([None] * len(Kernel._fields))._replace(kind="kernel")


def test_it_equals_the_toolkits_calculator():
    lines = (BUILT / "occupancy.txt").read_text().splitlines()
    assert len(lines) > 2000
    for line in lines:
        arch, *figures = line.split()
        registers, shared, barriers, block, blocks = map(int, figures)
        kernel = BLANK._replace(arch=arch, registers=registers, shared_bytes=shared, barriers=barriers)
        result = occupancy(kernel, block)
        assert result.blocks_per_sm == blocks, line
        if fewer := result.registers_fewer:
            assert occupancy(kernel._replace(registers=registers - fewer), block).occupancy == result.next_occupancy
            assert occupancy(kernel._replace(registers=registers - fewer + 1), block).blocks_per_sm == blocks


def test_launch_bounds_and_dynamic_shared_memory():
    report = opened("sm_90.cubin")
    assert [one(report.occupancy(512), name)["block_size"] for name in ("tile", "plain")] == [128, 512]
    row = one(report.occupancy(256, dynamic_shared_bytes=100_000), "plain")
    assert (row["blocks_per_sm"], row["occupancy"], row["limited_by"]) == (2, 25, "shared memory")
    assert occupancy(BLANK._replace(arch="sm_90", registers=1 << 30, shared_bytes=0)).occupancy is None


def test_the_default_is_the_launch_bound_and_clusters_hold_fewer_blocks():
    table = opened("inside.fatbin").occupancy(filter="arch:sm_90")
    assert [one(table, name)["block_size"] for name in ("bounded", "roomy")] == [1024, 256]
    assert (one(table, "clustered")["occupancy"], one(table, "clustered")["limited_by"]) == (50, "clusters")
    assert one(table, "bounded")["registers_fewer"] is None  # It spills.


def test_a_required_block_size_overrides_the_one_asked_for():
    kernel = BLANK._replace(arch="sm_90", registers=32, shared_bytes=0, required_threads=384, max_threads=384)
    assert occupancy(kernel, 128)[:2] == (384, 5)


def test_tritons_cache(tmp_path, kinspect):
    shutil.copy(BUILT / "sm_90.cubin", tmp_path / "plain.cubin")
    shutil.copy(BUILT / "spills.ptx", tmp_path / "plain.ptx")
    (tmp_path / "plain.json").write_text(
        json.dumps({"name": "plain", "num_warps": 4, "num_stages": 3, "shared": 98304})
    )
    row = one(opened(tmp_path).occupancy(), "plain")
    assert [row[key] for key in ("warps", "stages", "block_size", "blocks_per_sm")] == [4, 3, 128, 2]
    assert kinspect("check", "--max-spill-bytes", "9999", tmp_path).status == 0


@needs("clang++-19", "ld.lld-19")
@pytest.mark.parametrize("arch", ["gfx803", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1102", "gfx1200"])  # fmt: skip
def test_amd_equals_clangs_remarks(arch, tmp_path):
    shell(
        f"clang++-19 -x hip -nogpulib -nogpuinc --cuda-device-only -O2 --offload-arch={arch} --no-gpu-bundle-output "
        f"-Rpass-analysis=kernel-resource-usage {FIXTURES}/src/occupancy.hip -o a.hsaco 2> a.log",
        tmp_path,
    )
    stated = re.findall(r"Function Name: (\S+).*?waves/SIMD\]: (\d+)", (tmp_path / "a.log").read_text(), re.DOTALL)
    report = opened(tmp_path / "a.hsaco", tmp_path / "a.log")
    assert picked(report.occupancy(), "symbol", "waves_per_simd") == sorted(((s, int(n)) for s, n in stated), key=repr)
    assert bool(one(report.kernels(), "matrix")["agprs"]) == (arch in ("gfx908", "gfx90a", "gfx942"))
