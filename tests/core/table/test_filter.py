"""A filter works wherever it has a meaning, and is an error elsewhere."""

import pytest
import stringzilla
from hypothesis import given
from hypothesis import strategies as st
from support import BUILT, EXAMPLES, opened, picked

OLD, NEW = EXAMPLES / "stencil-baseline.json", EXAMPLES / "stencil.fatbin"


def test_a_diff_is_filtered_by_either_side():
    old, new = opened(OLD), opened(NEW)
    spilling = [row for row in old.diff(new) if row["old_spill_store_bytes"] or row["new_spill_store_bytes"]]
    assert 0 < len(spilling) < len(old.diff(new)) and list(old.diff(new, "spills>0")) == spilling
    assert picked(new.diff(old, "spills>0"), "symbol", "arch") == picked(spilling, "symbol", "arch")
    assert len(old.diff(new, "-spills>0")) == len(old.diff(new)) - len(spilling)


def test_other_tables_are_filtered_by_their_functions():
    report = opened("libspills.so")
    assert picked(report.compat("A100", "spills>0"), "symbol") == picked(
        report.spills("arch:sm_80 kind:kernel"), "symbol"
    )
    low = picked(report.occupancy(filter="occupancy<100"), "symbol", "arch")
    assert picked(report.kernels("occupancy<100"), "symbol", "arch") == low


@pytest.mark.parametrize(
    ("command", "query", "said"),
    [
        ("kernels", "spill>0", "did you mean `spills`"),
        ("kernels", "spill > 0", "did you mean `spills`"),
        ("kernels", "reg<32", "did you mean `regs`"),
        ("kernels", "-archs:sm_90", "did you mean `arch`"),
        ("kernels", "weight>3", "no field"),
        ("kernels", "spills>many", "with a number"),
        ("kernels", "spills>", "with a number"),
        ("kernels", "arch>80", "arch:TEXT"),
        ("kernels", "cause:hidden", "no such field"),
        ("symbols", "spills>0", "no such field"),
        ("missing", "regs>0", "no such field"),
        ("sizes", "status:jit", "no such field"),
        ("check --no-missing", "spills>0", "no such field"),
        ("kernels", r"/(a)\1/", "RE2"),
        ("kernels", "/a{,2}/", "{0,N}"),
    ],
)
def test_a_filter_without_a_meaning(kinspect, command, query, said):
    outcome = kinspect(*command.split(), BUILT / "libspills.so", "--filter", query)
    assert outcome.status == 2 and said in outcome.err and not outcome.out


@pytest.mark.parametrize(
    "query", ["fir<64", "size<0>", "abi:cxx11", "[abi:cxx11]", "operator>", "operator>=", "operator==", "ns::fir"]
)
def test_parts_of_names_are_no_fields(write, query):
    names = "ns::fir<64>", "size<0>", "f[abi:cxx11]", "operator>=", "operator=="
    log = write("a.log", "".join(f"function 1 ({name}(int)) has argc = 1\n" for name in names))
    assert len(opened(log).kernels(query)) == 1


def test_no_match_is_not_called_no_change(kinspect):
    assert "No change matches the filter" in kinspect("diff", OLD, NEW, "--filter", "nonesuch").err


@pytest.mark.parametrize("pattern", ["/(.*)*x$/", r"/.*<.*,.*,.*,.*>.*\d$/", "/(a+)+x/"])
def test_no_pattern_backtracks(write, pattern):
    """With backtracking, each of these would take longer than the tests may."""
    name = "x<" + "a, " * 3000 + "a" * 100 + ">(int)"
    assert not len(opened(write("a.log", f"function 1 ({name}) has argc = 1\n")).kernels(pattern))


@given(st.lists(st.sampled_from(b"cuda_<\xff"), min_size=70, max_size=400).map(bytes), st.data())
def test_stringzilla_searches_as_python_does(text, data):
    """Releases before 4.6.1 do not."""
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    for size in range(1, 7):
        needle = text[end - size : end] or b"c"
        assert stringzilla.Str(text).find(needle, start) == text.find(needle, start)
        assert stringzilla.Str(text).rfind(needle, start, end) == text.rfind(needle, start, end)
        assert stringzilla.contains(text, needle, start, end) == (needle in text[start:end])
