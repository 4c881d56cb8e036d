"""Which instantiations of class templates have members that are defined."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from inspector.core.analysis.missing import definitions
from inspector.core.analysis.missing.diagnosis import Case
from inspector.core.analysis.missing.units import Unit
from inspector.core.loading.naming import Names
from inspector.core.names.spelling import canonical, without_abi
from inspector.core.names.structure import Structure, family, parse, scopes_of


def owner_of(structure: Structure) -> str:
    """The name as far as its last template, such as `Outer<int>` for `Outer<int>::Inner::size()`."""
    depths = [depth for depth, scope in enumerate(structure.scopes, 1) if scope.arguments is not None]
    return "::".join(map(str, structure.scopes[: max(depths, default=0)]))


class Classes:
    """Those whose members are missing. The definitions of each are parsed only when it is asked about."""

    def __init__(self, cases: Sequence[Case], opened: list[Unit], named: Callable[[Iterable[str]], Names]) -> None:
        self._cases, self._opened, self._named = cases, opened, named
        self._instantiations: dict[str, set[str]] = {}  # by the class's family

    def has_members(self, owner: str) -> bool:
        """Whether an open file defines a member of this instantiation."""
        template = family(owner)
        if template not in self._instantiations:
            depth = len(scopes_of(template))
            members = (parse(without_abi(name)) for name in self._members.get(template, ()))
            owners = {"::".join(map(str, member.scopes[:depth])) for member in members}
            self._instantiations[template] = set(map(canonical, owners))
        return canonical(owner) in self._instantiations[template]

    @cached_property
    def _members(self) -> dict[str, set[str]]:
        """The defined names in each class template."""
        wanted = (parse(without_abi(case.wanted.name)) for case in self._cases if case.wanted.arguments)
        templates = {family(owner_of(member)) for member in wanted if member.scopes[-1].arguments is None} - {""}
        # Where a class is only used, its inline members are defined too, and that says nothing about the others.
        missing = {need.reference.symbol for case in self._cases for need in case.needs}
        definers = [unit for unit in self._opened if missing.isdisjoint(unit.undefined)]
        symbols = [found.symbol for found in definitions.related(definers, templates)] if templates else []
        names = self._named(symbols)
        members: dict[str, set[str]] = {template: set() for template in templates}
        for symbol in symbols:
            scope = without_abi(names.family[symbol])
            while scope := scope.rpartition("::")[0]:
                if scope in members:
                    members[scope].add(names.name[symbol])
        return members
