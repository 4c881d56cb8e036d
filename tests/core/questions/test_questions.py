"""Sizes, occupancy and GPU support."""

import pytest
from support import BUILT, one, opened, picked
from support.packing import zipped

from inspector import InputError
from inspector.core.model.gpus import gpu_named, runs_on

BINARIES = [path.name for path in sorted(BUILT.iterdir()) if path.suffix not in (".log", ".txt")]


@pytest.mark.parametrize("name", BINARIES)
def test_every_byte_is_counted_once(name):
    report = opened(name)
    tables = [report.sizes(by) for by in ("family", "kernel", "arch", "source", "member", "category")]
    assert {sum(table.columns["stored_bytes"]) for table in tables} == {(BUILT / name).stat().st_size}
    assert len({sum(table.columns["bytes"]) for table in tables}) == 1
    assert all(row["bytes"] >= 0 and row["stored_bytes"] >= 0 for table in tables for row in table)


def test_sizes_of_a_compressed_file_are_those_of_its_parts():
    report = opened("zstd.fatbin")
    by_arch = {row["name"]: row for row in report.sizes("arch")}
    for arch in ("sm_75", "sm_90"):
        assert 0 <= by_arch[arch]["bytes"] - (BUILT / f"{arch}.cubin").stat().st_size < 200  # its header
        assert by_arch[arch]["stored_bytes"] < by_arch[arch]["bytes"] / 2
    assert (by_arch["sm_90"]["images"], by_arch["sm_90"]["functions"]) == (1, 9)
    code = sum(row["code_bytes"] for row in report.kernels("kind:kernel"))
    assert one(report.sizes("category"), "machine code")["bytes"] == code
    assert one(report.sizes("category"), "PTX")["bytes"] > 0
    assert report.sizes("family", "blend")[0]["bytes"] == one(report.sizes("family"), "demo::blend")["bytes"]


def test_a_zip_has_the_sizes_of_its_content(write):
    packed = opened(write("a.zip", zipped({"lib.so": (BUILT / "libspills.so").read_bytes()})))
    assert picked(packed.sizes("arch", "blend"), "name", "bytes") == picked(
        opened("libspills.so").sizes("arch", "blend"), "name", "bytes"
    )


def test_duplicates_waste_all_copies_but_one(write):
    once = opened("zstd.fatbin")
    thrice = opened(write("a.fatbin", (BUILT / "zstd.fatbin").read_bytes() * 3))
    assert not len(once.sizes("duplicates"))
    row = one(thrice.sizes("duplicates"), "demo::tile")
    assert (row["copies"], row["bytes"]) == (3, 2 * one(once.sizes("kernel"), "demo::tile")["bytes"])


@pytest.mark.parametrize(
    ("code", "native", "neither"),
    [
        ("sm_80", "sm_80 sm_86 sm_89", "sm_75 sm_90"),
        ("sm_86", "sm_86 sm_89", "sm_80"),
        ("sm_90a", "sm_90", "sm_100"),
        ("sm_100a", "sm_100", "sm_103"),
        ("sm_100f", "sm_100 sm_103", "sm_110 sm_120"),
        ("compute_80", "sm_80 sm_90 sm_120", "sm_75 gfx90a"),
        ("compute_90a", "sm_90", "sm_100"),
        ("compute_120f", "sm_120 sm_121", "sm_100"),
        ("gfx90a:xnack-", "gfx90a gfx90a:xnack-", "gfx90a:xnack+ gfx908 sm_90"),
        ("gfx10-3-generic", "gfx1030 gfx1035", "gfx1100"),
    ],
)
def test_which_code_runs_where(code, native, neither):
    assert {runs_on(code, gpu) for gpu in native.split()} == {"jit" if "compute" in code else "native"}
    assert {runs_on(code, gpu) for gpu in neither.split()} == {None}


@pytest.mark.parametrize(
    ("name", "gpu", "status"),
    [
        ("zstd.fatbin", "H100", "native"),
        ("zstd.fatbin", "sm_89", "jit"),
        ("zstd.fatbin", "V100", "none"),
        ("libspills.so", "B200", "none"),
        ("amd.bundle", "MI250X", "native"),
        ("sm_75.log", "H100", None),
    ],
)
def test_each_kernel_has_one_status(name, gpu, status):
    report = opened(name)
    assert picked(report.compat(gpu), "symbol", "status") == sorted(
        {(row["symbol"], status) for row in report.kernels("kind:kernel")}, key=repr
    )


def test_gpus_by_name():
    names = "NVIDIA H100 80GB HBM3", "rtx 4090", "NVIDIA A100-SXM4-40GB", "Tesla T4", "8.6", "sm_120a", "A10G", "L40S"
    assert list(map(gpu_named, names)) == ["sm_90", "sm_89", "sm_80", "sm_75", "sm_86", "sm_120", "sm_86", "sm_89"]
    with pytest.raises(InputError, match="unknown GPU"):
        gpu_named("A1000")
