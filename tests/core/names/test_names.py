import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.core.names import labels, layout, spelling
from inspector.core.names.demangle import demangle
from inspector.core.names.structure import family, parse


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("void a::b<int, c<d>>::f<(e)1>(int) const &", "a::b::f"),
        ("(anonymous namespace)::k<float>(float*)", "(anonymous namespace)::k"),
        ("std::enable_if<(3) < (4), int>::type n::f<3>()", "n::f"),
        ("bool n::operator< <int>(n::A<int>, n::A<int>)", "n::operator<"),
        ("n::A<int>::operator()(int)", "n::A::operator()"),
        ("n::A::operator unsigned long() const", "n::A::operator unsigned long"),
        ("operator new[](unsigned long)", "operator new[]"),
        ("int (*n::pick<int>(int))(int)", "n::pick"),
        ("vtable for n::A<int>", "n::A"),
        ("n::name[abi:cxx11]()", "n::name"),
        ("n::f(int)::'lambda'(float)::operator()(float) const", "n::f::{lambda}::operator()"),
        ("plain_c", "plain_c"),
    ],
)
def test_family(name, expected):
    assert family(name) == expected


@pytest.mark.parametrize(
    "spellings",
    [
        (
            "void f<A<int> >(A<int> const&)",
            "f<A<int>>(A<int> const &)",
            "_Z1fI1AIiEEvRKT_",
            "??$f@U?$A@H@@@@YAXAEBU?$A@H@@@Z",
        ),
        ("void f<(bool)1, 4u>()", "void f<true, 4>(void)", "__Z1fILb1ELj4EEvv"),
        ("g(std::string)", "g(std::basic_string<char, std::char_traits<char>, std::allocator<char> >)", "_Z1gSs"),
    ],
)
def test_spellings_of_one_name_have_one_key(spellings):
    assert len({spelling.key(parse(demangle(text))) for text in spellings}) == 1


types = st.recursive(
    st.sampled_from(["int", "unsigned long long", "n::A", "float const*", "4", "(n::E)2", "void (*)(int, char)"]),
    lambda inner: st.lists(inner, min_size=1, max_size=3).map(lambda items: f"n::T<{', '.join(items)}>"),
    max_leaves=12,
)


@given(st.lists(types, min_size=1, max_size=4), st.lists(types, max_size=3), types)
def test_a_name_splits_into_what_it_was_made_of(arguments, parameters, returns):
    returns = f"R<{returns}>"
    structure = parse(f"{returns} a::f<{', '.join(arguments)}>({', '.join(parameters)})")
    assert (structure.returns, structure.arguments, structure.parameters) == (
        returns,
        tuple(arguments),
        tuple(parameters),
    )


@given(st.sets(st.lists(types, min_size=1, max_size=3).map(", ".join), min_size=1, max_size=6))
def test_siblings_get_different_labels(argument_lists):
    assert len(set(labels.sibling_labels([f"void f<{text}>()" for text in argument_lists]))) == len(argument_lists)


@given(st.text("ab:<>(){}, *&[]'`-", max_size=40))
def test_any_text_has_a_family_and_survives_being_laid_out(text):
    assert isinstance(family(text), str) and parse(text).scopes
    assert "".join(layout.folded(text, 99)).replace(" ", "") == text.replace(" ", "")


def test_long_siblings_show_only_what_differs():
    names = [f"void eval<Assign<{'Map<Tensor<1, 0, long>>, ' * 40}Op<{op}>>>()" for op in ("sum_op", "max_op")]
    assert labels.sibling_labels(names) == ["<…sum_op>", "<…max_op>"]
    assert layout.folded(names[0], 1) == ["void eval<Assign<…>>()"]


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5 gives wrong matches for that, and CI may run a later one."""
    sources = Path(inspector.__file__).parent.rglob("*.py")
    assert not [
        path.name for path in sources if re.search(r"(?<![\\.])\)(?:[*+?]|\{[\d,]+\})\+", path.read_text("utf-8"))
    ]
