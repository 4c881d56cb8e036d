"""Follows opened binaries to the libraries that they depend on, and reads what those export."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from inspector.core.analysis.missing import runtime, search_path
from inspector.core.model.records import HOST_PLATFORMS, Source, SymbolTable, Wanted

EXPORTS = Wanted(device_code=False, functions=False, symbols=True, private_symbols=False)


class Unit(NamedTuple):
    """A symbol table and where it came from."""

    table: SymbolTable
    label: str  # of its source, or a dependency's path

    @property
    def place(self) -> str:
        return f"{self.label}({self.table.member})" if self.table.member else self.label

    @property
    def world(self) -> tuple[str, str | None]:
        """Only tables of one world can resolve each other."""
        return self.table.platform, self.table.arch


class Dependencies:
    def __init__(self, opened: list[Unit], folders: Sequence[str], read: Callable[[list[str]], list[Source]]) -> None:
        self.units: list[Unit] = []  # those that were not opened
        self._found: dict[tuple[int, str], Unit | None] = {}  # by the needing table's identity, and the name
        self._by_path = {os.path.realpath(unit.table.path): [unit] for unit in opened if unit.table.path}
        self._by_name = {(unit.world, name): unit for unit in reversed(opened) for name in _names(unit)}
        level: list[tuple[Unit, ...]] = [(unit,) for unit in opened if unit.table.platform in HOST_PLATFORMS]
        while level:
            level = self._follow(level, folders, read)

    def _follow(
        self, chains: list[tuple[Unit, ...]], folders: Sequence[str], read: Callable[[list[str]], list[Source]]
    ) -> list[tuple[Unit, ...]]:
        """Settle the needs of each chain's head, and return the chains of the libraries newly read."""
        wanted: list[tuple[tuple[Unit, ...], str, str | None]] = []
        implicit: dict[tuple[tuple[str, str | None], str], str | None] = {}
        for chain in chains:
            unit = chain[0]
            for name in _needed(unit.table):
                if known := self._by_name.get((unit.world, _bare(name, unit))):
                    self._found[id(unit.table), name] = known
                    continue
                key = unit.world, name
                if unit.table.role != "object" or key not in implicit:  # an archive has thousands of objects
                    path = next(search_path.candidates(name, [link.table for link in chain], folders), None)
                    implicit[key] = path and os.path.realpath(path)
                wanted.append((chain, name, implicit[key]))
        unread = sorted({path for _, _, path in wanted if path and path not in self._by_path})
        fresh = {}
        for source in read(unread) if unread else ():
            tables = [] if source.findings.problems else source.findings.tables
            self._by_path[source.path] = [Unit(table, source.path) for table in tables]
        for chain, name, path in wanted:
            found = next((u for u in self._by_path.get(path or "", ()) if u.world == chain[0].world), None)
            self._found[id(chain[0].table), name] = found
            if found and path in unread and id(found) not in fresh:
                fresh[id(found)] = (found, *chain)
                self.units.append(found)
                # A library that is already loaded satisfies later needs of its name, wherever it lies.
                self._by_name.setdefault((found.world, _bare(name, found)), found)
        return list(fresh.values())

    def library(self, unit: Unit, name: str) -> Unit | None:
        return self._found.get((id(unit.table), name))

    def absent(self, unit: Unit) -> list[str]:
        """The dependencies, direct or not, that could not be found."""
        seen, pending = {id(unit.table)}, [unit]
        names: dict[str, None] = {}
        while pending:
            current = pending.pop()
            for name in current.table.needed:
                found = self.library(current, name) or self._by_name.get((current.world, _bare(name, current)))
                if found is None:
                    names[name] = None
                elif id(found.table) not in seen:
                    seen.add(id(found.table))
                    pending.append(found)
        return [name for name in names if not runtime.is_runtime_library(name)]


def _needed(table: SymbolTable) -> Sequence[str]:
    return runtime.IMPLICIT_LIBRARIES if (table.platform, table.role) == ("elf", "object") else table.needed


def _bare(name: str, unit: Unit) -> str:
    name = name.replace("\\", "/").rpartition("/")[2]
    return name.lower() if unit.table.platform == "pe" else name


def _names(unit: Unit) -> list[str]:
    table = unit.table
    names = (table.soname, table.path or table.member or unit.label) if table.role != "object" else ()
    return [_bare(name, unit) for name in names if name]
