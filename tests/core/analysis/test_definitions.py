import pytest

from inspector.core.analysis.missing.definitions import related
from inspector.core.analysis.missing.units import Unit
from inspector.core.model.records import DEFINED, SymbolTable


def candidates(family, symbols):
    unit = Unit(SymbolTable("library", "elf", symbols, bytes([DEFINED]) * len(symbols)), "lib.so")
    return [found.symbol for found in related([unit], [family])]


@pytest.mark.parametrize(
    ("family", "members"),
    [
        ("ns::Widget::run", ["_ZN2ns6Widget3runEv", "_ZN2ns6WidgetIiE3runEv", "_ZN2ns6WidgetB5cxx113runEv", "?run@?$Widget@H@ns@@QEAAXXZ"]),
        ("ns::Widget::operator()", ["_ZNK2ns6WidgetclEv"]),
        ("std::basic_string::at", ["_ZNSs2atEm", "_ZNSt3__112basic_stringIcE2atEm"]),
        ("std::__cxx11::list::end", ["_ZNSt4listIiE3endEv", "_ZNSt7__cxx114listIiE3endEv"]),
        ("f", ["_Z1fv", "f", "_f"]),
    ],
)  # fmt: skip
def test_every_spelling_of_a_family_is_a_candidate(family, members):
    assert candidates(family, [*members, "_ZN2ns5Other3runEv"]) == members
