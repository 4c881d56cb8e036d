"""Groups, grids and hints."""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, opened, picked

from inspector.core.analysis.missing.products import Line, describe, products

TYPES = "float", "double", "int", "short", "long", "unsigned long long"


@given(st.sets(st.tuples(*[st.sampled_from("abcd")] * 3), min_size=1))
def test_products_cover_each_row_exactly_once(rows):
    assert sorted(row for box in products(sorted(rows)) for row in product(*box)) == sorted(rows)


def test_a_full_product_is_one_line():
    assert describe(list(product(("float", "int"), map(str, range(8))))) == [Line("<{float, int}, {0…7}> (16)")]


def test_a_group_leads_with_what_its_members_share(write):
    pairs = [pair for pair in product(TYPES, TYPES) if TYPES[-1] in pair]
    log = "".join(f"a.o:(.text+0x1): undefined reference to `Sort<{a}, {b}>::run({a}*)'\n" for a, b in pairs)
    (group,) = opened(write("a.log", log)).missing_groups()
    assert (group["family"], group["count"]) == ("Sort::run", 11)
    assert group["description"].startswith("All with unsigned long long; <") and group["description"].count("<") == 2


def test_the_grid_tells_defined_missing_and_unreferenced_apart(write):
    log = write("a.log", "a.o:(.text+0x1): undefined reference to `void geo::convert<int, char>(int const*, char*)'\n")
    grid = {row.pop("template arguments"): row for row in opened(log, EXAMPLES / "libgrid.so").grid("geo::convert")}
    assert grid["<int, ·>"] == {"char": "missing", "double": "defined", "float": "defined"}
    assert grid["<float, ·>"]["char"] == "unreferenced"


def test_hints_are_holes_and_lacking_architectures_and_never_missing(write):
    kernels = [
        (f"_Z1kI{a}{b}Evv", arch) for a, b in product("fdi", "sl") for arch in ("sm_80", "sm_90") if a + b != "dl"
    ]
    kernels.remove(("_Z1kIisEvv", "sm_90"))
    log = "".join(
        f"ptxas info    : Compiling entry function '{symbol}' for '{arch}'\nptxas info    : Used 8 registers\n"
        for symbol, arch in kernels
    )
    report = opened(write("a.log", log))
    assert picked(report.hints(), "kind", "name") == [
        ("architecture", "void k<int, short>()"),
        ("hole", "k<double, long>"),
    ]
    assert not len(report.missing())
