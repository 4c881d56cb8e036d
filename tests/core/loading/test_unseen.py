"""Whatever could hold code or figures is read, or else said. Each broken input has a healthy twin."""

import bz2
import gzip
import json
import lzma
import os
import struct

import pytest
import zstandard
from support import BUILT, RESOURCES, needs, opened, picked, shell
from support.packing import tarred, zipped

from inspector.core.model import limits

CUBIN = (BUILT / "sm_75.cubin").read_bytes()
LIMIT = "--max-registers", 255
QUIET_LOG = (BUILT / "sm_75.log").read_text()


def assert_incomplete(outcome, said):
    assert outcome.status == 2 and said in outcome.err and "passed" not in outcome.out + outcome.err


def test_concatenated_images_equal_separate_ones():
    together, apart = opened("concat.fatbin"), opened("unconcat.fatbin")
    assert b"\0\1\1\1" in (BUILT / "concat.fatbin").read_bytes()[16:] and not together.unseen
    assert picked(together.kernels(), *RESOURCES) == picked(apart.kernels(), *RESOURCES) != []
    assert picked(together.compat("B200"), "status", "available") == picked(apart.compat("B200"), "status", "available")
    assert sum(together.sizes().columns["stored_bytes"]) == (BUILT / "concat.fatbin").stat().st_size


def test_clangs_offloading_section_is_read():
    assert picked(opened("offloading.o").kernels(), *RESOURCES) == picked(opened("sm_75.cubin").kernels(), *RESOURCES)


def test_the_symbols_of_an_lto_object_are_read(kinspect):
    expected = picked(opened("grid_user.o", "libgrid.so").missing(), "symbol")
    assert picked(opened("grid_user-lto.o", "libgrid.so").missing(), "symbol") == expected != []
    assert kinspect("check", "--no-missing", BUILT / "grid_user-lto.o").status == 1


@pytest.mark.parametrize(
    ("name", "said"),
    [("device_library-lto.o", "LTO IR"), ("hip-rdc.o", "LLVM bitcode"), ("hip-offloading.o", "LLVM bitcode")],
)
def test_code_that_is_not_machine_code_yet(kinspect, name, said):
    inputs = BUILT / "sm_75.cubin", BUILT / name
    assert_incomplete(kinspect("check", *inputs, *LIMIT), said)
    listing = kinspect("kernels", *inputs)
    assert listing.status == 0 and said in listing.err
    assert said in kinspect("spills", *inputs, "--format", "markdown").out


def test_an_exception_can_excuse_an_architecture(kinspect, write):
    rules = write("a.toml", '[[exception]]\nfamily = "*"\narch = "lto_*"\nignore = true\n')
    assert (
        kinspect("check", BUILT / "sm_75.cubin", BUILT / "device_library-lto.o", *LIMIT, "--config", rules).status == 0
    )


def test_an_unknown_kind_of_image(kinspect, write):
    data = bytearray((BUILT / "zstd.fatbin").read_bytes())
    assert kinspect("check", write("a.fatbin", data), *LIMIT).status == 0
    struct.pack_into("<H", data, 16, 0x4000)
    assert_incomplete(kinspect("check", write("a.fatbin", data), *LIMIT), "kind 0x4000")


def test_what_was_not_read_travels_with_a_snapshot(kinspect, write):
    saved = kinspect("kernels", BUILT / "sm_75.cubin", BUILT / "hip-rdc.o", "--format", "json").out
    assert json.loads(saved)["unseen"][0]["source"] == "hip-rdc.o"
    assert kinspect("kernels", write("a.json", saved), "--format", "json").out == saved
    assert_incomplete(kinspect("check", write("a.json", saved), *LIMIT), "bitcode")


@pytest.fixture
def build(write, tmp_path):
    """A folder that passes, full of files that are none of our business."""
    for name, content in {
        "k.cubin": CUBIN,
        "libgrid.so": (BUILT / "libgrid.so").read_bytes(),
        "config.log": "a.o: undefined reference to `probe'",
        "CMakeFiles/CMakeError.log": "/usr/bin/ld: cannot find -lpthreads",
        "meson-logs/meson-log.txt": "a.o: undefined reference to `probe'",
        "teapot.obj": "v 0 0 1\n",
        "libm.so": "/* GNU ld script */\nGROUP ( libm.so.6 )\n",
        "._libfoo.so": b"\0\5\x16\7" + bytes(99),
        "stamp": "",
        "empty.log": "",
        "data.csv.xz": lzma.compress(b"1,2\n"),
        "sources.tar.gz": gzip.compress(tarred({"a.cpp": b"int a;"})),
        "weights.bin": bytes(range(256)),
    }.items():
        write(f"build/{name}", content)
    return tmp_path / "build"


def test_a_real_build_folder_passes_quietly(kinspect, build):
    assert kinspect("check", build, *LIMIT, "--no-missing") == (0, "", "kinspect: Check passed.\n")


@pytest.mark.parametrize("pack", ["folder", "zip", "tar"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("libfoo.so", b""),
        ("libfoo.so.1.2", bytes(5000)),
        ("foo.dll", b"version https://git-lfs.github.com/spec/v1\n"),
        ("foo.o", b"\0asm\1\0\0\0"),
        ("build.log", bytes(range(32)) * 50),
        ("libs.7z", b"7z\xbc\xaf\x27\x1c" + bytes(50)),
        ("libs.tar.zst", zstandard.compress(tarred({"k.cubin": CUBIN}))[:-50]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_should_have_been_read(kinspect, write, build, pack, name, content):
    write(f"build/{name}", content)
    members = {"k.cubin": CUBIN, name: content}
    path = build if pack == "folder" else write("packed", zipped(members) if pack == "zip" else tarred(members))
    assert_incomplete(kinspect("check", path, *LIMIT), name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tar.xz", lzma.compress(tarred({"k.cubin": CUBIN}))),
        ("a.tar.bz2", bz2.compress(tarred({"k.cubin": CUBIN}))),
        ("a.tar.zst", zstandard.compress(tarred({"k.cubin": CUBIN}))),
        ("build-config.log", QUIET_LOG),
        ("CompilerIdeas.log", QUIET_LOG),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_more_that_a_folder_can_hold(write, name, content):
    assert picked(opened(write(f"build/{name}", content).parent).spills("stores>0"), "symbol") == picked(
        opened("sm_75.log").spills(), "symbol"
    )


@needs("ln")
def test_links_in_a_folder(kinspect, build, write):
    (build / "source").symlink_to("..")
    (build / "compile_commands.json").symlink_to("gone.json")
    elsewhere = write("elsewhere/k.cubin", (BUILT / "sm_90.cubin").read_bytes()).parent
    assert kinspect("check", build, *LIMIT).status == 0
    (build / "out").symlink_to(elsewhere)
    assert ("out/k.cubin", "sm_90") in picked(opened(build).kernels(), "source", "arch")
    (build / "libfoo.so").symlink_to("libfoo.so.1")
    assert_incomplete(kinspect("check", build, *LIMIT), "libfoo.so.1, which does not exist")


@pytest.mark.parametrize("denied", ["stat", "scandir"])
def test_a_folder_that_may_not_be_searched(kinspect, build, write, monkeypatch, denied):
    """Without the permission to search a folder its files can be listed, but not opened."""
    write("build/private/libfoo.so", CUBIN)
    allowed = getattr(os, denied)

    def guarded(path, *arguments, **options):
        if str(path).endswith("private" if denied == "scandir" else "libfoo.so"):
            raise PermissionError(13, "Permission denied", path)
        return allowed(path, *arguments, **options)

    monkeypatch.setattr(os, denied, guarded)
    assert_incomplete(kinspect("check", build, *LIMIT), "Permission denied")


@pytest.mark.parametrize("into_header", [0, 100])
def test_a_tar_that_breaks_off(kinspect, write, into_header):
    data = tarred({"a.cubin": CUBIN, "b.cubin": CUBIN})
    assert kinspect("check", write("a.tar", data), *LIMIT).status == 0
    assert_incomplete(
        kinspect("check", write("a.tar", data[: data.index(b"b.cubin") + into_header]), *LIMIT), "breaks off"
    )


@needs("tar")
@pytest.mark.parametrize("kind", ["gnu", "posix"])
def test_a_sparse_member_of_a_tar(write, tmp_path, kind):
    os.truncate(write("k.cubin", CUBIN), 1 << 20)
    shell(f"tar --format={kind} -cSf a.tar k.cubin", tmp_path)
    assert (tmp_path / "a.tar").stat().st_size < 1 << 20
    assert picked(opened(tmp_path / "a.tar").kernels(), *RESOURCES) == picked(
        opened("sm_75.cubin").kernels(), *RESOURCES
    )


@pytest.mark.parametrize(
    "line",
    [
        "/usr/bin/ld: cannot find -lnope: No such file or directory",
        "/usr/bin/ld.gold: error: cannot find -lnope",
        "/usr/bin/x86_64-linux-gnu-ld: cannot find crt1.o",
        "ld.lld: error: unable to find library -lnope",
        "ld: library not found for -lnope",
        "ld: library 'nope' not found",
        "mold: fatal: library not found: nope",
        "LINK : fatal error LNK1181: cannot open input file 'nope.lib'",
        "ld.lld: error: too many errors emitted, stopping now (use --error-limit=0 to see all errors)",
        "nvcc fatal   : Unsupported gpu architecture 'compute_30'",
        "collect2: error: ld returned 1 exit status",
        "make[2]: *** [Makefile:3: a.o] Error 1",
        "ninja: build stopped: subcommand failed.",
        "#9 12.5 [output clipped, log limit 2MiB reached]",
        "x" * limits.LINE_BYTES + " a.o: undefined reference to `f' " + "x" * limits.LINE_BYTES,
        "x" * (3 << 20) + " a.o: undefined reference to `f' " + "x" * (3 << 20),
    ],
    ids=lambda line: line[:40],
)
def test_a_log_that_is_not_the_whole_story(kinspect, write, line):
    assert_incomplete(kinspect("check", write("a.log", f"{QUIET_LOG}{line}\n"), *LIMIT), "a.log: ")


@pytest.mark.parametrize(
    "line",
    [
        "/usr/bin/ld: warning: cannot find entry symbol _start; defaulting to 0000000000401000",
        "-- cannot find Doxygen, skipping the manual",
        "make: [Makefile:9: clean] Error 1 (ignored)",
        "fatal: not a git repository",
        "g++ -Wfatal-errors" + " a.o" * limits.LINE_BYTES,
    ],
    ids=lambda line: line[:40],
)
def test_a_log_that_only_looks_so(kinspect, write, line):
    assert kinspect("check", write("a.log", f"{QUIET_LOG}{line}\n"), *LIMIT).status == 0


def test_an_all_clear_says_what_it_leaves_out(kinspect):
    outcome = kinspect("missing", BUILT / "libgrid.so", BUILT / "hip-rdc.o")
    assert "leaves out 1 part" in outcome.err and "leaves out" not in kinspect("missing", BUILT / "libgrid.so").err
