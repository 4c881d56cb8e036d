"""What a linked binary needs and its loader would not find."""

from collections.abc import Iterator, Sequence
from typing import Any

from inspector.core.analysis.missing import known, runtime
from inspector.core.analysis.missing.dependencies import Absent, Scope
from inspector.core.analysis.missing.units import Need, Unit
from inspector.core.model.records import Reference
from inspector.core.names.demangle import is_mangled
from inspector.core.names.spelling import leading_scopes


def needs(scopes: Sequence[Scope]) -> list[Need]:
    programs = [scope.root for scope in scopes if scope.root.table.role == "program"]
    return [need for scope in scopes for need in _Judge(scope, programs).needs()]


class _Judge:
    def __init__(self, scope: Scope, programs: list[Unit]) -> None:
        self._scope, self._root = scope, scope.root
        # A plug-in may use what the program that loads it exports.
        self._hosts = [
            unit for unit in programs if unit.world == self._root.world and self._root.table.role == "library"
        ]
        self._absent = [absent for absent in scope.absent if not runtime.is_trusted_library(absent.name)]
        self._trusted = [absent.name for absent in scope.absent if runtime.is_trusted_library(absent.name)]
        self._unread = [absent.name for absent in self._absent if not scope.library(absent.name)]
        # Only where we see what the loader will see is a library that we do not find one that it will not find.
        lacks_libc = any(name.startswith(("libc.", "ld-")) for name in self._unread)
        self._is_in_place = self._root.table.platform == "elf" and not self._root.is_packaged and not lacks_libc

    def needs(self) -> Iterator[Need]:
        # A library that was opened is judged on its own, but a program also answers for the others that it loads.
        units = [self._root]
        if self._root.table.role == "program":
            units += [unit for unit in self._scope.units[1:] if not unit.source]
        found = [need for unit in units for need in self._of_unit(unit)]
        yield from found
        for absent in self._absent:
            need = self._of_library(absent)
            if not (need.unchecked and any(other.unchecked for other in found)):
                yield need

    def _need(
        self, needer: Unit, name: str, unchecked: str | None = None, is_certain: bool = True, **fields: Any
    ) -> Need:
        reference = Reference(name, needer.place, tool="loader", platform=needer.table.platform, **fields)
        return Need(reference, self._root.label, needer, unchecked, self._scope.units, is_certain)

    def _of_library(self, absent: Absent) -> Need:
        cause = "wrong-architecture" if absent.is_for_another_machine else None
        is_known = self._is_in_place or absent.elsewhere or absent.name.startswith("@loader_path")
        # Another library may have loaded it before this one is loaded.
        is_certain = self._root.table.role == "program" or not (absent.elsewhere or known.of_file(absent.name))
        unchecked = None if is_known else _not_found([absent.name])
        return self._need(
            absent.needer, absent.name, unchecked, is_certain, kind="library", cause=cause, library=absent.elsewhere
        )

    def _of_unit(self, unit: Unit) -> Iterator[Need]:
        lacking = set()
        for name, needed in unit.table.needed_versions:
            library = self._scope.library(name)
            if library and library.table.defined_versions and needed not in library.table.defined_versions:
                lacking.add((needed, name))
                yield self._need(unit, needed, kind="version", library=name)
        for symbol in unit.undefined:
            for version, name in (unit.table.imports or {}).get(symbol) or [(None, "")]:
                if (version, name) not in lacking and (need := self._of_symbol(unit, symbol, version, name)):
                    yield need

    def _of_symbol(self, unit: Unit, symbol: str, version: str | None, name: str) -> Need | None:
        """`name` is that of the library that it was bound to, if it was."""
        if name and unit.table.platform != "elf":  # There it is sought in that library alone.
            return self._of_bound_symbol(unit, symbol, name)
        if any(_defines(other, symbol, version) for other in (*self._scope.units, *self._hosts) if other is not unit):
            return None
        if runtime.provides(symbol, self._root.table) or name in self._trusted:
            return None
        if name:
            unchecked = _not_found([name]) if name in self._unread else None
            return self._need(unit, symbol, unchecked, version=version, library=name, hint=f"Expected in {name}.")
        owner = known.of_family(leading_scopes(symbol), unit.table.platform)
        if any(owner in known.of_file(trusted) for trusted in self._trusted):
            return None
        if unit.table.platform != "elf" and self._trusted and (runtime.is_standard(symbol) or not is_mangled(symbol)):
            return self._need(unit, symbol, "The system's own libraries, which may define it, are not open.")
        suspects = [other for other in self._unread if known.may_supply(other, owner, is_mangled(symbol))]
        return self._need(unit, symbol, _not_found(suspects) if suspects else None)

    def _of_bound_symbol(self, unit: Unit, symbol: str, name: str) -> Need | None:
        pending, seen = [(name, symbol)], set()
        absent = []
        for sought in pending:
            library = self._scope.library(sought[0])
            if sought in seen:
                continue
            seen.add(sought)
            if library is None:
                absent.append(sought[0])
            elif forward := (library.table.forwards or {}).get(sought[1]):
                pending.append(forward)
            elif sought[1] in library.exports or sought[1] in library.table.ordinals:
                return None
            else:
                pending += [(other, sought[1]) for other in library.table.reexported]
        if name in unit.table.optional or any(map(runtime.is_trusted_library, absent)):
            return None
        unchecked = _not_found(absent) if absent else None
        shown = f"{name}{symbol}" if symbol.startswith("#") else symbol
        return self._need(unit, shown, unchecked, library=pending[-1][0], hint=f"Expected in {pending[-1][0]}.")


def _not_found(names: Sequence[str]) -> str:
    return f"Not found: {', '.join(names)}. Add the library folder."


def _defines(unit: Unit, symbol: str, version: str | None) -> bool:
    """By the rules of check_match in glibc's dl-lookup.c."""
    if symbol not in unit.exports:
        return False
    versions = (unit.table.versions or {}).get(symbol)
    if not versions:
        return True
    if version:
        return any(own.name == version for own in versions)
    return any(own.is_default or (own.name,) == unit.table.defined_versions[:1] for own in versions)
