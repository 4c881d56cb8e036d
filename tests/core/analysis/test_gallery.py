"""Each failure of the gallery gets its cause from every kind of evidence, and its mended twin an all-clear."""

import os
import re
import shutil

import pytest
from support import needs, opened, picked, shell
from support.gallery import AREA, CMAKE, CUDA_CASES, HERE, HOST, MAIN, PAIR, SO, cmake
from support.packing import zipped

pytestmark = needs("g++", "python3")
FAILURES = [
    *(pytest.param(failure, id=name) for name, failure in HOST.items()),
    *(pytest.param(failure, id=name, marks=needs("cmake", "make")) for name, failure in CMAKE.items()),
    *(pytest.param(failure, id=name, marks=needs("nvcc")) for name, failure in CUDA_CASES.items()),
]


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_and_its_cure(kinspect, write, tmp_path, failure):
    for header in re.findall(r"#include <(\S+\.h)>", " ".join(failure.files.values())):
        if header != "cuda.h" and not os.path.exists(f"/usr/include/{header}"):
            pytest.skip(f"needs {header}")
    for name, content in failure.files.items():
        write(name, content)
    shell(failure.build, tmp_path)
    assert shell(f"({failure.fails}) > fail.log 2>&1", tmp_path, check=False).returncode
    for inputs in failure.evidence:
        paths = [tmp_path / name for name in inputs.split()]
        rows = list(opened(*paths).missing())
        right = [row for row in rows if row["cause"] == failure.cause and failure.says in str(list(row.values()))]
        assert right, (inputs, rows, (tmp_path / "fail.log").read_text())
        assert kinspect(*paths, "--format", "json").rows[0]["kind"] == "missing"
    shell(failure.cure[1:] if failure.cure.startswith("=") else f"{failure.cure} && ({failure.fails})", tmp_path)
    (tmp_path / "fail.log").unlink()
    if failure.healthy:
        outcome = kinspect("check", "--no-missing", *(tmp_path / name for name in failure.healthy.split()))
        assert outcome.status == 0, outcome


def built(write, tmp_path, files, command):
    for name, content in files.items():
        write(name, content)
    shell(command, tmp_path)


def test_members_that_are_never_pulled(write, tmp_path):
    files = {**PAIR, "other.cpp": "int gone(); int other() { return gone(); }"}
    built(write, tmp_path, files, "g++ -c *.cpp && ar rc liba.a area.o other.o && g++ main.o liba.a -o app")
    assert not len(opened(tmp_path / "main.o", tmp_path / "liba.a").missing()) and not len(opened(tmp_path).missing())
    assert picked(opened(tmp_path / "liba.a").missing(), "name") == [("gone()",)]


def test_a_default_version_in_an_object(write, tmp_path):
    files = {
        "a.c": "int f(void); int main() { return f(); }",
        "b.c": 'int g(void) { return 0; } __asm__(".symver g, f@@V2");',
    }
    built(write, tmp_path, files, "gcc -c a.c b.c && gcc a.o b.o")
    assert not len(opened(tmp_path / "a.o", tmp_path / "b.o").missing())


def test_a_linker_script_stands_for_its_files(write, tmp_path):
    files = {**PAIR, "libx.so": "/* GNU ld script */\nGROUP ( libarea.so.1 AS_NEEDED ( libother.a ) )\n"}
    built(
        write,
        tmp_path,
        files,
        f"g++ -c *.cpp && {SO} area.cpp -o libarea.so.1 && ar rc libother.a other.o && g++ main.o -L. -lx",
    )
    assert not len(opened(tmp_path / "main.o", tmp_path / "libx.so").missing())


def test_a_plug_in_may_use_its_programs_exports(write, tmp_path):
    files = {"host.cpp": AREA + "int main() {}", "plug.cpp": MAIN.replace("main", "run")}
    built(write, tmp_path, files, f"{SO} plug.cpp -o plug.so && g++ -rdynamic host.cpp -o host")
    assert not len(opened(tmp_path).missing())
    shell("g++ host.cpp -o host", tmp_path)
    assert "-rdynamic" in opened(tmp_path).missing()[0]["detail"]


@needs("cmake", "make")
def test_a_folder_whose_program_was_never_linked_is_no_all_clear(kinspect, write, tmp_path):
    files = {**PAIR, "CMakeLists.txt": cmake("add_library(area area.cpp)\nadd_executable(app main.cpp)")}
    built(write, tmp_path, files, "cmake -B build && ! make -k -C build")
    assert kinspect("check", "--no-missing", tmp_path / "build").status == 2


def test_each_binary_of_a_wheel_is_judged_on_its_own(write, tmp_path):
    files = {**PAIR, "main.cpp": MAIN.replace("main", "run")}
    built(
        write,
        tmp_path,
        files,
        f"{SO} area.cpp -o libarea.so && {SO} main.cpp -o bad.so && {SO} main.cpp -larea {HERE}/lib -o good.so",
    )
    for module, expected in (("good.so", []), ("bad.so", [("not-linked", "p/lib/libarea.so")])):
        members = {
            "p/lib/libarea.so": (tmp_path / "libarea.so").read_bytes(),
            "p/m.so": (tmp_path / module).read_bytes(),
        }
        report = opened(write("wheels/p.whl", zipped(members)))
        assert picked(report.missing(), "cause", "provider") == expected and not len(report.unchecked())


def test_an_absent_framework_may_bring_other_libraries_but_not_the_users_templates(write, tmp_path):
    files = {
        "torch.c": "int torch_from_blob() {}",
        "blas.c": "int cublasLtCreate() {}",
        "ext.cpp": 'extern "C" int torch_from_blob(), cublasLtCreate(); template <int> int own(); int f() { return torch_from_blob() + cublasLtCreate() + own<3>(); }',
    }
    command = "gcc -shared blas.c -o libcublasLt.so && gcc -shared torch.c -Wl,--no-as-needed -L. -lcublasLt -o libtorch_cuda.so"
    built(write, tmp_path, files, f"{command} && {SO} ext.cpp -ltorch_cuda {HERE} -o ext.so")
    report = opened(write("ext.whl", zipped({"pkg/ext.so": (tmp_path / "ext.so").read_bytes()})))
    assert picked(report.missing(), "name") == [("int own<3>()",)]
    assert sorted(picked(report.unchecked(), "name")) == [("cublasLtCreate",), ("torch_from_blob",)]


def test_a_member_of_a_wheel_is_named_by_its_file(write, tmp_path):
    files = {"low.c": "int low() {}", "top.c": "int low(); int top() { return low(); }"}
    built(write, tmp_path, files, "gcc -shared low.c -o liblow.so && gcc -shared -fPIC top.c -o libtop.so")
    members = {f"pkg/{name}": (tmp_path / name).read_bytes() for name in ("liblow.so", "libtop.so")}
    detail = opened(write("top.whl", zipped(members))).missing()[0]["detail"]
    assert "but libtop.so does not depend on that" in detail


def test_an_absent_nvidia_library_does_not_hide_another_torch(write, tmp_path):
    files = {
        "old.cpp": "namespace c10 { void check(int) {} void gone() {} }",
        "new.cpp": "namespace c10 { void check(int, bool) {} }",
        "blas.c": "int cublasCreate_v2() {}",
        "ext.cpp": 'namespace c10 { void check(int), gone(); } extern "C" int cublasCreate_v2(); void f() { c10::check(cublasCreate_v2()), c10::gone(); }',
    }
    command = f"{SO} old.cpp -o libc10.so && gcc -shared blas.c -o libcublas.so.99 && {SO} ext.cpp -lc10 -l:libcublas.so.99 {HERE} -o ext.so"
    built(write, tmp_path, files, f"{command} && rm libcublas.so.99 && {SO} new.cpp -o libc10.so")
    report = opened(tmp_path / "ext.so")
    assert picked(report.unchecked(), "name") == [("cublasCreate_v2",)]
    first = report.findings()[0]
    assert first["count"] == 2 and "another release of PyTorch" in first["title"] and "Rebuild" in first["action"]
    assert re.match(r"GLIBC 2\.\d[\d.]* \(found 2\.\d+\)", opened(shutil.which("g++")).summary()[0]["needs"][0])


def test_a_well_known_library_that_is_open_is_not_said_to_define_what_it_lacks(write, tmp_path):
    files = {
        "c10.cpp": "namespace c10 { void check(int, bool) {} }",
        "torch.cpp": "namespace at { void ones() {} }",
        "blas.c": "int cublasCreate_v2() {}",
        "main.cpp": 'namespace c10 { void check(int); } namespace at { void ones(); } extern "C" int cublasCreate_v2(), cublasNew(); int main() { c10::check(cublasCreate_v2() + cublasNew()), at::ones(); }',
    }
    libraries = f"{SO} c10.cpp -o libc10.so && {SO} torch.cpp -o libtorch_cpu.so && gcc -shared blas.c -o libcublas.so"
    built(write, tmp_path, files, f"{libraries} && ! g++ main.cpp 2> fail.log")

    def diagnoses(*names):
        return {row["name"]: row for row in opened(*(tmp_path / name for name in ("fail.log", *names))).missing()}

    rows = diagnoses("libc10.so", "libtorch_cpu.so", "libcublas.so")
    assert {name: row["cause"] for name, row in rows.items()} == {
        "at::ones()": "not-linked",
        "cublasCreate_v2": "not-linked",
        "c10::check(int)": "version-mismatch",
        "cublasNew": "version-mismatch",
    }
    assert "libc10.so defines it as (int, bool)" in rows["c10::check(int)"]["detail"]
    assert "libcublas.so lacks it" in rows["cublasNew"]["detail"] and not rows["cublasNew"]["certain"]
    # The part of PyTorch that is not open may have it.
    assert diagnoses("libc10.so")["at::ones()"]["cause"] == "not-linked"
    # So may a library that is only installed.
    built(write, tmp_path, {"new.c": "int cublasNew() {}"}, "mkdir lib && gcc -shared new.c -o lib/libextra.so")
    report = opened(tmp_path / "fail.log", tmp_path / "libcublas.so", library_folders=[tmp_path / "lib"])
    (row,) = report.missing("cublasNew")
    assert row["cause"] == "not-linked" and row["provider"].endswith("-lextra")


def test_a_member_of_a_nested_class_is_instantiated_alone_beside_other_members(write, tmp_path):
    files = {
        "box.h": "template <class T> struct Box { struct Lid { int open(); }; int size(); };",
        "box.cpp": '#include "box.h"\ntemplate <class T> int Box<T>::size() { return 0; }\ntemplate <class T> int Box<T>::Lid::open() { return 0; }\ntemplate int Box<int>::size();\n',
        "main.cpp": '#include "box.h"\nint main() { return Box<int>::Lid().open() + Box<char>::Lid().open(); }',
    }
    built(write, tmp_path, files, "g++ -c *.cpp")
    fix = opened(tmp_path / "main.o", tmp_path / "box.o").fix()
    assert "template class Box<char>;" in fix and "template class Box<int>;" not in fix
    built(write, tmp_path, {"box.cpp": files["box.cpp"] + fix}, "g++ box.cpp main.o")


APPLE = "clang++-19 --target=x86_64-apple-macos11 -c"
LD64 = "ld64.lld-19 -arch x86_64 -platform_version macos 11 11 -dylib -undefined dynamic_lookup"
WINDOWS = "clang-19 --target=x86_64-pc-windows-msvc -c"
LINK = "lld-link-19 /dll /noentry /nodefaultlib"


@needs("clang++-19", "ld64.lld-19")
def test_mach_o_binds_a_weak_definition_to_one_library(write, tmp_path):
    twice = "template <class T> T twice(T value)"
    files = {
        "user.cpp": f"{twice}; int run() {{ return twice(1); }}",
        "full.cpp": f"{twice} {{ return value; }} template int twice(int);",
        "less.cpp": f"{twice} {{ return value; }} template long twice(long);",
    }
    library = "-install_name @loader_path/liba.dylib -o liba.dylib"
    built(write, tmp_path, files, f"{APPLE} *.cpp && {LD64} full.o {library} && {LD64} user.o liba.dylib -o user.dylib")
    assert not len(opened(tmp_path / "user.dylib").missing())
    shell(f"{LD64} less.o {library} && {LD64} full.o -o neighbour.dylib", tmp_path)
    assert picked(opened(tmp_path / "user.dylib").missing(), "cause") == [("not-instantiated",)]
    assert picked(opened(tmp_path / "user.dylib", tmp_path / "neighbour.dylib").missing(), "cause") == [
        ("version-mismatch",)
    ]
    shell(f"{LD64} less.o -reexport_library neighbour.dylib {library}", tmp_path)
    assert not len(opened(tmp_path / "user.dylib", tmp_path / "neighbour.dylib").missing())


@needs("clang-19", "lld-link-19")
def test_pe_ordinals_forwarders_and_odd_names(write, tmp_path):
    files = {
        "a.c": 'int f() { return 0; } int g() { return 0; } int odd() __asm__("a-b"); int odd() { return 0; } int \u00e4() { return 0; }',
        "user.c": 'int f(), g(), \u00e4(), odd() __asm__("a-b"); int run() { return f() + g() + odd() + \u00e4(); }',
    }
    names = "/export:a-b /export:\u00e4"
    built(
        write,
        tmp_path,
        files,
        f"{WINDOWS} *.c && {LINK} a.obj a.o /export:f,@7,NONAME /export:g {names} /out:a.dll && {LINK} user.o a.lib /out:user.dll".replace(
            "a.obj ", ""
        ),
    )
    assert len(opened(tmp_path / "user.dll").symbols("a-b")) == 1 and not len(opened(tmp_path / "user.dll").missing())
    for exported, expected in (("g", ["a-b", "a.dll#7"]), ("f", ["a-b", "a.dll#7", "g"])):
        shell(
            f"{LINK} a.o /export:{exported} /export:a-b /out:b.dll && {LINK} a.o /export:g=b.g /export:\u00e4 /out:a.dll",
            tmp_path,
        )
        assert sorted(opened(tmp_path / "user.dll", tmp_path / "b.dll").missing().column("name")) == expected
