"""Before a release: what changed, what really runs, and what can be cut."""

import json
import struct
import zipfile
import zlib

import pytest
from support import BUILT, FIXTURES, needs, one, opened, picked, shell

from inspector import InputError
from inspector.core.model.gpus import gpu_named, runs_on
from inspector.core.readers.containers import fatbin

FIRST = BUILT / "version-first.fatbin"


def version(name):
    return BUILT / f"version-{name}.fatbin"


@pytest.fixture
def wheel(tmp_path):
    def pack(name="a.whl", **members):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, path in members.items():
                archive.write(BUILT / path, f"package/{member}.so")
        return tmp_path / name

    return pack


@pytest.mark.parametrize(
    ("name", "changes", "status"),
    [
        ("lines", [], 0),
        ("factor", [("scale", "changed")] * 3, 1),
        ("table", [("weigh", "changed")], 1),
        ("renamed", [("multiply", "renamed")] * 3, 0),
        ("defaulted", [("scale", "renamed")] * 3, 0),
    ],
)
def test_code_is_compared_and_names_are_followed(name, changes, status, kinspect, tmp_path):
    kinspect("kernels", FIRST, "-o", tmp_path / "first.json")
    for old in (FIRST, tmp_path / "first.json"):
        table = opened(old).diff(opened(version(name)))
        assert picked(table, "family", "change") == changes
        assert all(row["name"].count("double") == (row["old_name"] or row["name"]).count("double") for row in table)
        assert kinspect("check", version(name), "--baseline", old, "--same-code").status == status


def test_same_code_is_not_said_of_a_log(kinspect):
    assert kinspect("check", BUILT / "sm_75.cubin", "--baseline", BUILT / "sm_75.log", "--same-code").status == 2


def test_a_renamed_function_keeps_its_allowance_of_spills(write, kinspect):
    log = (BUILT / "sm_75.log").read_text()
    renamed = write("new.log", log.replace("5blend", "5mixer"))
    assert set(opened("sm_75.log").diff(opened(renamed)).column("change")) == {"renamed"}
    assert kinspect("check", renamed, "--baseline", BUILT / "sm_75.log").status == 0


def test_the_summary_leads_and_a_lost_architecture_fails(kinspect):
    summary = kinspect("diff", version("more"), FIRST).out
    assert "Architectures lost: sm_80 and compute_80." in summary and "Size: " in summary
    assert "No function changed. Size:" in kinspect("diff", FIRST, version("lines")).err
    assert picked(opened(version("more")).diff(opened(FIRST), by="arch"), "arch", "removed") == [("sm_80", 4)]
    verdict = opened(FIRST).check(opened(version("more")))
    assert not verdict.passed and picked(verdict, "arch") == [("compute_80",), ("sm_80",)]
    assert opened(version("more")).check(opened(FIRST)).passed


def test_two_listings_side_by_side(kinspect):
    outcome = kinspect("diff", FIRST, version("factor"), "--code", "--filter", "float", "--format", "json")
    if "no disassembly" not in outcome.err:
        differing = [row for row in outcome.rows if row["differs"]]
        assert len(differing) == 2 and all(
            "2.5" in row["old_instruction"] and "3.5" in row["new_instruction"] for row in differing
        )


def test_the_binaries_of_a_wheel_stay_apart(wheel, kinspect):
    path = wheel(old="version-more.fatbin", new="version-first.fatbin")
    report = opened(path)
    assert len(report.kernels("member:new.so")) == 4 and len(report.kernels("member:old.so")) == 8
    assert set(picked(report.compat("A100"), "binary", "status")) == {
        ("package/new.so", "none"),
        ("package/old.so", "native"),
    }
    assert "1 of 2 binaries has no image at all" in kinspect("compat", path, "--gpu", "A100").out
    assert picked(report.compat(), "sm_75", "sm_80", "sm_120") == [("none", "native", "jit"), ("none", "none", "none")]
    sizes = {row["name"]: row["stored_bytes"] for row in report.sizes("binary")}
    assert (sizes["package/old.so"], sizes["package/new.so"]) == (version("more").stat().st_size, FIRST.stat().st_size)
    changed = report.diff(opened(wheel("b.whl", old="version-more.fatbin", new="version-factor.fatbin")), by="binary")
    assert picked(changed, "binary", "changed") == [("package/new.so", 3)]


def test_builds_for_different_releases_are_no_waste(wheel):
    assert not len(opened(wheel(cuda118="version-first.fatbin", cuda124="version-first.fatbin")).sizes("duplicates"))
    assert len(opened(wheel(one="version-first.fatbin", other="version-first.fatbin")).sizes("duplicates")) == 4


def test_a_body_that_was_compiled_out_is_a_stub(kinspect):
    report = opened("inside.fatbin")
    assert picked(report.compat("T4", "status:stub"), "name") == [("loud_before_hopper",), ("silent_before_hopper",)]
    assert set(report.compat("H100").column("status")) == {"native"}
    assert [report.check(gpu=gpus).status for gpus in (["H100"], ["H100", "T4"], ["A100"])] == [0, 1, 1]
    assert kinspect("check", BUILT / "sm_75.log", "--gpu", "H100").status == 2


def test_the_oldest_driver():
    report = opened(version("more"))
    assert picked(report.compat("B200"), "status", "min_driver", "driver_reason")[0] == ("jit", 580, "PTX 9.0")
    assert set(opened("sm_60.cubin").compat("P100").column("min_driver")) == {525}
    assert set(opened("sm_75.log").compat("T4").column("min_driver")) == {None}


@pytest.mark.parametrize(
    ("code", "gpu", "status"),
    [
        ("sm_80", "sm_87", None), ("sm_87", "sm_89", None), ("sm_87", "sm_87", "native"), ("compute_80", "sm_87", "jit"),
        ("sm_70", "sm_72", None), ("sm_72", "sm_75", None), ("sm_101a", "sm_110", "native"), ("sm_110", "sm_101", "native"),
        ("sm_100f", "sm_101", None), ("gfx11-generic", "gfx1151", "native"), ("gfx9-generic", "gfx90a", None),
        ("amdgcnspirv", "gfx942", "jit"), ("amdgcnspirv", "sm_90", None),
    ],
)  # fmt: skip
def test_the_documented_rules(code, gpu, status):
    assert runs_on(code, gpu) == status


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        ("NVIDIA GH200 480GB", "sm_90"), ("Tesla V100S-PCIE-32GB", "sm_70"), ("NVIDIA RTX 6000 Ada Generation", "sm_89"),
        ("Quadro RTX 6000", "sm_75"), ("NVIDIA RTX A6000", "sm_86"), ("NVIDIA RTX PRO 6000 Blackwell Server Edition", "sm_120"),
        ("GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-b200-a2)", "sm_80"), ("NVIDIA GeForce RTX 4090 D", "sm_89"),
        ("Orin (nvgpu)", "sm_87"), ("AMD Instinct MI300X", "gfx942"), ("Radeon RX 7900 XTX", "gfx1100"),
    ],
)  # fmt: skip
def test_names_as_the_vendors_tools_print_them(name, arch):
    assert gpu_named(name) == arch


def test_spirv_runs_on_any_amd_gpu(write):
    code = struct.pack("<5I2I3I8s", 0x07230203, 0x10100, 0, 9, 0, 0x20011, 6, 0x5000F, 6, 1, b"_Z1kv")
    target = b"hip-spirv64-amd-amdhsa--amdgcnspirv"
    bundle = (
        b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 56 + len(target), len(code), len(target)) + target + code
    )
    assert picked(opened(write("a.bundle", bundle)).compat("MI300X"), "name", "status") == [("k()", "jit")]


def test_dropping_architectures_is_priced_exactly_and_jointly():
    report, real = opened(version("more")), version("more").stat().st_size - FIRST.stat().st_size
    total = report.savings(pick=["drop-arch:sm_80", "drop-ptx"])[0]
    assert total["action"] == "total" and total["file_bytes"] == pytest.approx(real, rel=0.02)
    overlapping = report.savings(pick=["drop-arch:sm_80", "drop-argument"])
    assert overlapping[0]["file_bytes"] <= version("more").stat().st_size
    with pytest.raises(InputError, match="no cut"):
        report.savings(pick=["nonsense"])


def test_files_that_are_priced_together_cost_what_each_does_alone():
    """Their first images have the same offset, so only their files tell them apart."""
    paths = version("more"), BUILT / "lz4.fatbin", BUILT / "libspills.so"

    def saved(*opened_paths):
        (row,) = opened(*opened_paths).savings("float")
        return row["file_bytes"]

    assert saved(*paths) == pytest.approx(sum(map(saved, paths)), abs=3)


@needs("nvcc")
def test_dropping_a_type_is_priced_within_a_tenth_of_a_rebuild(tmp_path):
    source = (FIXTURES / "src" / "spills.cu").read_text()
    (tmp_path / "all.cu").write_text(source)
    (tmp_path / "less.cu").write_text("\n".join(line for line in source.splitlines() if "blend<double" not in line))
    shell("for f in all less; do nvcc -fatbin -arch=sm_90 $f.cu -o $f.fatbin; done", tmp_path)
    old, new = ((tmp_path / f"{name}.fatbin").read_bytes() for name in ("all", "less"))
    (row,) = opened(tmp_path / "all.fatbin").savings("double")
    assert row["file_bytes"] == pytest.approx(len(old) - len(new), rel=0.1)
    assert row["download_bytes"] == pytest.approx(len(zlib.compress(old)) - len(zlib.compress(new)), rel=0.1)


@pytest.mark.parametrize("by", ["family", "kernel", "arch,category", "family,arch", "arg1", "member", "binary"])
def test_each_grouping_adds_up_to_the_files(by):
    table = opened("libspills.so", "libgrid.so", "device_user.o", "grid.dll").sizes(by)
    assert sum(table.column("stored_bytes")) == sum(
        (BUILT / name).stat().st_size for name in ("libspills.so", "libgrid.so", "device_user.o", "grid.dll")
    )
    assert min(table.column("stored_bytes")) >= 0


@needs("nm")
def test_host_code_is_named_by_symbol():
    listing = shell(f"nm -DSC --defined-only {BUILT}/libgrid.so", BUILT).stdout
    _, size, _, name = next(line.split(maxsplit=3) for line in listing.splitlines() if " W " in line)
    assert int(size, 16) <= one(opened("libgrid.so").sizes("kernel"), name)["host_bytes"] < int(size, 16) + 200


def test_sarif_leads_to_the_line_that_spills(kinspect):
    outcome = kinspect(
        "check", BUILT / "sm_90.cubin", "--max-spill-bytes", "1000", "--max-size", "1k", "--format", "sarif"
    )
    size, spills = json.loads(outcome.out)["runs"][0]["results"]
    place = spills["locations"][0]["physicalLocation"]
    assert (size["ruleId"], outcome.status) == ("max-size", 1)
    assert place["artifactLocation"]["uri"].endswith("spills.cu") and place["region"] == {"startLine": 11}


def test_an_exception_that_matches_nothing_is_reported(write):
    config = write("a.toml", 'gpu = ["H100"]\nmax-size = "1MB"\n[[exception]]\nfamily = "gone"\nignore = true\n')
    verdict = opened(FIRST).check(config=config)
    assert verdict.passed and verdict.notes == ["The exception with family = 'gone' matches nothing."]


def test_tables_print_and_slice_as_rows():
    table = opened(FIRST).kernels()
    assert list(table[1:3]) == list(table)[1:3] and table[-1] == list(table)[-1]
    assert repr(table[:1]).splitlines()[1] == repr(table[0])


@pytest.mark.parametrize("gpu", ["sm_70", "T4", "A100", "H100", "B200"])
@pytest.mark.parametrize("name", ["version-more.fatbin", "zstd.fatbin", "libspills.so"])
def test_a_sample_of_the_images_gives_the_same_verdicts(name, gpu, kinspect, monkeypatch):
    monkeypatch.setattr(fatbin, "_SAMPLED_FROM", 0)
    assert kinspect("compat", BUILT / name, "--gpu", gpu, "--format", "json").rows == list(opened(name).compat(gpu))


@pytest.mark.parametrize("query", ["arch:sm_80", "-arch:sm_80", "member:new", "binary:old arch:90", "source:version"])
def test_what_a_filter_excludes_need_not_be_read(query, wheel, kinspect):
    inputs = (
        [version("more"), BUILT / "libspills.so"]
        if "source" in query
        else [wheel(old="libspills.so", new="device_library-sm_90.o")]
    )
    rows = kinspect("kernels", *inputs, "--filter", query, "--format", "json").rows
    assert rows == list(opened(*inputs).kernels(query)) and rows
