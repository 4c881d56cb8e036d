"""Host formats, archives and folders."""

import gzip
import io
import shutil
import tarfile

import pytest
from support import BUILT, RESOURCES, needs, opened, picked, shell
from support.packing import zipped


@pytest.mark.parametrize(
    ("name", "format_name"),
    [
        ("libgrid.so", "ELF shared library"),
        ("grid.dll", "Windows DLL"),
        ("grid.lib", "archive"),
        ("libgrid.dylib", "Mach-O library"),
        ("grid-universal.o", "Mach-O universal"),
        ("libgrid-bsd.a", "archive"),
    ],
)
def test_exports_are_read_whatever_the_file_is_called(write, name, format_name):
    report = opened(write("anything.txt", (BUILT / name).read_bytes()))
    assert report.summary()[0]["format"] == format_name
    assert set(picked(report.symbols('"Grid<int>::sum"'), "family", "defined")) == {("geo::Grid::sum", True)}


@pytest.mark.parametrize(
    ("user", "library"),
    [
        ("grid_user.o", "libgrid.so"),
        ("grid_user.obj", "grid.lib"),
        ("grid_user.obj", "grid.dll"),
        ("user.dll", None),  # finds grid.dll beside it
        ("grid_user-macos.o", "libgrid.dylib"),
        ("grid_user-macos.o", "grid-universal.o"),
        ("grid_user-macos.o", "libgrid-bsd.a"),
    ],
)
def test_imports_of_each_format_feed_the_missing_panel(user, library):
    missing = opened(*filter(None, (user, library))).missing()
    assert picked(missing, "family", "cause") == [
        ("geo::Grid::operator<", "not-instantiated"),
        ("geo::Grid::sum", "not-instantiated"),
    ]


def test_a_dll_whose_dependency_is_absent_is_unchecked(write):
    report = opened(write("user.dll", (BUILT / "user.dll").read_bytes()))
    assert (len(report.missing()), len(report.unchecked())) == (0, 3)
    assert len(opened(report.sources[0].path, library_folders=[BUILT]).missing()) == 2


@needs("nm")
@pytest.mark.parametrize(("name", "flags"), [("libspills.so", "-D"), ("grid_user.o", ""), ("device_user.o", "")])
def test_host_symbols_equal_nm(name, flags):
    lines = shell(f"nm {flags} -P {name}", BUILT).stdout.splitlines()
    expected = sorted(((line.split()[0].partition("@")[0], line.split()[1] not in "Uwv") for line in lines), key=repr)
    assert picked((row for row in opened(name).symbols() if row["side"] == "host"), "symbol", "defined") == expected


@needs("ar")
@pytest.mark.parametrize("flags", ["rc", "rcT"])
def test_gnu_and_thin_archives(tmp_path, flags):
    shutil.copy(BUILT / "device_user.o", tmp_path / "a-member-with-a-long-name.o")
    shutil.copy(BUILT / "device_library.o", tmp_path / "b.o")
    shell(f"ar {flags} lib.a a-member-with-a-long-name.o b.o", tmp_path)
    report = opened(tmp_path / "lib.a")
    assert {row["member"] for row in report.kernels()} == {"a-member-with-a-long-name.o", "b.o"}
    assert picked(report.missing("scale"), "name") == [("double scale<double>(double)",)]


def test_wheels_tars_and_gzip_files(write):
    library = (BUILT / "libspills.so").read_bytes()
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.add(BUILT / "libspills.so", "lib/libspills.so")
    wheel = zipped(
        {
            "p/lib.so": library,
            "p/__init__.py": "# undefined reference to `x'",
            "p/d.bc": b"BC\xc0\xde",
            "p-1.dist-info/WHEEL": "1",
        }
    )
    for content in (wheel, buffer.getvalue(), gzip.compress(library), zipped({"inner.whl": wheel})):
        report = opened(write("packed", content))
        assert picked(report.kernels(), *RESOURCES) == picked(opened("libspills.so").kernels(), *RESOURCES)
        assert not len(report.missing())


def test_a_folder_gives_its_binaries_and_logs_once_each(tmp_path, write):
    write("build/lib/libspills.so.1", (BUILT / "libspills.so").read_bytes())
    (tmp_path / "build/lib/libspills.so").symlink_to("libspills.so.1")
    (tmp_path / "build/loop").symlink_to(".")
    write("build/link.log", (BUILT / "bfd.log").read_bytes())
    write("build/notes.cpp", "// undefined reference to `other()'")
    write("build/picture.png", bytes(range(256)))
    assert picked(opened(tmp_path / "build").summary(), "source") == [("lib/libspills.so.1",), ("link.log",)]


def test_namesakes_are_told_apart(write):
    paths = [write(f"{folder}/k.cubin", (BUILT / f"{folder}.cubin").read_bytes()) for folder in ("sm_75", "sm_90")]
    assert set(picked(opened(*paths).kernels(), "source")) == {("sm_75/k.cubin",), ("sm_90/k.cubin",)}
