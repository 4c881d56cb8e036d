"""Runs the search for missing symbols, from needs to diagnoses."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from inspector.core.analysis.missing import definitions, find, table
from inspector.core.analysis.missing.dependencies import Dependencies
from inspector.core.analysis.missing.diagnose import Diagnoser
from inspector.core.analysis.missing.grid import Grid, grid
from inspector.core.loading.naming import Names
from inspector.core.model.records import Source
from inspector.core.names.spelling import stable_symbol, without_abi
from inspector.core.table.table import Table


class MissingSearch:
    def __init__(
        self,
        sources: Sequence[Source],
        folders: Sequence[str],
        read_exports: Callable[[list[str]], list[Source]],
        named: Callable[[Iterable[str]], Names],
    ) -> None:
        self._sources, self._named = sources, named
        self._opened = find.opened_units(sources)
        self._dependencies = Dependencies(self._opened, folders, read_exports)
        needs = find.logged(sources) + find.on_host(self._opened, self._dependencies)
        needs += find.on_device(sources, self._opened)
        callers = [need.reference.function for need in needs if need.reference.function]
        self._names = named([need.reference.symbol for need in needs] + callers)
        self._entities = table.distinct(needs, self._names)

    def identities(self) -> dict[str, tuple[str, str, str]]:
        """The symbol, name and family of each missing symbol, by a key that holds from build to build."""
        return {
            stable_symbol(entity.exact): (symbol, entity.name, self._names.family[symbol])
            for entity, needs in self._entities
            for symbol in [needs[0].reference.symbol]
            if not all(need.unchecked for need in needs)
        }

    @cached_property
    def _families(self) -> dict[tuple[str, bool], definitions.Family]:
        # What only an absent library could settle needs no diagnosis.
        wanted = {
            self._names.family[needs[0].reference.symbol]
            for _, needs in self._entities
            if any(not need.unchecked or (need.unit and need.unit.table.role == "object") for need in needs)
        }
        if not wanted:
            return {}
        units = self._opened + definitions.function_units(self._sources, self._opened) + self._dependencies.units
        related = definitions.related(units, wanted)
        return definitions.by_family(related, self._named(definition.symbol for definition in related))

    @cached_property
    def tables(self) -> tuple[Table, Table]:
        """The missing symbols and the unchecked ones."""
        has_definitions = any(unit.table.platform != "text" for unit in self._opened)
        return table.tables(self._entities, self._names, Diagnoser(self._families, has_definitions))

    def kernel_families(self) -> set[str]:
        return {name for (name, on_device), family in self._families.items() if on_device and family.has_kernels}

    def grid(self, family: str) -> Grid:
        found = [self._families.get((without_abi(family), side)) for side in (False, True)]
        columns = self.tables[0].columns
        missing = [name for name, its in zip(columns["name"], columns["family"], strict=True) if its == family]
        return grid([name for side in found if side for name in side.definitions], missing)
