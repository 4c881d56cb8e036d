"""Failures other than an undefined symbol, and symbols whose log already shows the cause."""

import pytest
from support import BUILT, FIXTURES, RESOURCES, needs, one, opened, picked, shell

ABSENT = "library-not-found"
TORCH = "_ZN3c105ErrorC2ENS_14SourceLocationESs"


@pytest.mark.parametrize(
    ("log", "name", "cause", "says"),
    [
        ("/usr/bin/ld: cannot find -lwave: No such file or directory", "-lwave", ABSENT, "-L"),
        ("ld.lld: error: unable to find library -lwave", "-lwave", ABSENT, ""),
        ("ld: library 'wave' not found", "-lwave", ABSENT, ""),
        ("mold: fatal: library not found: wave", "-lwave", ABSENT, ""),
        ("LINK : fatal error LNK1104: cannot open file 'wave.lib'", "wave.lib", ABSENT, ""),
        ("ImportError: libwave.so.2: cannot open shared object file: No such file or directory", "libwave.so.2", ABSENT, "LD_LIBRARY_PATH"),
        ("\tlibwave.so.2 => not found", "libwave.so.2", ABSENT, ""),
        ("Error loading shared library libwave.so: No such file or directory (needed by /opt/app)", "libwave.so", ABSENT, "/opt/app"),
        ("dyld[7]: Library not loaded: @rpath/libwave.dylib\n  Referenced from: <0A-1B> /opt/app", "@rpath/libwave.dylib", ABSENT, "/opt/app"),
        ('OSError: [WinError 126] Error loading "C:\\a\\wave.dll" or one of its dependencies.', "C:\\a\\wave.dll", ABSENT, ""),
        ("ImportError: DLL load failed while importing _wave: The specified procedure could not be found.", "a DLL that _wave needs", "version-mismatch", ""),
        ("./app: /lib/libc.so.6: version `GLIBC_2.38' not found (required by ./app)", "GLIBC_2.38", "version-mismatch", "as old as"),
        ("/usr/bin/ld: lib/libwave.so: error adding symbols: file in wrong format", "lib/libwave.so", "wrong-architecture", ""),
        ("wave.lib : warning LNK4272: library machine type 'x86' conflicts with target machine type 'x64'", "wave.lib", "wrong-architecture", ""),
        (f"ImportError: /env/ops.so: undefined symbol: {TORCH}", "c10::Error::Error", "version-mismatch", "PyTorch"),
        (f"a.o:(.text+0x1): undefined reference to `{TORCH}'", "c10::Error::Error", "not-linked", "-lc10"),
        ("ImportError: /env/a.so: undefined symbol: ncclCommRegister, version NCCL_2.19", "ncclCommRegister", "version-mismatch", "NCCL"),
        ("ImportError: /env/a.so: undefined symbol: _ZSt31__throw_bad_array_of_the_futurev", "std::__throw_bad_array_of_the_future", "version-mismatch", "C++ runtime"),
        ("a.o:(.text+0x1): undefined reference to `hipMalloc'", "hipMalloc", "not-linked", "-lamdhip64"),
        ("a.obj : error LNK2019: unresolved external symbol cublasCreate_v2 referenced in function main", "cublasCreate_v2", "not-linked", "cuBLAS"),
        ("g++ -lnccl a.o -o app\na.o:(.text+0x1): undefined reference to `ncclAllReduce'", "ncclAllReduce", "link-order", "-lnccl"),
        ("g++ a.o -lnccl -o app\na.o:(.text+0x1): undefined reference to `ncclAllReduce'", "ncclAllReduce", "version-mismatch", "NCCL"),
        ("g++ b.o -lnccl -o other\ng++ -c c.cpp\ng++ a.o -o app\ng++ c.o -lnccl -o third\na.o:(.text+0x1): undefined reference to `ncclAllReduce'", "ncclAllReduce", "not-linked", "link of app"),
        ("ld: app: hidden symbol `wave' in libw.a(w.o) is referenced by DSO", "wave", "hidden", "libw.a"),
        ("Error: L6218E: Undefined symbol wave (referred from a.o).", "wave", "undefined", "a.o"),
        ("error: undefined symbol: wave (referenced by top-level compiled C/C++ code)", "wave", "undefined", ""),
        ("a.o:(.text+0x1): undefined reference to `__imp_wave'", "__imp_wave", "not-linked", "dllimport"),
        ("a.o:(.text+0x1): undefined reference to `__hip_fatbin'", "__hip_fatbin", "needs-device-link", "--hip-link"),
        ("lld: error: undefined hidden symbol: wave(float)\nclang: error: amdgcn-link command failed with exit code 1", "wave", "needs-rdc", "-fgpu-rdc"),
        ("ld: warning: ignoring file 'libw.a[2](w.o)': found architecture 'arm64', required architecture 'x86_64'\n\"_wave\", referenced from:\n _main in a.o", "_wave", "wrong-architecture", "libw.a"),
    ],
    ids=lambda value: value[:30],
)  # fmt: skip
def test_the_cause_from_a_log_alone(write, log, name, cause, says):
    (row,) = opened(write("a.log", log + "\n")).missing()
    assert row["name"].startswith(name) and row["cause"] == cause and says in str(list(row.values()))


@pytest.mark.parametrize(
    ("log", "kind", "says"),
    [
        ("/usr/bin/ld: b.o: in function `f()':\nb.cpp:(.text+0x0): multiple definition of `f()'; a.o:a.cpp:(.text+0x0): first defined here", "multiple-definition", "a.o"),
        ("ld.lld: error: duplicate symbol: f()\n>>> defined at a.cpp\n>>>            a.o:(f())\n>>> defined at b.cpp\n>>>            b.o:(.text+0x0)", "multiple-definition", "a.o and b.o"),
        ("duplicate symbol '__Z1fv' in:\n    a.o\n    b.o", "multiple-definition", "f() is"),
        ('b.obj : error LNK2005: "void __cdecl f(void)" (?f@@YAXXZ) already defined in a.obj', "multiple-definition", "b.obj and a.obj"),
        ("a.o:(.text+0xa): relocation truncated to fit: R_X86_64_PC32 against symbol `_Z1fv'", "too-large", "2 GiB"),
        ("ld.lld: error: a.o:(function f): relocation R_X86_64_PC32 out of range: 2147483650 is not in [-1, 1]", "too-large", "compress"),
        ("GPU with CUDA capability sm_120 is not compatible with the current PyTorch installation.", "no-kernel-image", "--gpu sm_120"),
        ("cudaError 222: the provided PTX was compiled with an unsupported toolchain.", "no-kernel-image", "driver"),
        ("ptxas error   : Entry function '_Z1fv' uses too much shared data (0xe000 bytes, 0xc000 max)", "compiler", "'f()' uses too much"),
        ("ptxas a.ptx, line 9; error   : Feature 'cp.async' requires .target sm_80 or higher", "compiler", "__CUDA_ARCH__"),
        ("ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are serialized in the function 'k'", "compiler", "accumulator"),
    ],
    ids=lambda value: value[:30],
)  # fmt: skip
def test_findings_from_messages(kinspect, write, log, kind, says):
    outcome = kinspect(write("a.log", log + "\n"), "--format", "json")
    assert outcome.rows[0]["kind"] == kind and says in outcome.rows[0]["title"] + outcome.rows[0]["action"]
    assert not len(opened(write("a.log", log + "\n")).missing())


def test_a_healthy_build_has_no_findings(kinspect, write):
    log = write("a.log", "g++ a.o -lz -o app\nIndexError: list index out of range\nFunction Name: main\n")
    assert not kinspect(log, BUILT / "libgrid.so", "--format", "json").rows


def test_a_host_function_in_an_error_is_no_kernel(write):
    assert not len(opened(write("a.log", "weld: error: something new about symbol _ZN4tide6launchEmPPv\n")).kernels())


def test_remarks_that_were_pasted_bare(write):
    lines = (BUILT / "gfx90a.log").read_text().splitlines()
    bare = "".join(
        line.partition("remark: ")[2].partition(" [-Rpass")[0] + "\n" for line in lines if "remark: " in line
    )
    assert picked(opened(write("a.log", bare)).kernels(), *RESOURCES) == picked(
        opened("gfx90a.log").kernels(), *RESOURCES
    )


@needs("clang++-19")
def test_amd_assembly_equals_its_code_object(tmp_path):
    hip = f"clang++-19 -x hip -nogpulib -nogpuinc --cuda-device-only -O2 {FIXTURES}/src/amd.hip --offload-arch=gfx90a"
    shell(f"{hip} -S -o a.s && {hip} --no-gpu-bundle-output -c -o a.o", tmp_path)
    columns = *RESOURCES, "vgpr_spills", "sgpr_spills", "total_stack_bytes"
    assert (
        picked(opened(tmp_path / "a.s").kernels(), *columns)
        == picked(opened(tmp_path / "a.o").kernels("kind:kernel"), *columns)
        != []
    )


def test_xlas_spill_report(write):
    lines = (
        "== REGISTER SPILLING DETECTED ==",
        "Module: fusion_1",
        "SGPR spill count: 2",
        "VGPR spill count: 9",
        "Private segment size: 40 bytes",
    )
    row = one(opened(write("a.log", "".join(f"I0000 backend.cc:1] {line}\n" for line in lines))).spills(), "fusion_1")
    assert (row["sgpr_spills"], row["vgpr_spills"], row["stack_bytes"]) == (2, 9, 40)
