"""Snapshots, diff and check."""

import json
import shutil
import subprocess

import pytest
from support import BUILT, EXAMPLES, FIXTURES, KINSPECT, needs, one, opened, picked, shell
from support.packing import zipped

from inspector.core.model.figures import UNDETERMINED_STACK

OLD, NEW = EXAMPLES / "stencil-baseline.json", EXAMPLES / "stencil.fatbin"
OLD_PTXAS = BUILT / "sm_90-ptxas-12.4.cubin"


@pytest.mark.parametrize("names", ["libspills.so", "libspills.so libspills.log", "amd.bundle sm_75.log spills.ptx"])
def test_a_snapshot_opens_again_whole(kinspect, write, names):
    saved = kinspect("kernels", "--format", "json", *(BUILT / name for name in names.split())).out
    assert kinspect("kernels", "--format", "json", write("saved.json", saved)).out == saved
    assert kinspect("kernels", "--format", "json", write("windows.json", saved.encode("utf-16"))).out == saved


def test_a_snapshot_of_format_version_1_opens_whole():
    path = FIXTURES / "snapshot-v1.json"
    stored = json.loads(path.read_text())["rows"]
    assert [{key: row[key] for key in stored[0]} for row in opened(path).kernels()] == stored


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('```json\n{"schema": 1, "rows": []}\n```', "not valid JSON"),
        ('{"schema": 2, "rows": []}', "version 2"),
        ('{"schema": 1, "rows": [{"symbol": "f", "arch": null, "registers": "8"}]}', "`registers`"),
        ('{"schema": 1, "rows": [{"family": "f", "count": 1}]}', "not a kernel"),
        ('{"schema": 1, "rows": [\n<<<<<<< HEAD', "not valid JSON"),
    ],
)
def test_a_bad_snapshot_is_refused(kinspect, write, text, cause):
    outcome = kinspect("kernels", write("a.json", text))
    assert outcome.status == 2 and cause in outcome.err


def test_the_worst_regression_comes_first(kinspect):
    rows = kinspect("diff", "--format", "json", OLD, NEW).rows
    growth = [
        row["new_spill_store_bytes"]
        + row["new_spill_load_bytes"]
        - row["old_spill_store_bytes"]
        - row["old_spill_load_bytes"]
        for row in rows
    ]
    assert growth == sorted(growth, reverse=True) == [row["delta_spills"] for row in rows] and growth[0] > 0
    families = kinspect("diff", "--by", "family", "--format", "json", OLD, NEW).rows
    assert sum(row["delta_spills"] for row in families) == sum(growth)


def test_added_and_removed():
    changes = opened("sm_75.cubin").diff(opened("sm_90.cubin"))
    assert set(picked(changes, "arch", "change")) == {("sm_75", "removed"), ("sm_90", "added")}
    assert changes[0]["old_registers"] is None and changes[0]["delta_spills"] > 0


@pytest.mark.parametrize(
    "pair", ["libspills.log libspills.so", "sm_90-ptxas-12.4.cubin sm_90-ptxas-12.4.log", "gfx90a.log gfx90a.hsaco"]
)
def test_unknown_against_known_is_no_change(pair):
    first, second = map(opened, pair.split())
    assert list(first.diff(second)) == list(second.diff(first)) == []


@needs("nvcc")
@pytest.mark.parametrize("flags", ["", "-rdc=true"])
def test_a_rebuild_in_another_folder_is_no_change(tmp_path, write, flags):
    source = (FIXTURES / "src/spills.cu").read_text() + (
        "static __device__ __noinline__ int helper(int v) { return v * v; }\n"
        "template <class F> static __global__ void each(F f, int* p) { *p = f(helper(*p)); }\n"
        "void go(int* p) { each<<<1, 1>>>([] __device__(int v) { return v + 1; }, p); }\n"
    )
    for folder in ("here", "somewhere/else"):
        path = write(
            f"{folder}/a_file_with_a_name_that_is_long_enough_for_three_digits_in_the_length_of_its_unit.cu", source
        )
        shell(f"nvcc -c --extended-lambda {flags} {path} -o a.o", path.parent)
    first, second = (opened(tmp_path / folder / "a.o") for folder in ("here", "somewhere/else"))
    assert picked(first.kernels(), "symbol") != picked(second.kernels(), "symbol")
    assert list(first.diff(second)) == []


def test_missing_symbols_that_came_and_went(tmp_path):
    for folder, names in (("old", ["grid_user.o"]), ("new", ["grid_user.o", "libgrid.so"])):
        (tmp_path / folder).mkdir()
        for name in names:
            shutil.copy(BUILT / name, tmp_path / folder)
    old, new = opened(tmp_path / "old"), opened(tmp_path / "new")
    assert picked(old.diff(new), "name", "kind", "change") == [("geo::Grid<int>::sum(int) const", "missing", "removed")]
    assert one(new.diff(old), "Grid<int>")["change"] == "added"


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ([NEW, "--max-registers", 32], 0, "passed"),
        ([NEW, "--max-registers", 31], 1, "max-registers"),
        ([NEW, "--max-spill-bytes", 0], 1, "smooth<double, 16>"),
        ([NEW, "--max-spill-bytes", 0, "--filter", "transpose"], 0, "passed"),
        ([NEW, "--max-spill-bytes", 0, "--filter", "nonesuch"], 2, "no kernels"),
        ([BUILT / "sm_75.cubin", "--max-stack-bytes", 255], 1, "lookup"),
        ([NEW, "--baseline", OLD], 1, "baseline"),
        ([OLD, "--baseline", NEW], 0, "passed"),
        ([BUILT / "sm_75.cubin", "--baseline", NEW], 1, "churn"),
        ([OLD_PTXAS, "--max-spill-bytes", 0], 2, "before 12.6"),
        ([OLD_PTXAS, "--baseline", OLD_PTXAS], 2, "unknown"),
        ([BUILT / "sm_90.cubin", "--baseline", OLD_PTXAS], 2, "baseline does not state"),
        ([OLD_PTXAS, BUILT / "sm_90-ptxas-12.4.log", "--max-spill-bytes", 9999], 0, "passed"),
        ([BUILT / "gfx90a.hsaco", "--max-spill-bytes", 0], 1, "blend<72>"),
        ([BUILT / "libgrid.so", "--max-registers", 9], 2, "no kernels"),
        ([BUILT / "libgrid.so", "--no-missing"], 0, "passed"),
        ([BUILT / "lld.log", "--no-missing"], 1, "Grid<long>"),
        ([OLD, "--no-missing"], 2, "no symbol table"),
        ([NEW, "nonesuch", "--max-registers", 99], 2, "nonesuch"),
        ([NEW], 2, "nothing to check"),
    ],
)
def test_check(kinspect, arguments, status, said):
    outcome = kinspect("check", *arguments)
    assert outcome.status == status and said in outcome.out + outcome.err
    assert status == 0 or "passed" not in outcome.out + outcome.err


def test_limits_and_exceptions_in_a_file(kinspect, write):
    rules = 'max-spill-bytes = 0\n[[exception]]\nfamily = "wave::s*"\nmax-spill-bytes = 99999\n'
    outcome = kinspect("check", NEW, "--config", write("a.toml", rules), "--format", "json")
    assert outcome.status == 1 and set(picked(outcome.rows, "rule", "family", "limit")) == {
        ("max-spill-bytes", "wave::moments", 0)
    }
    rules += '[[exception]]\nfamily = "wave::moments"\nignore = true\n'
    assert kinspect("check", NEW, "--config", write("a.toml", rules.encode("utf-8-sig"))).status == 0
    outcome = kinspect("check", NEW, "--config", write("a.toml", "max-spills = 0"))
    assert outcome.status == 2 and "unknown key `max-spills`" in outcome.err


def test_markdown_is_a_short_report(kinspect):
    text = kinspect("diff", OLD, NEW, "--format", "markdown").out
    assert text.startswith("**") and "spill more" in text and "`void wave::smooth<double, 16>(" in text
    assert "Totals by family" in text and len(text.splitlines()) < 45


def test_packed_logs_keep_their_link_results(kinspect, write):
    good, bad = (
        write(f"{name}.zip", zipped({"a.log": (BUILT / name).read_bytes()})) for name in ("sm_75.log", "lld.log")
    )
    assert kinspect("check", "--no-missing", good).status == 0
    assert [row["kind"] for row in opened(good).diff(opened(bad))].count("missing") == 2


def test_a_side_in_which_nothing_is_recognised_is_not_compared(kinspect, write):
    outcome = kinspect("diff", OLD, write("new.log", "nothing to be done\n"))
    assert outcome.status == 2 and not outcome.out and "nothing to compare" in outcome.err


@pytest.mark.parametrize("command", ["diff - -", "check - --baseline -"])
def test_standard_input_cannot_be_both_sides(command):
    done = subprocess.run([*KINSPECT, *command.split()], input=OLD.read_bytes(), capture_output=True)
    assert done.returncode == 2 and not done.stdout and b"only once" in done.stderr


def test_a_sources_name_may_hold_the_separator(write):
    assert opened(write("a; b.log", (BUILT / "lld.log").read_bytes())).summary()[0]["missing"] == 2


def test_a_log_and_a_binary_that_differ_in_barriers_stay_apart(write):
    log = (BUILT / "sm_90.log").read_text()
    assert len(opened("sm_90.cubin", write("a.log", log)).kernels("tile")) == 1
    assert (
        len(opened("sm_90.cubin", write("a.log", log.replace("used 1 barriers", "used 3 barriers"))).kernels("tile"))
        == 2
    )


@pytest.mark.parametrize("target", ["", " (target: sm_90)"])
def test_a_stack_that_nvlink_cannot_determine_is_unknown(kinspect, write, target):
    warning = f"nvlink warning : Stack size for entry function 'k' cannot be statically determined{target}\n"
    log = (
        f"nvlink info    : Function properties for 'k':{target}\n"
        f"nvlink info    : used 26 registers, used 0 barriers, 0 stack, 0 bytes smem, 360 bytes cmem[0], 0 bytes lmem{target}\n"
    )
    assert kinspect("check", write("a.log", log), "--max-stack-bytes", 0).status == 0
    assert kinspect("check", write("a.log", warning + log), "--max-stack-bytes", 0).status == 2


def test_a_recursive_kernels_own_frame_does_not_pass_for_its_stack(kinspect, write):
    row = {"symbol": "k", "arch": "sm_90", "kind": "kernel", "stack_bytes": 8, "note": UNDETERMINED_STACK}
    snapshot = write("a.json", json.dumps({"schema": 1, "rows": [row]}))
    assert [kinspect("check", snapshot, "--max-stack-bytes", limit).status for limit in (4, 64)] == [1, 2]
