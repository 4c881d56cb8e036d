from inspector.core.loading.entities import by_symbol
from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Names
from inspector.core.model import limits


def entities(symbols, families=None, names=None):
    with Loader() as loader:
        return by_symbol(symbols, families, names or Names(), loader)


def test_each_symbol_gets_its_own_entity_from_the_workers():
    symbols = [f"_Z1fILi{number}EEvv" for number in range(5000)]
    found = entities(symbols)
    assert [found[symbol].arguments for symbol in symbols] == [(str(number),) for number in range(5000)]


def test_only_the_kin_of_the_wanted_families_are_kept():
    kin = ["_Z4blurv", "blur", "_blur", "_ZNSt3__16vectorIiE5clearEv", "_ZNSt6vectorIlE5clearEv"]
    strangers = ["_ZN5other4blurEv", "_Z5blursv", "_ZNSt4listIiE5clearEv"]
    assert list(entities([*strangers, *kin], ["blur", "std::vector::clear"])) == kin


def test_a_name_past_the_limits_stays_mangled_and_is_counted_once():
    hostile, names = "_Z1f" + "P" * limits.MANGLED_LENGTH + "i", Names()
    for _ in range(2):
        found = entities([hostile, "_Z1gv"], names=names)
        assert [entity.name for entity in found.values()] == [hostile, "g()"]
    assert list(names.refused) == [hostile]
