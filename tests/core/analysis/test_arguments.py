"""Template arguments as dimensions, on generated families whose drivers are known."""

import itertools
import json
import random

import pytest
from support import BUILT, FIXTURES, needs, opened, picked, shell

from inspector.core.names.arguments import varying_arguments
from inspector.core.names.declarations import templates_declared
from inspector.core.names.labels import short_names, sibling_labels

GRID = list(itertools.product(("float", "double", "int"), (32, 64, 96, 128), ("true", "false"), ("true", "false")))


@pytest.fixture
def family(write):
    def snapshot(spills, grid=GRID, code=repr, body=lambda *_: "code"):
        rows = [
            {
                "symbol": "void n::k<{}, n::Tile<8, {}>, {}, {}>()".format(*point), "arch": arch, "kind": "kernel",
                "spill_store_bytes": spills(*point) * scale, "code_hash": arch + code(point), "body": body(*point),
            }
            for point in grid
            for arch, scale in (("sm_80", 1), ("sm_90", 2))
        ]  # fmt: skip
        return write("family.json", json.dumps({"schema": 1, "rows": rows}))

    return snapshot


def effects(table):
    return {row["argument"]: row["effect"] for row in table}


def test_the_driver_comes_first_with_its_worst_value(family, kinspect):
    path = family(lambda t, k, a, b: 400 * (k == 96))
    table = opened(path).arguments()
    assert [table[0][key] for key in ("argument", "value", "count", "mean")] == ["2.2", "96", 24, 600]
    assert effects(table) == {"2.2": 1, "1": 0, "3": 0, "4": 0}
    assert "n::k spills only where Tile #2 = 96." in kinspect("arguments", path).out


@pytest.mark.parametrize("seed", range(30))
def test_sparse_noisy_and_confounded_grids(family, seed):
    chance = random.Random(seed)
    # The first flag goes with the driver nine times out of ten.
    grid = [point for point in GRID if chance.random() < (0.7 if (point[1] >= 96) == (point[2] == "true") else 0.1)]
    found = effects(opened(family(lambda t, k, a, b: 300 * (k >= 96) + chance.randrange(30), grid)).arguments())
    if any((k >= 96) != (a == "true") for _, k, a, _ in grid):
        assert next(iter(found)) == "2.2" and found["3"] < 0.2


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (lambda a, b: a == b == "true", "only where k #3 = true and k #4 = true"),
        (lambda a, b: a != b, "matter only together"),
    ],
)
def test_two_arguments_that_matter_together(family, kinspect, rule, words):
    path = family(lambda t, k, a, b: 100 * rule(a, b))
    assert set(picked(opened(path).arguments(), "argument", "together_with")) == {
        ("3", "4"),
        ("4", "3"),
        ("1", None),
        ("2.2", None),
    }
    assert words in kinspect("arguments", path).out


def test_stubs_are_left_out(family):
    path = family(lambda t, k, a, b: 50 * (t != "int"), body=lambda t, *_: "empty" if t == "int" else "code")
    assert set(effects(opened(path).arguments()).values()) == {0}


def test_an_argument_that_never_changes_the_code(family, kinspect):
    path = family(lambda *_: 0, code=lambda point: repr(point[:3]))
    assert {row["argument"] for row in opened(path).arguments() if row["changes_code"] is False} == {"4"}
    assert "k #4 of n::k never changes the code" in kinspect("arguments", path).out
    assert set(opened(family(lambda *_: 0)).arguments().column("changes_code")) == {True}
    assert set(opened("sm_90.log").arguments().column("changes_code")) == {None}


def test_constants_are_dropped_and_companions_folded():
    names = [f"void k<A<{n}, 1, B<{n}, {t}>>, 7, {2 * n}>()" for n in (1, 2) for t in ("int", "char")]
    assert [[place.path for place in found.places] for found in varying_arguments(names)] == [
        [(1, 3, 2)],
        [(3,), (1, 1), (1, 3, 1)],
    ]


@pytest.mark.parametrize(
    ("query", "count"),
    [("arg2.2:96", 24), ("arg2.2>64 arg1:int|float", 32), ("-arg3:true", 48), ("arg2:Tile<8, 32>", 24), ("arg2:tile", 96), ("arg2.2:9", 0), ("arg9:1", 0)],
)  # fmt: skip
def test_the_filter(family, query, count):
    assert len(opened(family(lambda *_: 0)).kernels(query)) == count


def test_the_family_as_a_table():
    table = opened("sm_90.cubin").arguments(table=True, headers=FIXTURES / "src")
    assert picked(table, "T", "N") == [("double", "16"), ("double", "4"), ("float", "28"), ("float", "4")]
    assert table[0]["N"] == "16" and table[0]["spills"] > 0


def test_names_come_from_the_source_that_the_line_table_names(write):
    binary = write("a.cubin", (BUILT / "sm_90.cubin").read_bytes())
    assert set(opened(binary).arguments().column("parameter")) == {None}
    write("spills.cu", (FIXTURES / "src" / "spills.cu").read_text())
    assert set(picked(opened(binary).arguments(), "argument", "parameter")) == {("1", "T"), ("2", "N")}


@pytest.mark.parametrize(
    "header",
    [
        "namespace other { template <class A, int B> void blend(); }",
        "namespace demo { template <class A> void blend(); }",
        "namespace demo { template <class A, int B> void blend(); template <class C, int D> void blend(int); }",
        "namespace demo { // template <class A, int B> void blend();\n }",
    ],
)
def test_a_name_is_never_guessed(write, header):
    table = opened("sm_75.cubin").arguments(headers=write("include/a.h", header).parent)
    assert set(table.column("parameter")) == {None}


@needs("clang++-19", "ld.lld-19")
def test_names_come_from_debug_information(tmp_path):
    (tmp_path / "a.hip").write_text((FIXTURES / "src" / "amd.hip").read_text())
    shell(
        "clang++-19 -x hip -nogpulib -nogpuinc --cuda-device-only -O2 -g --offload-arch=gfx90a a.hip -o a.bundle; rm a.hip",
        tmp_path,
    )
    assert set(opened(tmp_path / "a.bundle").arguments().column("parameter")) == {"N"}


def test_declarations_as_libraries_write_them():
    source = """
        namespace a::b { struct Outer {
            template <typename T, int = 3, bool Flag = (1 > 2), template <class> class Op = Less<int>, class... Rest>
            C10_LAUNCH_BOUNDS_1(f(T, 2)) static __global__ std::enable_if_t<ok<T>(), void> __launch_bounds__(8) run(T) {}
        };
        template <unsigned int, std::size_t Size> struct ALIGN(8) API Tile final : Base<1> {};
        template <class X> struct Tile<X, 1> {};
        }"""
    assert [found[:2] for found in templates_declared(source)] == [
        (("a", "b", "Outer", "run"), ("T", None, "Flag", "Op", "Rest...")),
        (("a", "b", "Tile"), (None, "Size")),
    ]


def test_labels_keep_the_operation_and_every_flag():
    shape = "void e::Kernel<e::Evaluator<e::Assign<e::Map<{0}, 2, 16>, e::{1}<e::Map<{0}, 2, 16> const, long>>>>()"
    names = [shape.format(t, op) for t in ("half", "float") for op in ("TensorBroadcastingOp", "TensorCwiseNullaryOp")]
    assert sibling_labels(names)[:2] == ["<…half, TensorBroadcastingOp>", "<…half, TensorCwiseNullaryOp>"]
    names = [
        f"void k<library::detail::Traits<64, 128, 4>, {', '.join(flags)}>()"
        for flags in itertools.product(("true", "false"), repeat=4)
    ]
    assert sibling_labels(names)[1] == "<…T, T, T, F>"
    for width in (12, 20, 40):
        short = short_names(names, width)
        assert len(set(short)) == 16 and max(map(len, short)) <= width
