"""Profiles beside a binary."""

import gzip
import json

import pytest
from support import BUILT, EXAMPLES, one, opened, picked

from inspector import InputError
from inspector.core.names.profiled import Matcher
from inspector.core.names.structure import family

SMALL = "void demo::blend<float, 28>(float*, int)"
NSIGHT = "void blend<float, (int)28>(T1 *, int)"


def trace(*names):
    details = {"device": 0, "block": [32, 2, 1], "shared memory": 100_000}
    events = [{"ph": "X", "cat": "kernel", "name": name, "dur": 1500.5, "args": details} for name in names]
    devices = [{"id": 0, "computeMajor": 9, "computeMinor": 0}]
    return json.dumps(
        {"deviceProperties": devices, "traceEvents": [{"ph": "X", "cat": "cpu_op", "name": "add"}, *events]}
    )


DETAILS = '==PROF== Connected\nthe program speaks\n"ID","Kernel Name","Block Size","CC","Metric Name","Metric Unit","Metric Value"\n' + "".join(
    f'"{n}","{NSIGHT}","(32, 2, 1)","9.0","{metric}"\n'
    for n in (0, 1)
    for metric in ('Duration","us","1,500.5', 'Static Shared Memory Per Block","byte/block","0', 'Dynamic Shared Memory Per Block","Kbyte/block","100')
)  # fmt: skip
PROFILES = {
    "trace": trace(SMALL, SMALL).encode(),
    "compressed trace": gzip.compress(trace(SMALL, SMALL).encode()),
    "details page": DETAILS.encode(),
    "details page from PowerShell": DETAILS.replace("\n", "\r\n").encode("utf-16"),
    "details page with carriage returns alone": DETAILS.replace("\n", "\r").encode(),
    "details page with semicolons and points": DETAILS.replace('","', '";"').encode(),
    "details page with added lines": (DETAILS.replace('\n"1"', '\n  \nstep 2\n,,,,,,\n"1"', 1) + "Total,,,,,,3001\n").encode(),
    "details page in German nanoseconds": DETAILS.replace('"us","1,500.5', '"ns","1.500.500').encode(),
    "raw page from a German Excel": (
        "\ufeffID;Kernel Name;Block Size;CC;gpu__time_duration.sum;launch__shared_mem_per_block_static;launch__shared_mem_per_block_dynamic\n"
        ";;;;ms;byte/block;byte/block\n" + "".join(f"{n};{NSIGHT};(64, 1, 1);9;1,5005;0;100.000\n" for n in (0, 1))
    ).encode(),
    "Nsight Systems": (
        "Processing [a.sqlite]...\nStart (ns),Duration (ns),GrdX,BlkX,BlkY,BlkZ,StcSMem (MB),DymSMem (MB),Device,Name\n"
        "1,5,,,,,,,NVIDIA H100 80GB HBM3 (0),[CUDA memcpy Host-to-Device]\n"
        + f'9,1500500,1,32,2,1,0.000,0.100,NVIDIA H100 80GB HBM3 (0),"{NSIGHT}"\n' * 2
    ).encode(),
}  # fmt: skip


@pytest.mark.parametrize("kind", PROFILES)
def test_each_kind_gives_the_same(kind, write):
    report = opened("libspills.so", write("profile", PROFILES[kind]))
    assert picked(report.kernels("launches>0"), "name", "arch", "launches", "gpu_time_us") == [
        (SMALL, "sm_90a", 2, 3001)
    ]
    assert report.spills()[0]["name"] == SMALL != opened("libspills.so").spills()[0]["name"]
    row = report.occupancy(filter="launches>0")[0]
    assert (row["block_size"], row["blocks_per_sm"], row["limited_by"]) == (64, 2, "shared memory")
    assert picked(report.kernels("tile"), "arch", "launches") == [("sm_80", None), ("sm_90a", 0)]


def test_what_fits_no_single_kernel_keeps_its_own_row(write, kinspect):
    profile = write("trace.json", trace("cublas_gemm", "blend", "plain"))
    report = opened("libspills.so", profile)
    rows = {row["name"]: row for row in report.kernels("launches>0")}
    assert "no open binary" in rows["cublas_gemm"]["note"] and "several" in rows["blend"]["note"]
    assert rows["plain"]["registers"] and {row["launches"] for row in report.kernels("demo::blend")} == {None}
    assert kinspect("check", BUILT / "libspills.so", profile, "--max-registers", "99").status == 0


def test_a_summary_does_not_tell_the_architecture(write):
    profile = write("sum.csv", f'Time (%),Total Time (ns),Instances,Name\n100.0,7000,3,"{NSIGHT}"\n')
    report = opened("libspills.so", profile)
    assert picked(report.kernels("launches>0"), "name", "arch", "launches") == [(SMALL, None, 3)]
    assert report.spills()[0]["name"] == SMALL
    assert one(opened("sm_90.cubin", profile).kernels("launches>0"), "blend")["arch"] == "sm_90"


def test_a_snapshot_keeps_the_times(write, kinspect, tmp_path):
    kinspect("kernels", BUILT / "libspills.so", write("t.json", trace(SMALL)), "-o", tmp_path / "saved.json")
    assert opened(tmp_path / "saved.json").spills()[0]["gpu_time_us"] == 1500.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (trace(), "no GPU kernels"),
        (trace(SMALL)[:-9], "truncated"),
        (DETAILS.replace("1,500.5", "1.500,5"), "separators"),
    ],
)
def test_bad_profiles(content, cause, write):
    with pytest.raises(InputError, match=cause):
        opened(write("profile", content))


def test_a_compilers_time_trace_in_a_folder_is_none_of_our_business(write, tmp_path):
    write("a.cpp.json", '{"traceEvents": [{"ph": "X", "name": "Source", "dur": 1}]}')
    write("a.log", (BUILT / "sm_90.log").read_text())
    assert len(opened(tmp_path).summary()) == 1


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("void b::<unnamed>::k<1, b::f(int)::[lambda(float) (instance 2)]>(T2)", [0]),
        (
            "void a::b::(anonymous namespace)::k<true, a::b::f(int)::{lambda(float)#1}>(a::b::f(int)::{lambda(float)#1})",
            [1],
        ),
        ("g(const float *)", [2]),
        ("g(long *)", []),
        ("g", [2, 3]),
    ],
)
def test_the_spellings_of_profilers(written, expected):
    lambdas = [f"a::b::f(int)::'lambda{number}'(float)" for number in ("0", "")]
    names = [
        *(f"void a::b::(anonymous namespace)::k<true, {f}>({f})" for f in lambdas),
        "n::g(float const*)",
        "n::g(int*)",
    ]
    by_symbol = {str(number): name for number, name in enumerate(names)}
    matcher = Matcher(by_symbol, by_symbol, {symbol: family(name) for symbol, name in by_symbol.items()})
    assert list(map(int, matcher.candidates(written))) == expected


def test_findings_beside_a_profile_with_kernels_of_other_libraries(kinspect, write):
    path = write("trace.json", trace("elsewhere"))
    findings = kinspect("findings", EXAMPLES / "stencil.fatbin", path, "--format", "json").rows
    assert (findings[0]["severity"], findings[0]["kind"]) == ("note", "spills") and "never ran" in findings[0]["title"]
    assert opened(path).summary()[0]["kernels"] == 1
