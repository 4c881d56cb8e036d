import contextlib
import csv
import gzip
import io
import os
import re
import signal
import subprocess
import sys
import time
import types

import psutil
import pytest
from support import BUILT, KINSPECT, ROOT, needs, opened, picked, shell

import inspector
from inspector.core.export.text import as_text
from inspector.core.questions import question, registry
from inspector.processes import cpus
from inspector.processes.pool import Call, Pool

LIBRARY = BUILT / "libspills.so"
KERNEL = (
    "symbol name family kind arch registers stack_bytes total_stack_bytes spill_store_bytes spill_load_bytes "
    "shared_bytes code_bytes vgpr_spills sgpr_spills copies source"
)
PROMISED = {
    "summary": "source format",
    "kernels": KERNEL,
    "spills": KERNEL,
    "spills --lines": "file line",
    "symbols": "symbol name family defined source",
    "missing": "symbol name family cause detail referenced_by source",
    "missing --groups": "family count cause description",
    "sizes --by arch": "name bytes stored_bytes",
    "occupancy": "occupancy limited_by registers_fewer",
    "compat --gpu sm_89": "symbol name status",
    "diff": "symbol name arch change old_registers new_registers",
    "check --max-registers 9": "rule name arch value limit",
}


@pytest.mark.parametrize("command", PROMISED)
def test_every_format_of_every_command(kinspect, command):
    outputs = {
        name: kinspect(*command.split(), LIBRARY, BUILT / "lld.log", "--format", name)
        for name in ("json", "csv", "table", "markdown")
    }
    rows, cells = outputs["json"].rows, list(csv.DictReader(io.StringIO(outputs["csv"].out)))
    assert list(rows[0]) == list(cells[0]) and set(PROMISED[command].split()) <= rows[0].keys()
    for row, texts in zip(rows, cells, strict=True):
        assert all(
            texts[key] == ("" if value is None else str(value))
            for key, value in row.items()
            if type(value) not in (list, bool)
        )
    assert all(outcome.out and outcome.status == command.startswith("check") for outcome in outputs.values())


VIEWS = (
    "findings", "kernels --loops", "code", "arguments", "arguments --table", "missing --hints", "missing --fix",
    "sizes --by family,arch", "sizes --by duplicates", "savings", "compat", "compat --gpu T4", "diff --by arch", "diff --code",
)  # fmt: skip


@pytest.mark.parametrize("command", [*PROMISED, *VIEWS])
@pytest.mark.parametrize("file", ["sm_90.cubin", "gfx90a.log", "libgrid.so", "libspills.so"])
def test_a_single_file_of_any_kind_can_be_shown_to_people(kinspect, command, file):
    files = [BUILT / file] if not command.startswith("diff") else [BUILT / "version-first.fatbin", BUILT / file]
    for name in ("table", "markdown"):
        outcome = kinspect(*command.split(), *files, "--format", name)
        assert (outcome.out or outcome.err) and "internal error" not in outcome.err


def test_each_cut_says_how_it_is_made_and_what_it_costs(kinspect):
    for name in ("table", "markdown"):
        text = kinspect("savings", LIBRARY, "--format", name).out
        assert "Leave out -gencode" in text and "would have no kernel image" in text


def test_scripts_get_the_same_results(kinspect):
    assert list(inspector.open(LIBRARY).kernels()) == kinspect("kernels", LIBRARY, "--format", "json").rows
    with pytest.raises(inspector.InputError, match="nonesuch"):
        inspector.open(LIBRARY, "nonesuch")
    assert len(inspector.open(LIBRARY, "nonesuch", strict=False).problems) == 1


@pytest.mark.parametrize(
    ("query", "keep"),
    [
        ("BLEND double", lambda row: "blend<double" in row["name"]),
        ("blend<float, 4>", lambda row: "blend<float, 4>" in row["name"]),
        ("-blend kind:kernel", lambda row: "blend" not in row["name"] and row["kind"] == "kernel"),
        (r"/blend<\w+, \d\d>/", lambda row: "28" in row["name"] or "16" in row["name"]),
        (
            "spills>0 arch:sm_90",
            lambda row: (row["spill_store_bytes"] or row["callee_spill_bytes"]) and row["arch"] == "sm_90a",
        ),
        ("regs=unknown", lambda row: row["registers"] is None),
        ("shared >= 1k", lambda row: (row["shared_bytes"] or 0) >= 1024),
        ("_ZN4demo4tile", lambda row: "tile" in row["name"]),
    ],
)
def test_filter(kinspect, query, keep):
    expected = [row for row in opened(LIBRARY).kernels() if keep(row)]
    assert expected and kinspect("kernels", LIBRARY, "--filter", query, "--format", "json").rows == expected


def test_text_from_an_input_stays_text(kinspect, write, tmp_path):
    names = "=1+1", "@SUM(A1)", "+x", "-x", "größe<日本>", "a\u202eb\x9bc", "<img src=x>|y"
    log = write("=a.log", "".join(f"function 1 ({name}) has argc = 1\n" for name in names))
    kinspect("kernels", log, "--output", tmp_path / "out.csv")
    data = (tmp_path / "out.csv").read_bytes()
    rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))
    assert (
        data.startswith(b"\xef\xbb\xbf") and len(rows) == len(names) + 1 and "größe<日本>" in [row[0] for row in rows]
    )
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    assert all(line.isprintable() for line in kinspect("kernels", log).out.splitlines())
    assert "`<img src=x>\\|y`" in kinspect("kernels", log, "--format", "markdown").out


def test_tables_fit_the_terminal():
    table = opened(LIBRARY).kernels().only(("arch", "registers", "symbol", "name"))
    assert all(width - 5 < max(map(len, "".join(as_text(table, width)).splitlines())) <= width for width in (50, 80))


def test_bad_input_costs_only_itself(kinspect, write):
    outcome = kinspect("kernels", "--format", "json", write("junk.so", bytes(range(1, 256))), LIBRARY, "nonesuch")
    assert outcome.status == 2 and len(outcome.rows) == len(opened(LIBRARY).kernels())
    assert "junk.so: not a library" in outcome.err and "error: nonesuch: " in outcome.err


def test_a_failure_leaves_the_earlier_export_and_never_an_input(kinspect, write):
    earlier = write("out.csv", "earlier")
    assert kinspect("kernels", "nonesuch", "-o", earlier).status == 2
    assert kinspect("kernels", LIBRARY, "--filter", "/(/", "-o", earlier).status == 2
    assert "one of the inputs" in kinspect("kernels", earlier, "-o", earlier).err
    assert earlier.read_text() == "earlier"
    baseline = write("old.json", kinspect("kernels", LIBRARY, "--format", "json").out)
    assert "one of the inputs" in kinspect("diff", baseline, LIBRARY, "-o", baseline).err


@needs("sh")
def test_a_full_disk_leaves_the_earlier_export(write, tmp_path):
    earlier = write("out.csv", "earlier")
    command = ["sh", "-c", 'ulimit -f 1; exec "$@"', "sh", *KINSPECT, "kernels", LIBRARY, "-o", earlier]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "cannot write" in done.stderr and "Traceback" not in done.stderr
    assert earlier.read_text() == "earlier" and os.listdir(tmp_path) == ["out.csv"]


def test_usage(kinspect):
    assert kinspect("--version").out == f"kinspect {inspector.__version__}\n"
    assert "spills>0" in kinspect("kernels", "--help").out
    assert [kinspect(*arguments).status for arguments in ([], ["kernels"], ["nonesuch"])] == [2, 2, 2]


def test_no_graphics_library_is_loaded_and_a_log_needs_no_numpy():
    code = f"import sys; from inspector.cli.main import run; run(['missing', {str(BUILT / 'lld.log')!r}]); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "inspector.core.analysis.build" in modules and not {"PySide6", "numpy"} & set(modules)


@pytest.fixture
def large(write):
    return write("large.fatbin", (BUILT / "zstd.fatbin").read_bytes() * 1500)


def test_results_do_not_depend_on_the_number_of_workers(large, monkeypatch):
    many = list(opened(large).kernels())
    monkeypatch.setenv("KINSPECT_JOBS", "1")
    assert list(opened(large).kernels()) == many and set(picked(many, "copies")) == {(1500,)}


def test_a_containers_cpu_limit_is_respected(write, tmp_path):
    write("fs/job/cpu.max", "50000 100000\n")
    assert cpus.usable(str(tmp_path / "fs"), str(write("cgroup", "0::/job/step\n"))) == 1


def started_with_workers(path):
    process = psutil.Popen([*KINSPECT, "kernels", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while not (workers := process.children()):
        assert process.poll() is None
        time.sleep(0.002)
    return process, workers


@needs("sh")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, 9])
def test_no_worker_outlives_the_command(large, stop):
    process, workers = started_with_workers(large)
    process.send_signal(stop)
    assert process.communicate() == ("", "")
    _, alive = psutil.wait_procs(workers, 5)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


@needs("sh")
def test_a_killed_worker_is_reported(large):
    process, _ = started_with_workers(large)
    while process.poll() is None:
        for worker in process.children():
            with contextlib.suppress(psutil.Error):
                worker.kill()
        time.sleep(0.02)
    assert process.returncode == 2 and "ended unexpectedly (signal 9)" in process.communicate()[1]


@needs("sh")
def test_a_file_that_changes_while_it_is_read(large):
    process, _ = started_with_workers(large)
    os.truncate(large, 1000)
    out, err = process.communicate()
    assert process.returncode == 2 and "changed while it was being read" in err and not out


def test_a_closed_pipe_ends_quietly(write):
    log = write("a.log", "".join(f"function 1 (kernel_{number}) has argc = 1\n" for number in range(9000)))
    with subprocess.Popen([*KINSPECT, "kernels", log], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_examples_in_the_docs(kinspect, write, monkeypatch, capfd):
    root = ROOT
    monkeypatch.chdir(root)

    def example(page, language):
        return re.search(rf"```{language}\n(.*?)```", (root / "docs" / page).read_text("utf-8"), re.DOTALL)[1]

    exec(example("python.md", "python"), {})
    assert "wave::smooth<double, 16>" in capfd.readouterr().out
    assert "tile(float*)" in kinspect("kernels", write("a.json", example("ci.md", "json"))).out
    assert kinspect("check", LIBRARY, "--config", write("a.toml", example("ci.md", "toml"))).status == 1


@needs("sh")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_no_unpacked_file_outlives_the_command(write, large, tmp_path, monkeypatch, stop):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    process, _ = started_with_workers(write("a.gz", gzip.compress(large.read_bytes(), 1)))
    while not list(scratch.glob("*/*")):
        assert process.poll() is None
    process.send_signal(getattr(signal, stop))
    process.communicate()
    assert not list(scratch.iterdir())


@needs("sh")
@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", "<&- >&- 2>&-"])
def test_the_status_does_not_depend_on_standard_error(tmp_path, redirection):
    command = f"{' '.join(KINSPECT)} check {LIBRARY} --max-registers 255 {redirection}"
    assert shell(command, tmp_path, check=False).returncode == 0


def test_a_bug_in_a_reader_is_not_called_damage(kinspect, monkeypatch):
    monkeypatch.setattr("inspector.core.readers.device.cubin._sm", lambda arch: nonesuch)  # noqa: F821
    with pytest.raises(NameError):  # as the fuzzer needs it
        opened(LIBRARY, strict=False)
    monkeypatch.delenv("KINSPECT_DEBUG")
    outcome = kinspect("kernels", LIBRARY, BUILT / "sm_75.log")
    assert outcome.status == 2 and "bug in Kernel Inspector: NameError" in outcome.err and "damaged" not in outcome.err
    assert "sm_75" in outcome.out


def test_a_workers_exception_and_its_status_are_reported_as_they_are(monkeypatch):
    monkeypatch.delenv("KINSPECT_DEBUG")
    pool = Pool()
    raised, ended = pool.in_order([Call(None, int, ("x",)), Call(None, os._exit, (7,))])
    pool.close()
    assert raised.is_bug and "ValueError" in raised.cause and "status 7" in ended.cause


def test_the_architecture_pages_question_becomes_a_command(kinspect, monkeypatch):
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    module = types.ModuleType("barriers")
    vars(module).update(vars(question), Build=None)
    exec(re.search(r"```python\n(class Barriers.*?)```", page, re.DOTALL)[1], vars(module))
    monkeypatch.setitem(sys.modules, "inspector.core.questions.barriers", module)
    monkeypatch.setattr(registry, "COMMANDS", (*registry.COMMANDS, "barriers"))
    assert "demo::tile" in kinspect("barriers", LIBRARY, "--least", 1).out and registry.tabs()[-1].title == "Barriers"
    assert (
        "No kernel uses so many" in kinspect("barriers", LIBRARY).err and "--least N" in kinspect("barriers", "-h").out
    )


def test_sort_and_top(kinspect):
    rows = kinspect("kernels", LIBRARY, "--sort", "spills", "--top", "2", "--format", "json").rows
    assert [row["name"] for row in rows] == ["void demo::blend<double, 16>(double*, int)"] * 2
    sizes = [row["code_bytes"] for row in kinspect("kernels", LIBRARY, "--sort", "code:asc", "--format", "json").rows]
    assert sizes == sorted(sizes) and kinspect("kernels", LIBRARY, "--sort", "nonesuch").status == 2


def test_a_terminal_gets_the_conclusion_and_a_screenful(kinspect, monkeypatch):
    piped = kinspect("kernels", LIBRARY).out.splitlines()
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
    monkeypatch.setattr(os, "get_terminal_size", lambda *_: os.terminal_size((100, 14)))
    lines = kinspect("kernels", LIBRARY).out.splitlines()
    assert lines[0] == piped[0] == "10 functions for 2 architectures." and len(lines) < 14 < len(piped)
    assert "more rows" in lines[-1] and len(kinspect("kernels", LIBRARY, "--top", "0").out.splitlines()) == len(piped)
