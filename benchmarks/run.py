"""Runs kinspect and its peers side by side and prints the ratios. docs/performance.md gives the method.

Usage: python benchmarks/run.py FOLDER... [--runs N] [--only TEXT]

The folders are searched for the libraries named below. cuobjdump, cubloaty, cuxray, c++filt, nm and grep must be on
PATH.
"""

import argparse
import compileall
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import measure

import inspector

LARGE = "libtorch_cuda.so", "libcusparse.so.12", "libnccl.so.2", "libcusolver.so.11"
UNTUNED = (
    "libcudf.so",
    "libonnxruntime_providers_cuda.so",
    "_C_stable_libtorch.abi3.so",
    "_vllm_fa2_C.abi3.so",
    "libnppif_static.a",
)
BUILT = Path(__file__).parent.parent / "tests" / "fixtures" / "built"
NOISE = (
    "2026-05-02T22:58:29.3176970Z [ 42%] Building CUDA object CMakeFiles/lib.dir/src/ops/unit_{0}.cu.o\n"
    "2026-05-02T22:58:29.3214370Z /usr/local/cuda/bin/nvcc -forward-unknown-to-host-compiler -DUSE_CUDA -I/src/include "
    "-isystem /src/third_party/eigen -O3 -std=c++17 -Xcompiler=-fPIC -MD -MT CMakeFiles/lib.dir/src/ops/unit_{0}.cu.o "
    "-x cu -c /src/ops/unit_{0}.cu -o CMakeFiles/lib.dir/src/ops/unit_{0}.cu.o\n"
    "2026-05-02T22:58:29.5799200Z /src/ops/unit_{0}.cu(12): warning #177-D: variable was declared but never used\n"
)


def write_log(path, units_between_reports):
    """200 MB of a CI build, with one file's `ptxas -v` output after so many quiet files."""
    report = (BUILT / "sm_90.log").read_text()
    with path.open("w") as file:
        number = 0
        while file.tell() < 200e6:
            file.write("".join(NOISE.format(number + unit) for unit in range(units_between_reports)))
            file.write(report.replace("4demo", f"8n{number:07}"))
            number += units_between_reports or 1
    return path


def write_link_failure(path, library, count):
    """Near misses of a library's own template symbols."""
    symbols = subprocess.run(["nm", "-j", "--defined-only", library], capture_output=True, text=True).stdout.split()
    typed = [match for symbol in symbols if (match := re.fullmatch(r"(_ZN\w+?I)[fdil]((?:E|L|[fdil]E)\w+)", symbol))]
    missed = dict.fromkeys(f"{match[1]}{code}{match[2]}" for code in "xyenowmtj" for match in typed)
    path.write_text("".join(f"a.o:(.text+0x1): undefined reference to `{name}'\n" for name in list(missed)[:count]))
    return path


def write_archive(path):
    """A static library of 2,000 small CUDA objects."""
    data = (BUILT / "device_user.o").read_bytes()
    with path.open("wb") as file:
        file.write(b"!<arch>\n")
        for number in range(2000):
            file.write(f"{f'u{number}.o/':48}{len(data):<10}`\n".encode() + data)
    return path


def write_folder(folder, fixture):
    """A build folder of 2,000 small files."""
    folder.mkdir()
    for number in range(2000):
        shutil.copyfile(BUILT / fixture, folder / f"{number}-{fixture}")
    return folder


def write_variants(folder, count):
    """Two logs in which one kernel's name has so many different sets of figures."""
    folder.mkdir()
    for side in (0, 1):
        entries = (
            "ptxas info    : Compiling entry function 'k' for 'sm_90'\nptxas info    : Function properties for k\n"
            f"    {8 * number + 4 * side} bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
            "ptxas info    : Used 32 registers\n"
            for number in range(count)
        )
        (folder / f"{side}.log").write_text("".join(entries))
    return folder


def write_copies(folder, library):
    folder.mkdir()
    for number in range(10):
        shutil.copyfile(library, folder / f"lib{number}.so")
    return folder


def comparisons(find, scratch):
    """Group, input, our command and the peer's. Inputs are made only when a group is wanted."""
    kernels, cuobjdump = "kinspect kernels --format csv {}", "cuobjdump -res-usage {} | c++filt"
    for group, names in (("kernels", LARGE), ("untuned", UNTUNED)):
        for name in names:
            yield group, name, find(name), kernels, cuobjdump
    one = "kinspect kernels --format csv --filter arch:sm_90 {}", "cuobjdump -res-usage -arch sm_90 {} | c++filt"
    for name in LARGE[:2]:
        yield "one architecture", name, find(name), *one
    yield "spills", "libtorch_cuda.so", find("libtorch_cuda.so"), "kinspect spills {}", "cuobjdump -res-usage {}"
    survey = "CUXRAY_NO_FETCH=1 cuxray survey --no-cache --threads 256 --arch sm_90 {}"
    yield "loops", "libcurand.so.10", find("libcurand.so.10"), "kinspect spills --filter arch:sm_90 {}", survey
    for command in ("arguments", "savings", "findings", "compat --gpu T4"):
        yield "questions", f"libtorch_cuda.so, {command}", find("libtorch_cuda.so"), f"kinspect {command} {{}}", kernels
    few = shlex.quote(str(write_variants(scratch / "few", 300)))
    many = partial(write_variants, scratch / "many", 3000)
    yield (
        "variants",
        "3,000 against 300",
        many,
        "kinspect diff {0}/0.log {0}/1.log",
        f"kinspect diff {few}/0.log {few}/1.log",
    )
    yield "archive", "2,000 objects", lambda: write_archive(scratch / "a.a"), kernels, cuobjdump
    each = "for f in {}/*; do cuobjdump -res-usage $f; done | c++filt"
    for name, fixture in (("objects", "device_user.o"), ("cubins", "sm_90.cubin")):
        yield "folder", f"2,000 {name}", partial(write_folder, scratch / name, fixture), kernels, each
    if sparse := find("libcusparse.so.12"):
        yield "tenfold", "10 copies of cuSPARSE", lambda: write_copies(scratch / "ten", sparse()), kernels, each
        yield "cores", "libcusparse.so.12", sparse, kernels, f"KINSPECT_JOBS=1 {kernels}"
    for name in LARGE:
        yield "sizes", name, find(name), "kinspect sizes {}", "cubloaty {}"
    yield "curand", "libcurand.so.10", find("libcurand.so.10"), "kinspect kernels {}", "cubloaty {}"
    yield "symbols", "libtorch_cpu.so", find("libtorch_cpu.so"), "kinspect symbols {}", "nm -C {}"
    yield "csv symbols", "libtorch_cpu.so", find("libtorch_cpu.so"), "kinspect symbols --format csv {}", "nm -C {}"
    grep = "grep -c -E 'undefined|spill' {}"
    yield "log", "200 MB, 4,000 kernels", lambda: write_log(scratch / "a.log", 1000), "kinspect kernels {}", grep
    yield "dense log", "200 MB, all ptxas", lambda: write_log(scratch / "a.log", 0), "kinspect kernels {}", grep
    yield "start", "small log", lambda: BUILT / "sm_90.log", "kinspect kernels {}", f"{sys.executable} -c pass"
    twice = "kinspect kernels --format csv {0}; kinspect kernels --format csv {0}"
    yield "diff", "libtorch_cuda.so", find("libtorch_cuda.so"), "kinspect diff {0} {0}", twice
    if cpu := find("libtorch_cpu.so"):
        failure = f"kinspect missing --format csv {{}} {shlex.quote(str(cpu()))}"
        for count in (300, 100_000):
            log = partial(write_link_failure, scratch / "a.log", cpu(), count)
            yield "missing", f"{count:,} symbols", log, failure, f"nm -C {shlex.quote(str(cpu()))}"
        log = partial(write_link_failure, scratch / "a.log", cpu(), 300)
        yield "fix", "300 symbols", log, failure.replace("--format csv", "--fix"), f"nm -C {shlex.quote(str(cpu()))}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="a regular expression for the groups to run")
    options = parser.parse_args()
    compileall.compile_dir(Path(inspector.__file__).parent, quiet=1)

    def find(name):
        paths = sorted(path for folder in options.folders for path in folder.rglob(name))
        return (lambda: paths[0]) if paths else None

    print("| work | input | ours | peer | speed-up | our memory | peer's | share |\n|---|---|--:|--:|--:|--:|--:|--:|")
    ratios = {}
    with tempfile.TemporaryDirectory() as scratch:
        for group, name, make, *templates in comparisons(find, Path(scratch)):
            if make and re.search(options.only, group):
                path = shlex.quote(str(make()))
                commands = [template.format(path) for template in templates]
                # This also fills the page cache. cuxray takes minutes, and is run only once.
                memory = [0 if "cuxray" in command else measure.peak_megabytes(command) for command in commands]
                ours, peer = measure.seconds(
                    commands, {"start": 10 * options.runs, "loops": 1}.get(group, options.runs)
                )
                ratios.setdefault(group, []).append(peer / ours)
                share = f"{memory[0] / memory[1]:.2f}" if memory[1] > 20 else "–"
                print(f"| {group} | {name} | {ours:.3g} s | {peer:.3g} s | {peer / ours:.2f} "
                      f"| {memory[0]:,.0f} MB | {memory[1]:,.0f} MB | {share} |", flush=True)  # fmt: skip
    for group, values in ratios.items():
        if len(values) > 1:
            print(f"\n{group}: {statistics.geometric_mean(values):.2f}x by geometric mean")


if __name__ == "__main__":
    main()
