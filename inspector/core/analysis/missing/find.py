"""Finds the symbols that are needed and that nothing defines."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from inspector.core.analysis.missing import runtime
from inspector.core.analysis.missing.dependencies import Dependencies, Unit
from inspector.core.model import records
from inspector.core.model.gpus import runs_on
from inspector.core.model.records import Reference, Source, SymbolTable
from inspector.core.names.demangle import is_mangled
from inspector.core.table import name_blocks


class Need(NamedTuple):
    reference: Reference
    source: str
    unit: Unit | None = None  # None: a log says so
    unchecked: str | None = None  # why it cannot be told whether it is missing


@cache
def _selector(required: int, forbidden: int) -> bytes:
    return bytes(flags & required == required and not flags & forbidden for flags in range(256))


def having(table: SymbolTable, required: int = 0, forbidden: int = 0) -> Iterator[str]:
    """The names with all of some flags and none of others."""
    return name_blocks.chosen(table.names, table.flags.translate(_selector(required, forbidden)))


def opened_units(sources: Sequence[Source]) -> list[Unit]:
    return [Unit(table, source.label) for source in sources for table in source.findings.tables]


def logged(sources: Sequence[Source]) -> list[Need]:
    return [Need(reference, source.label) for source in sources for reference in source.findings.references]


def on_host(opened: list[Unit], dependencies: Dependencies) -> list[Need]:
    worlds: dict[tuple[str, str | None], _World] = {}
    for unit in (*opened, *dependencies.units):
        if unit.table.platform in records.HOST_PLATFORMS:
            worlds.setdefault(unit.world, _World(dependencies)).add(unit)
    return [need for unit in opened if unit.world in worlds for need in worlds[unit.world].needs(unit)]


class _World:
    """The definitions for one platform and machine."""

    def __init__(self, dependencies: Dependencies) -> None:
        self._dependencies = dependencies
        self._exported: set[str] = set()
        self._linkable: set[str] = set()  # hidden, in objects: other objects can still use them
        self._versions: dict[str, set[str]] = {}
        self._unversioned: set[str] = set()

    def add(self, unit: Unit) -> None:
        table = unit.table
        exported = set(having(table, records.DEFINED, records.LOCAL | records.HIDDEN))
        self._exported |= exported
        self._unversioned |= exported - (table.versions or {}).keys()
        for symbol, versions in (table.versions or {}).items():
            self._versions.setdefault(symbol, set()).update(version.lstrip("@") for version in versions)
        if table.role == "object":
            self._linkable.update(having(table, records.DEFINED | records.HIDDEN, records.LOCAL))

    def needs(self, unit: Unit) -> Iterator[Need]:
        table = unit.table
        absent = self._dependencies.absent(unit)
        for symbol in dict.fromkeys(having(table, 0, records.DEFINED | records.WEAK | records.LOCAL)):
            for version, library in (table.imports or {}).get(symbol) or [(None, "")]:
                if self._defines(symbol, version, table) or runtime.provides(symbol, table.platform):
                    continue
                if table.role == "object":
                    unchecked = None
                    if not self._dependencies.library(unit, "libstdc++.so.6") or "NSt3__1" in symbol[:12]:
                        if runtime.is_standard(symbol):
                            continue
                        if not self._dependencies.library(unit, "libc.so.6") and not is_mangled(symbol):
                            unchecked = "The C runtime of its platform, which may define it, is not open."
                elif library and self._dependencies.library(unit, library):
                    unchecked = None
                elif library and runtime.is_runtime_library(library):
                    continue
                else:
                    suspects = [library] if library else absent
                    unchecked = f"Not found: {', '.join(suspects)}. Add the library folder." if suspects else None
                hint = f"Expected in {library}." if library else None
                yield Need(Reference(symbol, unit.place, version=version, hint=hint), unit.label, unit, unchecked)

    def _defines(self, symbol: str, version: str | None, table: SymbolTable) -> bool:
        if version:
            return symbol in self._unversioned or version in self._versions.get(symbol, ())
        if table.role == "object":
            symbol = symbol.partition("@")[0] if table.platform == "elf" else symbol
            imported = symbol.removeprefix("__imp_")
            return symbol in self._exported or imported in self._exported or symbol in self._linkable
        return symbol in self._exported


def on_device(sources: Sequence[Source], opened: list[Unit]) -> list[Need]:
    """Only code that is yet to be linked can lack anything: the driver provides what linked code imports."""
    units = [unit for unit in opened if unit.table.platform == "cuda" and unit.table.role == "object"]
    defined: dict[str, set[str | None]] = {}
    for unit in units:
        for symbol in having(unit.table, records.DEFINED, records.LOCAL):
            defined.setdefault(symbol, set()).add(unit.table.arch)
    for source in sources if units else ():
        for symbol, arch in source.findings.functions.fields("symbol", "arch"):
            if arch and arch.startswith("compute"):  # nvlink assembles PTX as it needs it
                defined.setdefault(symbol, set()).add(arch)
    return [
        Need(Reference(symbol, unit.place, arch=arch, tool="nvlink"), unit.label, unit)
        for unit in units
        for arch in [unit.table.arch]
        for symbol in having(unit.table, 0, records.DEFINED | records.WEAK | records.LOCAL)
        if not runtime.provides(symbol, "cuda")
        and not any(not (built and arch) or runs_on(built, arch) for built in defined.get(symbol, ()))
    ]
