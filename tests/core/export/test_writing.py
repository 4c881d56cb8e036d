"""No command loses a file."""

import os
import subprocess
import sys

import pytest
from support import BUILT, KINSPECT, needs, shell

LIBRARY = BUILT / "libspills.so"


@pytest.mark.parametrize("name", ["libspills.so", "grid.lib", "spills.ptx", "sm_90.log", "lld.log"])
def test_an_input_that_is_taken_for_the_output_stays(kinspect, write, name):
    content = (BUILT / name).read_bytes()
    outcome = kinspect("kernels", "--output", path := write(name, content), BUILT / "sm_75.log")
    assert outcome.status == 2 and "never replaced" in outcome.err and path.read_bytes() == content


@pytest.mark.parametrize("command", ["kernels", "missing", "symbols", "summary"])
def test_an_earlier_report_is_replaced(kinspect, tmp_path, command):
    for _ in range(2):
        assert kinspect(command, LIBRARY, BUILT / "lld.log", "--output", tmp_path / "report.log").status == 0


@pytest.mark.parametrize("name", ["libfoo.so", "libfoo.png"])
def test_a_screenshot_never_replaces_a_library(write, tmp_path, name):
    path = write(name, LIBRARY.read_bytes())
    command = [sys.executable, "-m", "inspector", "--screenshot", path, BUILT / "lld.log"]
    done = subprocess.run(command, env={**os.environ, "XDG_CONFIG_HOME": str(tmp_path)}, capture_output=True)
    assert done.returncode == 2 and path.read_bytes() == LIBRARY.read_bytes()


@needs("sh")
@pytest.mark.parametrize("redirection", ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/5 5>>", "/proc/self/fd/1 >>"])
def test_an_open_descriptor_is_appended_to(write, tmp_path, redirection):
    summary = write("summary.md", "earlier\n")
    shell(f"{' '.join(KINSPECT)} spills {LIBRARY} --output {redirection} summary.md", tmp_path)
    assert summary.read_text().startswith("earlier\n") and "demo::blend" in summary.read_text()


@pytest.mark.parametrize(
    "inputs",
    [
        {"cut.so": LIBRARY.read_bytes()[:-40_000]},
        {"a.so": LIBRARY.read_bytes(), "b.so": "<html>Not Found</html>"},
        {"a.so": LIBRARY.read_bytes(), "b.log": "nothing to be done\n"},
        {"host.so": (BUILT / "libgrid.so").read_bytes()},
        {"empty.log": ""},
    ],
    ids=lambda inputs: list(inputs)[-1],
)
def test_a_good_baseline_outlasts_a_bad_input(kinspect, write, tmp_path, inputs):
    baseline = tmp_path / "baseline.json"
    assert kinspect("kernels", LIBRARY, "-o", baseline).status == 0
    before = baseline.read_bytes()
    assert kinspect("kernels", *(write(*item) for item in inputs.items()), "-o", baseline).status == 2
    assert baseline.read_bytes() == before
    assert kinspect("kernels", BUILT / "sm_75.cubin", "-o", baseline).status == 0 and baseline.read_bytes() != before
