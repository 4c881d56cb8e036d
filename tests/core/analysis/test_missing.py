"""Each cause on a real failing link, and fixes that make the link succeed."""

import re
import sysconfig
from itertools import product
from pathlib import Path

import pytest
from support import BUILT, needs, one, opened, picked, shell

pytestmark = needs("g++", "ldd")

TEMPLATE = "template <class T> T twice(T value)"
STRING = "#include <string>\n"
CAUSES = {  # the user, the library, the library's flags, the cause, and a part of the explanation
    "other arguments": (f"{TEMPLATE}; int main() {{ twice(1.0); }}", f"{TEMPLATE} {{ return value; }} template int twice(int);", "", "not-instantiated", "int twice<int>(int)"),
    "long long": (f"{TEMPLATE}; int main() {{ twice(1LL); }}", f"{TEMPLATE} {{ return value; }} template long twice(long);", "", "type-mismatch", "`long` where `long long`"),
    "signed char": ("void put(char); int main() { put('a'); }", "void put(signed char) {}", "", "type-mismatch", "`signed char` where `char`"),
    "int8 and uint8": (f"{TEMPLATE}; int main() {{ twice<unsigned char>(1); }}", f"{TEMPLATE} {{ return value; }} template signed char twice(signed char);", "", "not-instantiated", "signed char"),
    "string ABI": (STRING + 'void greet(const std::string&); int main() { greet("a"); }', STRING + "void greet(const std::string&) {}", "-D_GLIBCXX_USE_CXX11_ABI=0", "abi-mismatch", "_GLIBCXX_USE_CXX11_ABI=0"),
    "ABI tag": (STRING + "std::string name(); int main() { name(); }", STRING + "std::string name() { return {}; }", "-D_GLIBCXX_USE_CXX11_ABI=0", "abi-mismatch", "_GLIBCXX_USE_CXX11_ABI"),
    "debug containers": ("#include <vector>\nvoid f(std::vector<int>*); int main() { f(0); }", "#include <vector>\nvoid f(std::vector<int>*) {}", "-D_GLIBCXX_DEBUG", "abi-mismatch", "-D_GLIBCXX_DEBUG"),
    "visibility": ("int secret(); int main() { secret(); }", "int secret() { return 1; }", "-fvisibility=hidden", "hidden", "visibility"),
    "static": ("int secret(); int main() { secret(); }", "static int secret() { return 1; } int use() { return secret(); }", "", "hidden", "secret()"),
    "vtable": ("struct Shape { virtual void draw(); }; int main() { new Shape; }", "int other;", "", "key-function", "key function"),
    "no RTTI": ("#include <typeinfo>\nstruct Shape { virtual void draw(); }; int main() { return *typeid(Shape).name(); }", "struct Shape { virtual void draw(); }; void Shape::draw() {}", "-fno-rtti", "key-function", "-fno-rtti"),
    "C caller": ('extern "C" int area(int); int main() { area(1); }', "int area(int) { return 1; }", "", "linkage", "area(int)"),
    "C callee": ("int area(int); int main() { area(1); }", 'extern "C" int area(int) { return 1; }', "", "linkage", 'extern "C"'),
    "const": ("struct Box { int size() const; }; int main() { Box().size(); }", "struct Box { int size(); }; int Box::size() { return 1; }", "", "signature-mismatch", "Box::size()"),
    "new parameter": ("template <class T> void f(T); int main() { f(1); }", "template <class T> void f(T, bool) {} template void f(int, bool);", "", "signature-mismatch", "bool"),
    "one overload of two": ("template <class T> void f(T*); int main() { f((int*)0); }", "template <class T> void f(T*) {} template <class T> void f(T, bool) {} template void f(int, bool); template void f(float*);", "", "not-instantiated", "f<"),
    "no evidence": ("namespace a { void run(); } int main() { a::run(); }", "namespace b { void run() {} }", "", "undefined", "Nothing"),
}  # fmt: skip


@pytest.mark.parametrize("case", CAUSES)
def test_the_cause_of_a_failing_link(tmp_path, write, case):
    user, library, flags, cause, explanation = CAUSES[case]
    write("main.cpp", user), write("lib.cpp", library)
    shell(f"g++ -c main.cpp && g++ -shared -fPIC {flags} lib.cpp -o lib.so", tmp_path)
    log = write("link.log", shell("LC_ALL=C g++ main.o lib.so", tmp_path, check=False).stderr)
    for referrer in (log, tmp_path / "main.o"):
        (row,) = opened(referrer, tmp_path / "lib.so").missing()
        assert row["cause"] == cause and explanation in f"{row['detail']} {row['nearest']}"
        assert "main.o" in row["referenced_by"][0]
    assert opened(log).missing()[0]["cause"] == ("key-function" if cause == "key-function" else "undefined")


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        (["device_user.o", "device_library.o"], {"scale<double>": "not-instantiated"}),
        (["nvlink-failure.log", "device_library.o"], {"scale<double>": "not-instantiated"}),
        (["no-rdc.log", "device_library.o"], {"scale<float>": "needs-rdc"}),
        (["no-rdc.log"], {"scale<float>": "needs-rdc"}),
        (["device_user.o", "device_library-whole.o"], {"scale<double>": "not-instantiated", "scale<float>": "needs-rdc", "offset": "needs-rdc"}),
        (["device_user.o", "device_library-sm_90.o"], {"scale<double>": "not-instantiated", "scale<float>": "wrong-architecture", "offset": "wrong-architecture"}),
    ],
)  # fmt: skip
def test_device_code(inputs, expected):
    missing = opened(*inputs).missing("-cudaRegister")
    assert len(missing) == len(expected) and {name: one(missing, name)["cause"] for name in expected} == expected
    if "sm_90" in inputs[-1]:
        assert "only for sm_90" in one(missing, "offset")["detail"]


def test_a_library_that_was_not_device_linked(tmp_path):
    shell(f"ld -r {BUILT}/device_library.o -o a.o", tmp_path)
    (row,) = opened(tmp_path / "a.o").missing()
    assert (
        row["cause"] == "needs-device-link"
        and "-dlink" in row["detail"]
        and "CUDA_RESOLVE_DEVICE_SYMBOLS" in row["detail"]
    )


HEADER = """
#include <memory>
#include <string>
#include <type_traits>
#include <vector>
namespace n {
enum class Mode { fast, exact };
template <class T> T plain(T);
template <class T, int N, Mode M, bool B> std::vector<T> values(const T (&)[N]);
template <class T> std::enable_if_t<std::is_integral<T>::value, T> only(T);
template <class A, class B> auto add(A a, B b) -> decltype(a + b);
template <class... T> void many(T&&...);
template <class T> T (*pick(int))(T);
template <class T, class... R> void tail(T, R...);
template <class T> struct Box {
    Box(T);
    template <class U> Box(U, int);
    ~Box();
    const T& get() const;
    T take() &&;
    static std::string label(std::unique_ptr<T>);
    template <class U> U as(const U*) const;
    bool operator<(const Box&) const;
    T operator()(void (*)(T));
    explicit operator bool() const;
    template <class U> explicit operator U*() const;
    struct Inner { T* find(); };
    static T shared;
    void call() { hidden(); }
  private:
    int hidden();
};
template <class T> bool operator==(const Box<T>&, const Box<T>&);
}
"""
DEFINITIONS = """
#include "box.h"
namespace n {
template <class T> T plain(T v) { return v; }
template <class T, int N, Mode M, bool B> std::vector<T> values(const T (&)[N]) { return {}; }
template <class T> std::enable_if_t<std::is_integral<T>::value, T> only(T v) { return v; }
template <class A, class B> auto add(A a, B b) -> decltype(a + b) { return a + b; }
template <class... T> void many(T&&...) {}
template <class T> T (*pick(int))(T) { return nullptr; }
template <class T> Box<T>::Box(T) {}
template <class T> template <class U> Box<T>::Box(U, int) {}
template <class T> Box<T>::~Box() {}
template <class T> const T& Box<T>::get() const { return shared; }
template <class T> T Box<T>::take() && { return {}; }
template <class T> std::string Box<T>::label(std::unique_ptr<T>) { return {}; }
template <class T> template <class U> U Box<T>::as(const U* u) const { return *u; }
template <class T> bool Box<T>::operator<(const Box&) const { return true; }
template <class T> T Box<T>::operator()(void (*)(T)) { return {}; }
template <class T> Box<T>::operator bool() const { return true; }
template <class T> template <class U> Box<T>::operator U*() const { return nullptr; }
template <class T, class... R> void tail(T, R...) {}
template <class T> T* Box<T>::Inner::find() { return nullptr; }
template <class T> T Box<T>::shared{};
template <class T> int Box<T>::hidden() { return 1; }
template <class T> bool operator==(const Box<T>&, const Box<T>&) { return true; }
}
"""
USER = """
#include "box.h"
int main() {
    using namespace n;
    Box<long> box(1), other(1.5, 2);
    float pair[2] = {};
    std::string text;
    plain(text), plain(nullptr), only(1u), add(1, 2.0), many(1, text), many(), tail(1), static_cast<short*>(box), pick<int>(1);
    values<float, 2, Mode::exact, true>(pair);
    box.get(), box.as(&text), box(nullptr), box.call(), Box<long>::label({}), Box<long>::Inner().find();
    Box<std::string>(text).take();
    return (box < other) + (box == other) + bool(box) + Box<long>::shared;
}
"""


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++-19", marks=needs("clang++-19"))])
def test_the_fix_makes_the_link_succeed(kinspect, tmp_path, write, compiler):
    write("box.h", HEADER), write("main.cpp", USER)
    shell(f"{compiler} -std=c++17 -c main.cpp", tmp_path)
    failure = shell(f"LC_ALL=C {compiler} main.o", tmp_path, check=False)
    assert failure.returncode
    for referrer in (write("link.log", failure.stderr), tmp_path / "main.o"):
        fix = kinspect("missing", "--fix", referrer).out
        assert "#include" not in fix
        write("box.cpp", DEFINITIONS + fix)
        shell(f"{compiler} -std=c++17 main.o box.cpp", tmp_path)


@needs("nvcc")
def test_the_fix_for_a_kernel(kinspect, tmp_path, write):
    kernel = "template <class T, int N> __global__ void fill(T* out)"
    library = f"{kernel} {{ *out = N; }} template __global__ void fill<float, 1>(float*);\n"
    write("lib.cu", library), write("main.cu", f"{kernel}; int main() {{ fill<double, 2><<<1, 1>>>(nullptr); }}")
    nvcc = "LC_ALL=C nvcc -rdc=true"
    shell(f"{nvcc} -c lib.cu && {nvcc} -c main.cu -o main.cu.o", tmp_path)
    log = write("link.log", shell(f"{nvcc} main.cu.o lib.o", tmp_path, check=False).stderr)
    assert "A kernel needs __global__" in kinspect("missing", "--fix", log).out
    write("lib.cu", library + kinspect("missing", "--fix", log, tmp_path / "lib.o").out)
    shell(f"{nvcc} main.cu.o lib.cu", tmp_path)


@needs("nvcc")
def test_a_kernel_whose_stub_is_private(tmp_path, write):
    kernel = "template <class T> __global__ void fill(T* out)"
    write("lib.cu", f"{kernel} {{}} template __global__ void fill(float*);")
    write("main.cu", f"{kernel}; int main() {{ fill<float><<<1, 1>>>(nullptr); }}")
    shell(
        "nvcc -c -static-global-template-stub=true lib.cu && nvcc -c -static-global-template-stub=false main.cu",
        tmp_path,
    )
    (row,) = opened(tmp_path / "main.o", tmp_path / "lib.o").missing()
    assert row["cause"] == "hidden" and "-static-global-template-stub=false" in row["detail"]
    shell("nvcc -static-global-template-stub=false main.o lib.cu", tmp_path)


def test_text_from_a_log_cannot_smuggle_code_into_a_fix(write):
    log = write(
        "a.log", "a.o:(.text+0x1): undefined reference to `void f<int>(int); int evil = run(1); void g<int>(int)'\n"
    )
    assert len(opened(log).missing()) == 1 and "evil" not in opened(log).fix()


def ldd_says(path):
    output = shell(f"ldd -r {path}", "/", check=False).stdout
    return set(re.findall(rf"undefined symbol: (\w+).*\t\({re.escape(str(path))}\)", output))


@pytest.fixture
def chain(tmp_path, write):
    """top.so needs mid.so, which needs low.so. `gone` is defined nowhere, and `optional` is weak."""
    write("low/low.c", "int low(void) { return 1; }")
    write("mid/mid.c", "int low(void); int mid(void) { return low(); }")
    write(
        "top.c",
        "int mid(), low(), gone(), optional() __attribute__((weak)); int f() { return mid() + low() + gone() + optional(); }",
    )
    shell(
        "gcc -shared -fPIC low/low.c -o low/liblow.so && gcc -shared -fPIC mid/mid.c -Llow -llow -o mid/libmid.so",
        tmp_path,
    )

    def link(flags):
        shell(f"gcc -shared -fPIC top.c -Lmid -lmid {flags} -o top.so", tmp_path)
        return tmp_path / "top.so"

    return link


def test_rpath_is_inherited(chain):
    top = chain("-Wl,--disable-new-dtags,-rpath,'$ORIGIN/mid:${ORIGIN}/low'")
    assert {row["symbol"] for row in opened(top).missing()} == ldd_says(top) == {"gone"}


def test_runpath_is_not_and_what_cannot_be_seen_is_unchecked(chain, tmp_path):
    top = chain("-Wl,--enable-new-dtags,-rpath,'$ORIGIN/mid:$ORIGIN/low'")
    assert "liblow.so => not found" in shell(f"ldd {top}", "/").stdout
    report = opened(top)
    assert picked(report.missing(), "name", "cause") == [("liblow.so", "library-not-found")]
    assert picked(report.unchecked(), "symbol") == [("gone",), ("low",)]
    assert "liblow.so" in report.unchecked()[0]["detail"]
    for report in (opened(top, library_folders=[tmp_path / "low"]), opened(top, tmp_path / "low/liblow.so")):
        assert picked(report.missing(), "symbol") == [("gone",)] and not len(report.unchecked())


def test_symbol_versions(tmp_path, write):
    (
        write("lib.c", "int f(void) { return 1; } int g(void) { return 2; }"),
        write("user.c", "int f(), g(); int h() { return f() + g(); }"),
    )
    write("new.map", "V1 { global: g; }; V2 { global: f; };"), write("old.map", "V1 { global: f; g; }; V2 { };")
    library = "gcc -shared -fPIC lib.c -o libv.so -Wl,--version-script="
    shell(
        f"{library}new.map && gcc -shared -fPIC user.c -L. -lv -Wl,-rpath,'$ORIGIN' -o user.so && {library}old.map",
        tmp_path,
    )
    (row,) = opened(tmp_path / "user.so").missing()
    assert {row["symbol"]} == ldd_says(tmp_path / "user.so") and "V2 is needed" in row["detail"]


def test_healthy_libraries_lack_nothing(tmp_path, write):
    modules = sorted(Path(sysconfig.get_config_var("DESTSHARED")).glob("*.so"))[:12]
    write(
        "a.cpp",
        "#include <cmath>\n#include <iostream>\n#include <thread>\nstatic std::string s;\nint main(int n, char**) { std::thread([] {}).join(); std::cout << std::sin(n); }",
    )
    shell("g++ -c -fPIC -fstack-protector-all a.cpp && g++ a.o -o program && g++ -shared a.o -o lib.so", tmp_path)
    for path in (*modules, tmp_path / "a.o", tmp_path / "program", tmp_path / "lib.so", "libspills.so"):
        assert list(opened(path).missing()) == []


def test_the_shared_memory_relocations_of_hand_assembled_kernels_are_not_missing(write):
    log = "arch = sm_80\nsymbols:\n" + "".join(
        f"STT_NOTYPE STB_GLOBAL STO_NONE U {name}\n" for name in ("shmem_reloc_gemm", "helper")
    )
    assert [row["name"] for row in opened(write("a.txt", log)).missing()] == ["helper"]


def test_members_are_instantiated_one_by_one_where_the_library_does_so(tmp_path, write):
    write("box.h", HEADER), write("main.cpp", USER)
    write("box.cpp", library := DEFINITIONS + "template n::Box<long>::~Box();\n")
    shell("g++ -std=c++17 -c main.cpp box.cpp", tmp_path)
    fix = opened(tmp_path / "main.o", tmp_path / "box.o").fix()
    assert "template class n::Box<long>" not in fix and "template class n::Box<std::string>;" in fix
    write("box.cpp", library + fix)
    shell("g++ -std=c++17 main.o box.cpp", tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_a_large_fix_is_a_few_macros_that_link(tmp_path, write, seed):
    types = ["int", "long long", "unsigned char", "float", "double*", "const char*", "std::pair<int, int>"]
    rows = [row for row in product(types, types, ("1", "2", "3")) if row[0] != types[seed] or row[1] != types[2 * seed]]
    header = "#include <utility>\ntemplate <class A, class B, int N> struct Op { static int run(A*, long long); };\n"
    header += "template <class A, class B, int N> int mix(const A&, B*, int);\n"
    calls = "".join(f"Op<{a}, {b}, {n}>::run(0, 0); mix<{a}, {b}, {n}>({{}}, 0, 0);\n" for a, b, n in rows)
    write("main.cpp", f"{header}int main() {{ {calls} }}")
    shell("g++ -c main.cpp", tmp_path)
    fix = opened(tmp_path / "main.o").fix()
    assert "decltype" not in fix and "#define" in fix and len(fix.splitlines()) < len(rows) * 1.5
    definitions = "template <class A, class B, int N> int Op<A, B, N>::run(A*, long long) { return 0; }\n"
    write(
        "lib.cpp",
        f"{header}{definitions}template <class A, class B, int N> int mix(const A&, B*, int) {{ return 0; }}\n{fix}",
    )
    shell("g++ -c lib.cpp && g++ main.o lib.o", tmp_path)
    assert len(opened(tmp_path / "lib.o").symbols("/Op<|mix</")) == 2 * len(rows)


def test_a_return_type_that_the_log_leaves_out_is_a_siblings(tmp_path, write):
    write("lib.cpp", "template <class T> bool fits(T) { return true; } template bool fits(int);")
    shell("g++ -c lib.cpp", tmp_path)
    log = write("a.log", "a.o:(.text+0x1): undefined reference to `fits<float, >(float, )'\n")
    assert opened(log, tmp_path / "lib.o").fix() == "template bool fits<float>(float);\n"
