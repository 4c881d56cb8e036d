"""Runs the search for missing symbols, from needs to diagnoses."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from inspector.core.analysis.missing import definitions, linked, near_misses, supply, table, unlinked
from inspector.core.analysis.missing.classes import Classes
from inspector.core.analysis.missing.dependencies import Dependencies, Reader
from inspector.core.analysis.missing.diagnose import Diagnoser, Families
from inspector.core.analysis.missing.diagnosis import Case, Diagnosis
from inspector.core.analysis.missing.grid import Grid, grid
from inspector.core.analysis.missing.providers import Libraries
from inspector.core.analysis.missing.units import Need, Unit, opened_units
from inspector.core.loading.naming import Names
from inspector.core.model.records import Source
from inspector.core.names.entities import Entity
from inspector.core.names.spelling import stable_symbol, without_abi
from inspector.core.readers.logs.link_commands import library_stem, position_of
from inspector.core.table.table import Table

_MOST_SOUGHT = 2000  # symbols, for which this machine's libraries are searched
# The entities of some symbols, by symbol. If it is given families, it leaves out the symbols of all others.
EntityFinder = Callable[[Iterable[str], Iterable[str] | None], dict[str, Entity]]


class MissingSearch:
    def __init__(
        self,
        sources: Sequence[Source],
        folders: Sequence[str],
        read: Reader,
        named: Callable[[Iterable[str]], Names],
        entities_of: EntityFinder,
    ) -> None:
        self._sources, self._folders, self._read = sources, folders, read
        self._named, self._entities_of = named, entities_of
        self._opened = opened_units(sources)
        self.dependencies = Dependencies(self._opened, folders, read)
        needs = [Need(reference, source.label) for source in sources for reference in source.findings.references]
        needs += linked.needs(self.dependencies.scopes) + unlinked.on_host(self._opened, self.dependencies)
        if needs and not needs[0].unit:  # A log says why a program was not linked.
            needs = [need for need in needs if need.reference.kind != "program"]
        needs += unlinked.on_device(sources, self._opened)
        callers = [need.reference.function for need in needs if need.reference.function]
        self._entities = entities_of([need.reference.symbol for need in needs] + callers, None)
        commands = [command for source in sources for command in source.findings.link_commands]
        self._cases = [
            Case(entity, [need for need in its if not need.unchecked] or its, commands)
            for entity, its in table.distinct(needs, self._entities)
        ]
        self.left_for_link: dict[str, int] = {}  # how many of the objects' needs each installed library supplies

    def identities(self) -> dict[str, tuple[str, str, str]]:
        """The symbol, name and family of each missing symbol, by a key that holds from build to build."""
        return {
            stable_symbol(case.wanted.exact): (case.needs[0].reference.symbol, case.wanted.name, case.family)
            for case, diagnosis in self._diagnosed
            if diagnosis.cause != "unchecked"
        }

    def _families_of(self, units: list[Unit], cases: Iterable[Case]) -> Families:
        wanted = {case.family for case in cases}
        related = definitions.related(units, wanted) if wanted and units else []
        return definitions.by_family(related, self._entities_of((found.symbol for found in related), wanted))

    @cached_property
    def _families(self) -> Families:
        # What only an absent library could settle needs no diagnosis.
        cases = [
            case
            for case in self._cases
            if case.reference.kind == "symbol" and not (case.need.unchecked and case.need.scope)
        ]
        if not cases:
            return {}
        units = self._opened + definitions.function_units(self._sources, self._opened) + self.dependencies.units
        return self._families_of(units, cases)

    @cached_property
    def _libraries(self) -> Libraries:
        links = dict.fromkeys(case.link for case in self._cases if case.link)
        # A link's own folders count if this is the machine that it ran on.
        named = [folder for link in links for folder in (*link.folders, *map(os.path.dirname, link.inputs))]
        folders = [*self._folders, *filter(os.path.isabs, dict.fromkeys(named))]
        return Libraries(folders, [os.path.abspath(source.path) for source in self._sources[:1]])

    def _installed(self, cases: list[Case]) -> Families:
        """What the libraries of this machine define of these families."""
        sought = [case for case in cases if case.reference.platform == "elf" and not case.reference.on_device]
        sought = sought[:_MOST_SOUGHT]
        if not sought:
            return {}
        paths = self._libraries.holding(
            {definitions.rarest_needle(case.needs[0].reference.symbol, case.family) for case in sought}
        )
        sources = self._read(paths) if paths else []
        units = [
            Unit(found, source.path)
            for source in sources
            for found in source.findings.tables
            if found.platform == "elf"
        ]
        return self._families_of(units, sought)

    @cached_property
    def _diagnosed(self) -> list[tuple[Case, Diagnosis]]:
        diagnoser = Diagnoser(self._families, self._opened, self.dependencies.units)
        first = [(case, self._at_once(case, diagnoser)) for case in self._cases]
        installed = self._installed([case for case, diagnosis in first if diagnosis is None])
        results = ((case, diagnosis or self._after_search(case, diagnoser, installed)) for case, diagnosis in first)
        return [(case, diagnosis) for case, diagnosis in results if diagnosis]

    def _at_once(self, case: Case, diagnoser: Diagnoser) -> Diagnosis | None:
        if case.need.unchecked:
            if _is_left_open(case) and case.known and case.known.is_routine:
                return None
            # An object's C symbol may be the C runtime's, unless a C++ function of that name is at hand.
            linkage = _is_left_open(case) and near_misses.linkage(self._families, case.wanted, on_device=False)
            return linkage or Diagnosis("unchecked", case.need.unchecked, certain=False)
        if case.reference.kind == "library":
            is_native = case.reference.platform == "elf"
            return supply.of_library(
                case, self._libraries.paths.get(library_stem(case.wanted.name)) if is_native else None
            )
        if case.reference.kind == "version":
            return supply.of_version(case)
        return diagnoser.diagnose(case)

    def _after_search(self, case: Case, diagnoser: Diagnoser, installed: Families) -> Diagnosis | None:
        """None for an object's need that its link can meet, as that is not missing."""
        family = installed.get((case.plain_family, False))
        matches = [found for _, found in family.matches(case.wanted)] if family else []
        matches = [
            found
            for found in matches
            if not found.is_private and (not case.need.unit or found.unit.world == case.need.unit.world)
        ]
        paths = list(dict.fromkeys(found.unit.label for found in matches))
        if _is_left_open(case):
            if paths:
                return self._leave_for_link(self._libraries.flag(paths[0]))
            if case.known and not self._is_at_hand(case):
                if case.known.is_routine:
                    return self._leave_for_link(case.known.flag)
                why = f"It looks like a symbol of {case.known.title}, which is not open and was not found."
                return Diagnosis("unchecked", why, certain=False)
        was_bound = case.is_at_load_time and (case.reference.version or case.reference.library)
        if paths and (not case.known or diagnoser.open_library(case)) and not was_bound:
            path = next((path for path in paths if case.link and position_of(path, case.link) is not None), paths[0])
            found = supply.of_file(case, path, self._libraries.flag(path), os.path.basename(path))
            return found._replace(defined_in=path, nearest=case.wanted.name)
        if family and case.link and (found_on_link := _near_miss_on_link(case, family)):
            return found_on_link
        return diagnoser.otherwise(case)

    def _is_at_hand(self, case: Case) -> bool:
        """Whether the library that a symbol's name suggests has been looked at, and so lacks it."""
        files = [unit.file for unit in (*self._opened, *self.dependencies.units) if unit.table.role == "library"]
        if case.reference.platform == "elf":
            files += self._libraries.paths.values()
        return bool(case.known and any(case.known.stems.fullmatch(library_stem(file)) for file in files))

    def _leave_for_link(self, flag: str) -> Diagnosis | None:
        self.left_for_link[flag] = self.left_for_link.get(flag, 0) + 1
        return None

    @cached_property
    def tables(self) -> tuple[Table, Table]:
        """The missing symbols and the unchecked ones."""
        missing = [pair for pair in self._diagnosed if pair[1].cause != "unchecked"]
        unchecked = [pair for pair in self._diagnosed if pair[1].cause == "unchecked"]
        return table.table(missing, self._entities), table.table(unchecked, self._entities)

    def definitions_of(self, family: str) -> list[str]:
        """The names that are defined of a family from which something is missing."""
        found = [self._families.get((without_abi(family), side)) for side in (False, True)]
        return [name for side in found if side for name in side.definitions]

    @cached_property
    def classes(self) -> Classes:
        return Classes(self._cases, self._opened, self._named)

    def kernel_families(self) -> set[str]:
        return {name for (name, on_device), family in self._families.items() if on_device and family.has_kernels}

    def grid(self, family: str) -> Grid:
        missing = [name for name, its in self.tables[0].fields("name", "family") if its == family]
        return grid(self.definitions_of(family), missing)


def _is_left_open(case: Case) -> bool:
    """Whether only objects need it, and no tool has said that it is missing."""
    return not case.logged and not case.need.scope and not case.reference.on_device and case.reference.kind == "symbol"


def _near_miss_on_link(case: Case, family: definitions.Family) -> Diagnosis | None:
    """An installed library that the link names, and that has nearly this symbol, is another build of it."""
    found = near_misses.lookalike(case.wanted, family) or near_misses.other_signature(case.wanted, family)
    if not (found and case.link and position_of(found.subject, case.link) is not None):
        return None
    if found.cause == "signature-mismatch":
        detail = f"The headers are of another release than the library. {found.detail}"
        return found._replace(cause="version-mismatch", detail=detail)
    return found
