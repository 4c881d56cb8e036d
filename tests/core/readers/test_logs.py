"""Each dialect, in the forms that its tool writes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BUILT, RESOURCES, needs, one, opened, picked, ptxas_says, shell
from support.log_forms import FORMS, LESS, SUM

from inspector.core.readers.logs.log import DIALECTS
from inspector.core.readers.logs.scanning import essential


@pytest.mark.parametrize("name", ["sm_35-ptxas-11.8", "sm_60", "sm_90", "sm_120a"])
def test_ptxas(name):
    columns = "stack_bytes", "spill_store_bytes", "spill_load_bytes", "registers", "shared_bytes"
    rows = opened(f"{name}.log").kernels()
    assert {row["symbol"]: tuple(map(row.get, columns)) for row in rows} == ptxas_says(
        (BUILT / f"{name}.log").read_text()
    )
    assert {row["arch"] for row in rows} == {name.partition("-")[0]}
    assert one(rows, "churn")["kind"] == "device"


@pytest.mark.parametrize(
    ("log", "binary"),
    [
        ("libspills.log", "libspills.so"),
        ("libspills.cuobjdump.txt", "libspills.so"),
        ("sm_90-ptxas-12.4.log", "sm_90-ptxas-12.4.cubin"),
        ("gfx90a.log", "gfx90a.hsaco"),
        ("nvlink.log", "nvlink.cubin"),
    ],
)
def test_a_log_and_its_binary_complete_each_other(log, binary):
    alone, together = opened(binary).kernels("kind:kernel"), opened(log, binary).kernels("kind:kernel")
    assert picked(together, "symbol", "arch", "code_bytes", "copies") == picked(
        alone, "symbol", "arch", "code_bytes", "copies"
    )
    assert all(row["log"] == log and row["log_line"] for row in together)
    assert not len(opened(log, binary).kernels("spills=unknown"))


def test_the_log_of_another_build_stays_apart(write):
    log = write("other.log", (BUILT / "sm_75.log").read_text().replace("Used 24", "Used 25"))
    assert picked(opened(log, "sm_75.cubin").kernels("caller"), "registers") == [(24,), (25,)]


def test_nvlink_has_the_last_word_on_registers():
    columns = "symbol", "registers", "total_stack_bytes", "shared_bytes", "spill_store_bytes"
    assert picked(opened("nvlink.log").kernels("kind:kernel"), *columns) == picked(
        opened("nvlink.cubin").kernels("kind:kernel"), *columns
    )


def test_spill_warnings_alone(write):
    lines = [line for line in (BUILT / "libspills.log").read_text().splitlines() if "warning" in line]
    columns = "symbol", "spill_store_bytes", "spill_load_bytes"
    assert set(picked(opened(write("w.log", "\n".join(lines))).spills(), *columns)) == set(
        picked(opened("libspills.so").spills("stores>0"), *columns)
    )


def test_warnings_about_local_memory(write):
    log = (
        "ptxas warning : Local memory used for function 'k', size of stack frame: 96 bytes\n"
        "ptxas warning : Registers are spilled to local memory in function 'k', 8 bytes spill stores, 4 bytes spill loads\n"
    )
    assert picked(opened(write("w.log", log)).kernels(), *RESOURCES) == [("k", None, None, 96, 8, 4, None)]


def test_the_oldest_assemblers(write):
    log = "ptxas info : Compiling entry function 'k' for 'sm_10'\nptxas info : Used 4 registers, 48+16 bytes smem\n"
    assert picked(opened(write("w.log", log)).kernels(), *RESOURCES) == [("k", "sm_10", 4, None, None, None, 64)]


@needs("c++filt")
@pytest.mark.parametrize(
    ("log", "binary"),
    [("sm_90.log", "sm_90.cubin"), ("gfx90a.log", "gfx90a.hsaco"), ("libspills.cuobjdump.txt", "libspills.so")],
)
def test_a_log_that_went_through_cxxfilt(write, log, binary):
    filtered = write("a.log", shell(f"c++filt < {log}", BUILT).stdout)
    assert picked(opened(filtered).kernels(), "name", *RESOURCES[1:]) == picked(
        opened(log).kernels(), "name", *RESOURCES[1:]
    )
    assert picked(opened(filtered, binary).kernels(), *RESOURCES) == picked(opened(log, binary).kernels(), *RESOURCES)


def test_ptxas_pasted_as_one_paragraph(write):
    log = write("a.log", " ".join((BUILT / "sm_90.log").read_text().split()))
    assert picked(opened(log).kernels(), *RESOURCES) == picked(opened("sm_90.log").kernels(), *RESOURCES)


def test_a_condensed_report(write):
    log = write("r.log", "_Z1fIfEvv    24 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads\n")
    assert picked(opened(log).kernels(), *RESOURCES, "kind") == [("_Z1fIfEvv", None, None, 24, 8, 12, None, None)]


def test_a_registration_trace(write):
    rows = opened(write("t.log", "function 0 (_Z1fIfEvPT_i) has argc = 2\n" * 2)).kernels()
    assert picked(rows, "name", "kind", "argument_count", "copies", "registers") == [
        ("void f<float>(float*, int)", "kernel", 2, 2, None)
    ]


def test_a_cuobjdump_symbol_dump(write):
    def member(name, symbols):
        return f"member libk.a:{name}:\n\nFatbin elf code:\n================\narch = sm_52\n\nsymbols:\n{symbols}\n"

    dump = member("a.o", """\
STT_FUNC         STB_GLOBAL STO_ENTRY      _Z3runv
STT_FUNC         STB_GLOBAL STV_DEFAULT  U _Z4helpv
STT_FUNC         STB_GLOBAL STV_DEFAULT  U _Z4lostv
STT_FUNC         STB_GLOBAL STV_DEFAULT  U free
""") + member("b.o", "STT_FUNC         STB_GLOBAL STV_DEFAULT    _Z4helpv\n")  # fmt: skip
    report = opened(write("dump.log", dump))
    assert picked(report.kernels(), "name", "kind", "member") == [
        ("help()", "device", "b.o"),
        ("run()", "kernel", "a.o"),
    ]
    assert picked(report.missing(), "name") == [("lost()",)]


def test_loose_notes_give_whole_names_only(write):
    notes = "kernelName: _ZN3geo4fillIfEEvPT_\nthen _ZN3geo4fillIfEEvPT__0_1, cut to _ZN3geo4fi and _ZN3geo4fillIfEE.\n"
    assert picked(opened(write("notes", notes)).kernels(), "name") == [("void geo::fill<float>(float*)",)]


def test_a_log_with_nothing_to_find_says_so(kinspect, write):
    outcome = kinspect("kernels", write("quiet.log", "[100%] Built target all\n"))
    assert (outcome.status, outcome.out) == (0, "") and "nothing found" in outcome.err and "-Xptxas -v" in outcome.err


@pytest.mark.parametrize(
    ("linker", "referrer"),
    [
        ("bfd", "grid_user.o: total() at ././grid_user.cpp:5"),
        ("gold", "./grid_user.cpp:5"),
        ("lld", "grid_user.o: total() at ./grid_user.cpp:5"),
        ("mold", "grid_user.o: total() at grid_user.cpp"),
        ("lld-link", "grid_user.obj: int total()"),
        ("ld64-lld", "grid_user-macos.o: total()"),
    ],
)
def test_real_linkers(linker, referrer):
    missing = opened(f"{linker}.log").missing()
    assert len(missing) == 2 and one(missing, SUM)["referenced_by"] == one(missing, LESS)["referenced_by"] == [referrer]
    assert ("did you mean" in (one(missing, SUM)["hint"] or "")) == (linker in ("lld", "ld64-lld"))


def test_all_linkers_and_the_objects_name_the_same_two_symbols():
    logs = [f"{linker}.log" for linker in ("bfd", "gold", "lld", "mold", "lld-link", "ld64-lld")]
    assert len(opened(*logs, "grid_user.o", "grid_user.obj", "libgrid.so", "grid.lib").missing()) == 2


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_an_undefined_symbol(write, form):
    (row,) = opened(write("a.log", f"Linking\n{FORMS[form]}\nmake: *** Error 1\n")).missing()
    assert row["name"].endswith(SUM) and row["family"] == "geo::Grid::sum"
    assert len(row["referenced_by"]) == 1 and "main" in row["referenced_by"][0]
    assert "sum" in FORMS[form].splitlines()[row["log_line"] - 2]


def test_the_triggers_stay_within_the_reach_of_the_fast_search():
    triggers = essential([trigger for dialect in DIALECTS for trigger in dialect.triggers])
    assert min(len(trigger.encode()) for trigger in triggers) >= 4


def test_talk_about_errors_is_no_error(write):
    text = (
        "checking for undefined symbols... no\nan undefined reference to the manual\n"
        "a.cpp:3: warning: undefined behaviour\n-Wl,--no-undefined\nm.cpp: more undefined references to `f()' follow\n"
    )
    assert not len(opened(write("a.log", text)).missing())


@given(st.lists(st.integers(0, 60), max_size=4), st.integers(0, 60))
def test_whole_entries_read_as_their_single_lines_do(tmp_path_factory, lost, shift):
    """A space before each line keeps ptxas's entries from being taken at once."""
    lines = [line for at, line in enumerate((BUILT / "libspills.log").read_text().splitlines()) if at not in lost]
    lines = lines[:shift] + lines[shift + 2 : shift + 4] + lines[shift : shift + 2] + lines[shift + 4 :]
    path, results = tmp_path_factory.mktemp("log") / "a.log", []
    for margin in ("", " "):
        path.write_text("".join(f"{margin}{line}\n" for line in lines))
        results.append(list(opened(path).kernels()))
    assert results[0] == results[1]
