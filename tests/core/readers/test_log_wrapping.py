"""A log as it was really saved gives the same result as the clean one."""

import gzip
import random
import re
import subprocess
import textwrap

import pytest
from support import BUILT, KINSPECT, RESOURCES, opened, picked, ptxas_says
from support.packing import zipped


def each_line(pattern):
    return lambda text: "".join(pattern.format(line) + "\n" for line in text.splitlines())


def hard_wrapped(width):
    return lambda text: re.sub(rf"(.{{{width}}})(?=.)", "\\1\n", text)


WRAPPINGS = {
    "GitHub Actions": each_line("2026-05-02T22:58:29.3176970Z {}"),
    "gh run view": each_line("build (ubuntu)\tCompile\t2026-05-02T22:58:29.3176970Z {}"),
    "Jenkins": each_line("[2026-05-02T22:58:29.317Z] {}"),
    "MSBuild": each_line("  12>{} [C:\\src\\lib.vcxproj]"),
    "pip": each_line("      {}"),
    "Docker": each_line("#14 31.52 {}"),
    "Compose": each_line("builder-1  | {}"),
    "Bazel": lambda text: "INFO: From Compiling a.cu:\n" + each_line("(12:01:02) {}")(text),
    "Markdown": lambda text: "It fails:\n\n> ```\n" + each_line("> {}")(text) + "> ```\n",
    "colour": each_line("\x1b[1m\x1b[K{}\x1b[0m"),
    "ninja's progress": each_line("\r[3/9] Building CUDA object a.o\x1b[K\r{}"),
    "blank lines": each_line("{}\n|\n"),
    "80 columns": hard_wrapped(80),
    "120 columns": hard_wrapped(120),
    "PowerShell's wrapping": lambda text: "\n".join(textwrap.fill(line, 119) for line in text.splitlines()),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "no last line feed": str.rstrip,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "invalid byte": lambda text: b"caf\xe9\n" + text.encode() + b"\xff\n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip from CI": lambda text: zipped({"0_build.txt": text, "build/3_Compile.txt": text}),
    "after a huge line": lambda text: "x" * 5_000_000 + "\n" + text,
    "across a chunk's edge": lambda text: "noise 1234\n" * 95_310 + text,
}
LOGS = "libspills.log", "nvlink.log", "libspills.cuobjdump.txt", "gfx90a.log", "bfd.log", "lld.log", "lld-link.log"


def result(path):
    report = opened(path)
    return picked(report.kernels(), *RESOURCES, "vgpr_spills", "copies"), picked(
        report.missing(), "name", "referenced_by"
    )


@pytest.mark.parametrize("log", LOGS)
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_wrapping_changes_nothing(write, log, wrapping):
    expected = result(log)
    assert any(expected)
    assert result(write("saved", WRAPPINGS[wrapping]((BUILT / log).read_text()))) == expected


def test_standard_input():
    done = subprocess.run(
        [*KINSPECT, "missing", "--format", "csv", "-"], input=(BUILT / "lld.log").read_bytes(), capture_output=True
    )
    assert done.returncode == 0 and done.stdout.count(b"<stdin>") == 4


def test_a_name_cut_by_a_terminal_is_no_symbol_of_its_own(write):
    log = (BUILT / "gold.log").read_text() + "m.cpp:5: error: undefined reference to 'geo::Grid<long>::su...\n"
    assert len(opened(write("a.log", log)).missing()) == 2


def interleaved(logs, chance):
    queues = [log.splitlines(keepends=True)[::-1] for log in logs]
    lines = []
    while queues := [queue for queue in queues if queue]:
        queue = chance.choice(queues)
        lines += [queue.pop() for _ in range(min(chance.choice((1, 1, 2, 5, 12)), len(queue)))]
    return "".join(lines)


@pytest.mark.parametrize("seed", range(60))
def test_parallel_builds_never_give_one_kernel_the_figures_of_another(write, seed):
    archs = "sm_60", "sm_75", "sm_120a"
    logs = [(BUILT / f"{arch}.log").read_text() for arch in archs]
    if seed % 2:  # different kernels rather than one file for several architectures
        logs = [log.replace("4demo", f"4dem{n}").replace("plain", f"plain{n}") for n, log in enumerate(logs)]
    truth = {
        (symbol, arch): figures
        for arch, log in zip(archs, logs, strict=True)
        for symbol, figures in ptxas_says(log).items()
    }
    rows = opened(write("j.log", interleaved(logs, random.Random(seed)))).kernels()
    assert {row["symbol"] for row in rows} == {symbol for symbol, _ in truth}
    for row in rows:
        stated = [
            row[name] for name in ("stack_bytes", "spill_store_bytes", "spill_load_bytes", "registers", "shared_bytes")
        ]
        possible = [
            figures for key, figures in truth.items() if key[0] == row["symbol"] and row["arch"] in (key[1], None)
        ]
        assert any(all(a is None or a == b for a, b in zip(stated, figures, strict=True)) for figures in possible), row
        assert None not in stated[: 5 if row["kind"] == "kernel" else 3] or "at once" in row["note"]


def test_labelled_lanes_are_untangled(write):
    logs = [each_line(f"{n}>{{}}")((BUILT / f"{arch}.log").read_text()) for n, arch in ((1, "sm_75"), (2, "sm_90"))]
    rows = opened(write("j.log", interleaved(logs, random.Random(1)))).kernels()
    assert picked(rows, *RESOURCES) == picked(opened("sm_75.log", "sm_90.log").kernels(), *RESOURCES)
