"""Real link and load failures. The linker or the loader is the judge of each, and of its cure."""

from typing import NamedTuple


class Failure(NamedTuple):
    files: dict
    build: str  # It succeeds.
    fails: str  # It fails, and its output becomes fail.log.
    cause: str
    evidence: tuple  # Each is a set of inputs that must give the cause.
    cure: str  # After it, `fails` succeeds; or, if it starts with `=`, it is the command that succeeds in its place.
    says: str = ""  # a part of the row
    healthy: str = ""  # the inputs that must then lack nothing


MAIN = "int area(int); int main() { return area(0); }"
AREA = "int area(int side) { return side; }"
PAIR = {"main.cpp": MAIN, "area.cpp": AREA, "other.cpp": "int other() { return 0; }"}
SO = "g++ -shared -fPIC"
HERE = "-L. -Wl,-rpath,'$ORIGIN'"
APP = f"{SO} area.cpp -o libarea.so && g++ main.cpp -larea {HERE} -o app"
RESTORE = f"{SO} area.cpp -o libarea.so"
ZLIB = "#include <zlib.h>\nint area(int) { return crc32(0, 0, 0); }"
TWICE = "template <class T> T twice(T value)"
CUDA = "$(nvcc -dryrun a.o 2>&1 | sed -n 's/^#. TOP=//p')"
IMPORT = "python3 -c 'import ctypes; ctypes.CDLL(\"./module.so\")'"


def shown(command):
    """As a verbose build shows it."""
    return f"echo {command}; {command}"


def cmake(body, languages="CXX"):
    return f"cmake_minimum_required(VERSION 3.18)\nproject(p {languages})\n{body}\n"


def cmake_case(files, broken, mended, cause, evidence, says="", generator="'Unix Makefiles'", then=""):
    return Failure(
        {**files, "CMakeLists.txt": cmake(broken), "mended.txt": cmake(mended)},
        f"cmake -G {generator} -B build" + (" && cmake --build build" if then else ""),
        f"cmake --build build{then}", cause, evidence, "cp mended.txt CMakeLists.txt", says, "build",
    )  # fmt: skip


def one_library(main, library, flags, cause, says="", mended=None):
    return Failure(
        {"main.cpp": main, "lib.cpp": library, "mended.cpp": mended or library},
        f"g++ -c main.cpp && {SO} {flags} lib.cpp -o libx.so", "g++ main.o libx.so", cause,
        ("fail.log libx.so", "main.o libx.so", "."), f"{SO} mended.cpp -o libx.so", says, "main.o libx.so",
    )  # fmt: skip


def left_off(source, driver, flag, says=None, name="main.cpp"):
    return Failure(
        {name: source}, f"g++ -c {'-fopenmp' if 'openmp' in flag else ''} {name} -o main.o", f"{driver} main.o", "not-linked",
        ("fail.log", "fail.log main.o"), f"={driver} main.o {flag}", says or flag, "main.o",
    )  # fmt: skip


EXECUTABLE = "add_executable(app main.cpp)\n"
VERSIONS = {"v1.map": "V1 { global: *; };", "v2.map": "V1 { }; V2 { global: *; };"}
HOST = {
    "archive left off": Failure(PAIR, "g++ -c main.cpp area.cpp && ar rc libarea.a area.o && rm area.o", shown("g++ main.o -o app"), "not-linked", ("fail.log libarea.a", "."), "=g++ main.o libarea.a", "libarea.a", "main.o libarea.a"),
    "archive too early": Failure(PAIR, "g++ -c main.cpp area.cpp && ar rc libarea.a area.o", shown("g++ -L. -larea main.o"), "link-order", ("fail.log libarea.a", "."), "=g++ main.o -L. -larea", "-larea"),
    "archives in the wrong order": Failure({"main.cpp": MAIN, "area.cpp": "int other(); int area(int) { return other(); }", "other.cpp": PAIR["other.cpp"]}, "g++ -c *.cpp && ar rc libarea.a area.o && ar rc libother.a other.o", shown("g++ main.o libother.a libarea.a"), "link-order", ("fail.log libother.a", "."), "=g++ main.o libarea.a libother.a", "libother.a"),
    "as-needed library too early": Failure({"main.cpp": MAIN + ZLIB.replace("#", "\n#", 1)}, "true", shown("g++ -Wl,--as-needed -lz main.cpp"), "link-order", ("fail.log",), "=g++ main.cpp -lz", "-lz"),
    "zlib left off": left_off(MAIN + "\n" + ZLIB, "g++", "-lz"),
    "sqlite left off": left_off('#include <sqlite3.h>\nint main() { return !sqlite3_libversion(); }', "g++", "-lsqlite3"),
    "OpenSSL left off": left_off('#include <openssl/evp.h>\nint main() { return !EVP_sha256(); }', "g++", "-lcrypto"),
    "maths left off": left_off("#include <math.h>\nint main(int n, char**) { return cos(n); }", "gcc", "-lm"),
    "C++ runtime left off": left_off('#include <iostream>\nint main() { std::cout << "a"; }', "gcc", "-lstdc++"),
    "a standard vtable": left_off("struct A { virtual void f() {} }; int main() { A a; A* p = &a; p->f(); }", "gcc", "-lstdc++"),
    "OpenMP left off": left_off("int main() {\n#pragma omp parallel\n{ volatile int a = 0; } }", "g++", "-fopenmp"),
    "atomics left off": left_off("#include <atomic>\nstruct B { long a[4]; }; std::atomic<B> b; int main() { return b.load().a[0]; }", "g++", "-latomic"),
    "only a dependency of a library": Failure({**PAIR, "main.cpp": "int area(int), other(); int main() { return area(0) + other(); }", "other.cpp": "int area(int); int other() { return area(0); }"}, f"{RESTORE} && {SO} other.cpp -larea {HERE} -o libother.so", f"g++ main.cpp -lother {HERE}", "not-linked", ("fail.log", "."), f"=g++ main.cpp -lother -larea {HERE}", "-larea"),
    "no such library": Failure(PAIR, "true", "g++ main.cpp -L. -larea", "library-not-found", ("fail.log",), RESTORE, "-larea"),
    "a library's dependency is gone": Failure({**PAIR, "area.cpp": "int other(); int area(int) { return other(); }"}, f"{SO} other.cpp -o libother.so && {SO} area.cpp -lother {HERE} -o libarea.so && rm libother.so", "g++ main.cpp -L. -larea", "library-not-found", ("fail.log", "libarea.so"), f"{SO} other.cpp -o libother.so", "libother.so", "libarea.so"),
    "a 32-bit archive": Failure(PAIR, "g++ -c main.cpp && g++ -m32 -c area.cpp && ar rc libarea.a area.o", "g++ main.o -L. -larea", "wrong-architecture", ("fail.log", "main.o libarea.a", "."), "g++ -c area.cpp && ar rc libarea.a area.o", "libarea.a", "main.o libarea.a"),
    "hidden": one_library(MAIN, AREA, "-fvisibility=hidden", "hidden", "visibility"),
    "hidden by a version script": Failure({**PAIR, "a.map": "{ local: *; };"}, f"g++ -c -fPIC main.cpp area.cpp && {SO} area.o -Wl,--version-script=a.map -o libarea.so", "g++ main.o libarea.so", "hidden", ("fail.log libarea.so", "."), RESTORE, "version script"),
    "hidden and stripped": Failure(PAIR, f"g++ -c -fPIC -fvisibility=hidden main.cpp area.cpp && {SO} -s area.o -o libarea.so", "g++ main.o libarea.so", "hidden", (".",), RESTORE),
    "not instantiated": one_library(f"{TWICE}; int main() {{ return twice(0.0); }}", f"{TWICE} {{ return value; }} template int twice(int);", "", "not-instantiated", mended=f"{TWICE} {{ return value; }} template double twice(double);"),
    "string ABI": one_library('#include <string>\nvoid greet(const std::string&); int main() { greet("a"); }', "#include <string>\nvoid greet(const std::string&) {}", "-D_GLIBCXX_USE_CXX11_ABI=0", "abi-mismatch"),
    "C library without extern C": one_library(MAIN, 'extern "C" ' + AREA, "", "linkage", mended=AREA),
    "changed signature": one_library(MAIN, "int area(int, int) { return 0; }", "", "signature-mismatch", mended=AREA),
    "no key function": one_library("struct S { virtual void f(); }; int main() { S s; }", "int a;", "", "key-function", mended="struct S { virtual void f(); }; void S::f() {}"),
    "a user's own cudaBlur": one_library('extern "C" int cudaBlur(); int main() { return cudaBlur(); }', "int a;", "", "undefined", mended='extern "C" int cudaBlur() { return 0; }'),
    "only a hidden version": Failure({"main.c": "int f(void); int main() { return f(); }", "lib.c": 'int old(void) { return 0; } __asm__(".symver old, f@V1");', "new.c": 'int old(void) { return 0; } __asm__(".symver old, f@@V1");', **VERSIONS}, "gcc -c main.c && gcc -shared -fPIC lib.c -Wl,--version-script=v1.map -o libx.so", "gcc main.o libx.so", "version-mismatch", ("main.o libx.so", "."), "gcc -shared -fPIC new.c -Wl,--version-script=v1.map -o libx.so", healthy="main.o libx.so"),
    "program without its library": Failure(PAIR, f"{APP} && rm libarea.so", "./app", "library-not-found", ("fail.log", "app", "."), RESTORE, "libarea.so", "app"),
    "program without a RUNPATH": Failure(PAIR, f"mkdir -p out/lib && {SO} area.cpp -o out/lib/libarea.so && g++ main.cpp -Lout/lib -larea -o out/app", "out/app", "library-not-found", ("out",), "g++ main.cpp -Lout/lib -larea -Wl,-rpath,'$ORIGIN/lib' -o out/app", "lib/libarea.so", "out"),
    "libcuda_ops is no runtime": Failure(PAIR, f"{SO} area.cpp -o libcuda_ops.so && g++ main.cpp -lcuda_ops {HERE} -o app && rm libcuda_ops.so", "./app", "library-not-found", ("app",), f"{SO} area.cpp -o libcuda_ops.so", healthy="app"),
    "an older library": Failure(PAIR, f"{APP} && {SO} other.cpp -o libarea.so", "./app", "version-mismatch", ("app", "."), RESTORE, "libarea.so", "app"),
    "a newer signature": Failure({**PAIR, "other.cpp": "int area(int, int) { return 0; }"}, f"{APP} && {SO} other.cpp -o libarea.so", "./app", "version-mismatch", ("app", "."), RESTORE, "area(int, int)", "."),
    "copied data is gone": Failure({"main.cpp": "extern int table[4]; int main() { return table[0]; }", "area.cpp": "int table[4];", "other.cpp": "int other;"}, f"{APP} -no-pie -fno-pic && {SO} other.cpp -o libarea.so", "./app", "version-mismatch", ("app",), RESTORE, "table", "app"),
    "a version is gone": Failure({**PAIR, **VERSIONS}, f"{RESTORE} -Wl,--version-script=v2.map && g++ main.cpp -larea {HERE} -o app && {RESTORE} -Wl,--version-script=v1.map", "./app", "version-mismatch", ("fail.log", "app", "."), f"{RESTORE} -Wl,--version-script=v2.map", "V2", "app"),
    "a library of the other class": Failure(PAIR, f"{APP} && {SO} -m32 -nostdlib area.cpp -o libarea.so", "./app", "wrong-architecture", ("fail.log", "app"), RESTORE, healthy="app"),
    "$ORIGIN through a link": Failure({**PAIR, "area.cpp": "int other(); int area(int) { return other(); }"}, f"mkdir real && {SO} other.cpp -o real/libother.so && {SO} area.cpp -Lreal -lother -Wl,-rpath,'$ORIGIN' -o real/libarea.so && ln -s real/libarea.so . && g++ main.cpp -larea {HERE} -Wl,-rpath-link,real -o app", "./app", "library-not-found", ("app",), "ln -s real/libother.so .", "libother.so", "app"),
    "$LIB": Failure(PAIR, f"{RESTORE} && g++ main.cpp -L. -larea -Wl,-rpath,'$ORIGIN/$LIB' -o app", "./app", "library-not-found", ("app",), "for d in lib64 lib/$(uname -m)-linux-gnu; do mkdir -p $d; cp libarea.so $d; done", healthy="app"),
    "a module without the C++ runtime": Failure({"m.cpp": "#include <string>\nstd::string text(5000, 'a');"}, "gcc -shared -fPIC m.cpp -o module.so && echo 'int main() { return 0; }' > a.c", "gcc a.c -Wl,--no-as-needed ./module.so -Wl,--allow-shlib-undefined && ./a.out", "not-linked", ("module.so", "."), f"{SO} m.cpp -o module.so", "-lstdc++", "module.so"),
    "a module without sqlite": Failure({"m.c": "#include <sqlite3.h>\nconst char* f() { return sqlite3_libversion(); }"}, "gcc -shared -fPIC m.c -o module.so", IMPORT, "not-linked", ("module.so", "fail.log", "."), "gcc -shared -fPIC m.c -lsqlite3 -o module.so", "-lsqlite3", "module.so"),
}  # fmt: skip
CMAKE = {
    "CMake forgets a library": cmake_case(PAIR, EXECUTABLE + "add_library(area STATIC area.cpp)\nadd_dependencies(app area)", EXECUTABLE + "add_library(area STATIC area.cpp)\ntarget_link_libraries(app area)", "not-linked", ("fail.log build",), "libarea.a"),
    "CMake, hidden by default": cmake_case(PAIR, "set(CMAKE_CXX_VISIBILITY_PRESET hidden)\n" + EXECUTABLE + "add_library(area SHARED area.cpp)\ntarget_link_libraries(app area)", EXECUTABLE + "add_library(area SHARED area.cpp)\ntarget_link_libraries(app area)", "hidden", ("fail.log build/libarea.so", "fail.log build")),
    "CMake, archives out of order": cmake_case({**PAIR, "area.cpp": "int other(); int area(int) { return other(); }"}, EXECUTABLE + "add_library(area area.cpp)\nadd_library(other other.cpp)\ntarget_link_libraries(app other area)", EXECUTABLE + "add_library(area area.cpp)\nadd_library(other other.cpp)\ntarget_link_libraries(app area other)", "link-order", ("fail.log build",)),
    "CMake, an archive's zlib": cmake_case({**PAIR, "area.cpp": ZLIB}, EXECUTABLE + "add_library(area area.cpp)\ntarget_link_libraries(app area)", EXECUTABLE + "add_library(area area.cpp)\ntarget_link_libraries(app area z)", "not-linked", ("fail.log", "fail.log build"), "-lz"),
    "CMake, a module forgets a library": cmake_case({**PAIR, "main.cpp": "int area(int); int run() { return area(0); }"}, "add_library(module MODULE main.cpp)\nadd_library(area SHARED area.cpp)", "add_library(module MODULE main.cpp)\nadd_library(area SHARED area.cpp)\ntarget_link_libraries(module area)", "not-linked", ("build", "fail.log build"), "libarea.so", then=" && " + IMPORT.replace("./module", "build/libmodule")),
}  # fmt: skip
KERNEL = "__global__ void k() {} int main() { k<<<1, 1>>>(); }"
CALLS_CUDA = 'extern "C" int cudaGraphGetId(), cudaFree(void*); int main(int n, char**) { return n > 5 && cudaFree(0) + cudaGraphGetId(); }'
CUDA_CASES = {
    "the CUDA runtime left off": Failure({"k.cu": KERNEL}, "nvcc -c k.cu", "g++ k.o", "not-linked", ("fail.log", "."), f"=g++ k.o -L{CUDA}/lib64 -L{CUDA}/lib -lcudart", "-lcudart", "k.o"),
    "the driver left off": Failure({"k.cu": "#include <cuda.h>\nint main() { return cuInit(0); }"}, "nvcc -c k.cu", "nvcc k.o", "not-linked", ("fail.log", "."), "=echo 'int cuInit() {}' | gcc -shared -xc - -o libcuda.so && nvcc k.o -L. -lcuda", "-lcuda", "k.o"),
    "never device-linked": Failure({"k.cu": KERNEL}, "nvcc -dc k.cu", f"g++ k.o -L{CUDA}/lib64 -L{CUDA}/lib -lcudart", "needs-device-link", ("fail.log", "k.o"), "=nvcc k.o"),
    "a module without the CUDA runtime": Failure({"k.cu": KERNEL}, "nvcc -shared -Xcompiler -fPIC -cudart none k.cu -o module.so", IMPORT, "not-linked", ("fail.log", "module.so"), "nvcc -shared -Xcompiler -fPIC k.cu -o module.so", "-lcudart", "module.so"),
    "a CUDA runtime that is too old": Failure({"main.cpp": CALLS_CUDA, "new.c": "int cudaFree() {} int cudaGraphGetId() {}", "old.c": "int cudaFree() {}"}, f"gcc -shared new.c -Wl,-soname,libcudart.so.99 -o libcudart.so.99 && g++ main.cpp ./libcudart.so.99 {HERE} -Wl,-z,now -o app && gcc -shared old.c -o libcudart.so.99", "./app", "version-mismatch", ("app",), "gcc -shared new.c -o libcudart.so.99", "cudaGraphGetId", "app"),
    "a CUDA runtime that is absent": Failure({"main.cpp": CALLS_CUDA, "new.c": "int cudaFree() {} int cudaGraphGetId() {}"}, f"gcc -shared new.c -Wl,-soname,libcudart.so.99 -o libcudart.so.99 && g++ main.cpp ./libcudart.so.99 {HERE} -o app && rm libcudart.so.99", "./app", "library-not-found", ("app", "fail.log"), "gcc -shared new.c -o libcudart.so.99", "libcudart.so.99", "app"),
}  # fmt: skip
