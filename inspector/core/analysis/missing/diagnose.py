"""Names the cause of a missing symbol. Each cause needs its evidence; without any, it is `undefined`."""

import os
import re

from inspector.core.analysis.missing import device_causes, known, near_misses, supply
from inspector.core.analysis.missing.definitions import Definition, Family
from inspector.core.analysis.missing.diagnosis import Case, Diagnosis, citing
from inspector.core.analysis.missing.known import Known
from inspector.core.analysis.missing.units import Unit
from inspector.core.model import records
from inspector.core.names import spelling
from inspector.core.names.demangle import is_mangled
from inspector.core.readers.logs.link_commands import library_stem, position_of

Families = dict[tuple[str, bool], Family]  # by name, and by whether they are device code
_EXPORT = 'Mark it __attribute__((visibility("default"))), or list it in the version script.'


class Diagnoser:
    """`families` are those of the open files and their dependencies."""

    def __init__(self, families: Families, opened: list[Unit], dependencies: list[Unit]) -> None:
        self._families = families
        libraries = (unit for unit in (*dependencies, *opened) if unit.table.role == "library")
        self._libraries = {library_stem(unit.file): unit for unit in libraries if unit.world[0] != "cuda"}
        self._has_definitions = any(unit.table.platform != "text" for unit in opened)
        self._stripped = [unit for unit in opened if unit.table.is_stripped and unit.table.role == "library"]

    def diagnose(self, case: Case) -> Diagnosis | None:
        """From what is defined under this name or nearly so. None if more must be looked at."""
        wanted, on_device = case.wanted, case.reference.on_device
        family, twin = self._family(case, on_device), self._family(case, not on_device)
        if found := device_causes.device_link(wanted):
            return found
        if case.reference.cut:
            return Diagnosis("undefined", "The log cuts this name short.", certain=False)
        if found := _stated(case):
            return found
        if on_device and (found := device_causes.on_device(wanted, family, twin, case.needs)):
            return found
        if family and twin and twin.has_kernels and (found := device_causes.private_kernel(wanted, family)):
            return found
        if family and (found := self._same_entity(case, family) or near_misses.lookalike(wanted, family)):
            return _as_release(case, found)
        return None

    def _family(self, case: Case, on_device: bool) -> Family | None:
        return self._families.get((case.plain_family, on_device))

    def otherwise(self, case: Case) -> Diagnosis:
        """For a symbol that no library on this machine defines."""
        wanted, on_device = case.wanted, case.reference.on_device
        found = self._from_relatives(case)
        if case.known and not on_device and not (found and found.cause == "linkage"):
            is_own_template = found and found.cause == "not-instantiated" and not case.is_at_load_time
            if not is_own_template:
                return self._of_known(case, case.known, found)._replace(nearest=found.nearest if found else None)
        if found:
            return _as_release(case, found)
        if case.reference.version or (case.reference.library and case.is_at_load_time):
            return supply.another_release(case, os.path.basename(case.reference.library or "its library"))
        if case.need.scope and (found := _from_dependencies(case)):
            return found
        if wanted.name.startswith("__imp_") or case.reference.symbol.startswith("__imp_"):
            detail = (
                "It is declared dllimport. Link the DLL's import library or, for a static library, "
                "define the macro that drops the dllimport."
            )
            return Diagnosis("not-linked", detail, certain=False)
        if not self._has_definitions:
            return Diagnosis(
                "undefined", "Open the library or objects that should define it to learn the cause.", certain=False
            )
        detail = "Nothing that is open defines it, or anything like it."
        if stripped := [unit for unit in self._stripped if unit is not case.need.unit]:
            detail += f" Or it is hidden in {stripped[0].place}, which is stripped and so does not show that."
        return Diagnosis("undefined", detail, certain=not stripped)

    def _of_known(self, case: Case, library: Known, relative: Diagnosis | None) -> Diagnosis:
        if unit := self.open_library(case):  # Linking it is no cure, as it has been seen to lack the symbol.
            return supply.of_lacking(library, unit.place, relative)
        return supply.of_known(case, library)

    def open_library(self, case: Case) -> Unit | None:
        """The well-known library that a link's missing symbol suggests, if it is open and all its files were read."""
        if not case.known or case.need.scope or case.is_at_load_time:
            return None
        stems = supply.stems_of(case, case.known)
        units = [self._libraries[stem] for stem in stems if stem in self._libraries]
        return units[-1] if len(units) == len(stems) and any(unit.source for unit in units) else None

    def _from_relatives(self, case: Case) -> Diagnosis | None:
        wanted, on_device = case.wanted, case.reference.on_device
        family, twin = self._family(case, on_device), self._family(case, not on_device)
        if wanted.special.startswith(("vtable", "typeinfo", "VTT", "construction vtable")):
            return near_misses.key_function(wanted, family)
        if found := near_misses.linkage(self._families, wanted, on_device):
            return found
        if family and (
            found := near_misses.other_signature(wanted, family) or near_misses.other_arguments(wanted, family)
        ):
            return found
        return near_misses.other_arguments(wanted, twin) if on_device and twin else None

    def _same_entity(self, case: Case, family: Family) -> Diagnosis | None:
        """It is defined, under this very name."""
        need, reference = case.need, case.reference
        matches = [match for match in family.matches(case.wanted) if match[1].unit is not need.unit]
        if not matches:
            return None
        entity, found = min(matches, key=lambda match: _rank(case, match[1]))
        table = found.unit.table
        if reference.symbol != found.symbol and is_mangled(reference.symbol):
            expected, returned = (side.parsed().returns for side in (case.wanted, entity))
            if expected and returned and spelling.canonical(expected) != spelling.canonical(returned):
                return citing("signature-mismatch", f"{{}} defines it to return {returned}.", entity, found)
        if need.unit and need.unit.world != found.unit.world and table.platform != "cuda":
            return citing("wrong-architecture", "{} defines it, but for another processor or system.", entity, found)
        if table.role == "object" and found.flags & records.LOCAL:
            return citing("hidden", "{} defines it with internal linkage: remove `static`.", entity, found)
        if found.is_private or (found.flags & records.HIDDEN and case.is_at_load_time):
            cure = "Link the program with -rdynamic." if table.role == "program" else _EXPORT
            return citing("hidden", f"{{}} defines it but does not export it. {cure}", entity, found)
        if found.flags & records.HIDDEN and not table.member and self._stripped and not _is_on_link(case, found):
            detail = (
                f"{{}} defines it with hidden visibility, so a shared library made from that does not export it. "
                f"{_EXPORT}"
            )
            return citing("hidden", detail, entity, found)._replace(certain=False)
        versions = (table.versions or {}).get(found.symbol, [])
        if versions and not any(v.name == reference.version if reference.version else v.is_default for v in versions):
            wanted = f"Version {reference.version}" if reference.version else "A default version"
            detail = f"{wanted} is needed, and {{}} has only {', '.join(version.name for version in versions)}."
            return citing("version-mismatch", f"{detail} Use the release that it was built against.", entity, found)
        if need.unit and reference.symbol != found.symbol:
            return citing(
                "abi-mismatch", "{} mangles this name differently: build both with one compiler.", entity, found
            )
        if reference.library and need.scope:
            detail = f"It is bound to {reference.library}, which lacks it; now {{}} has it. Link again with that."
            return citing("version-mismatch", detail, entity, found)._replace(
                provider=found.unit.file, subject=reference.library
            )
        file = found.unit.file
        if found.unit.source:
            supplied = supply.of_file(case, file, file, file)
        elif case.known and not case.need.scope:
            supplied = supply.of_known(case, case.known)
        else:  # It is installed, and was read as a dependency of some other file.
            supplied = supply.of_file(case, file, f"-l{library_stem(file)}", os.path.basename(file))
        return supplied._replace(nearest=entity.name, defined_in=found.unit.place)


def _is_on_link(case: Case, found: Definition) -> bool:
    return bool(case.link and position_of(found.unit.file, case.link) is not None)


def _rank(case: Case, found: Definition) -> tuple[bool, ...]:
    """Which of several definitions explains most. A library that was used comes before the objects it was made from."""
    need, table = case.need, found.unit.table
    is_foreign = bool(need.unit and need.unit.world != found.unit.world)
    was_used = found.unit in need.scope or _is_on_link(case, found)
    is_exported = table.role == "library" and not found.is_private
    is_visible = not found.is_private and not found.flags & records.HIDDEN
    if case.link or need.scope:
        best = was_used, is_exported, is_visible and table.role != "program", table.role == "library"
    else:
        best = is_exported, table.role == "library", not found.is_private, table.role != "program"
    return is_foreign, *(not trait for trait in best), not table.member, found.symbol != case.reference.symbol


def _stated(case: Case) -> Diagnosis | None:
    """The linker's own words settle some causes."""
    logged = next((need.reference for need in case.needs if need.reference.cause), None)
    if logged is None or not logged.library:
        return None
    if logged.cause == "hidden":
        detail = f"A shared library needs it, but {logged.library} defines it with hidden visibility. {_EXPORT}"
        return Diagnosis("hidden", detail, defined_in=logged.library, subject=logged.library)
    if logged.cause == "wrong-architecture":
        detail = f"The linker ignored {logged.library}, which is for another processor. Use a build of it for this one."
        return Diagnosis("wrong-architecture", detail, certain=False, subject=logged.library)
    flag = f"-l{library_stem(logged.library)}"
    detail = f"{logged.library} defines it, but is only a dependency of another library. Add {flag} to the link."
    return Diagnosis(
        "not-linked", detail, defined_in=logged.library, provider=flag, subject=os.path.basename(logged.library)
    )


def _was_bound(case: Case) -> bool:
    """Whether a linker once found it. A shared library for ELF may be linked with its needs left open."""
    unit = case.need.unit
    return bool(case.need.scope and unit and (unit.table.role == "program" or case.reference.library))


def _as_release(case: Case, found: Diagnosis) -> Diagnosis:
    """What is nearly there in a library that once had the symbol itself shows that this is another release of it."""
    if case.known and case.known.is_framework and case.is_at_load_time and found.cause != "not-linked":
        release = supply.of_known(case, case.known)
        extra = f" {found.detail}" if found.cause == "abi-mismatch" else ""
        return release._replace(nearest=found.nearest, detail=release.detail + extra)
    if _was_bound(case) and found.cause in ("signature-mismatch", "key-function"):
        if not found.defined_in:
            return _from_dependencies(case) or found
        return supply.another_release(case, os.path.basename(found.subject or ""), found.defined_in)._replace(
            nearest=found.nearest
        )
    return found


def _from_dependencies(case: Case) -> Diagnosis | None:
    """Blames the dependency whose exports begin most like the symbol."""
    symbol = case.reference.symbol
    scopes = spelling.leading_scopes(symbol)
    outer = scopes.partition("::")[0] if scopes.count("::") > 1 else re.split(r"_|(?<=[a-z])(?=[A-Z])", symbol)[0]
    start = f"{len(outer)}{outer}" if is_mangled(symbol) else outer
    others = [unit for unit in case.need.scope if unit is not case.need.unit and not known.of_file(unit.file)]
    others = [unit for unit in others if not os.path.basename(unit.file).startswith(("libc.", "ld-", "libgcc_s"))]
    related = [
        unit for unit in others if len(outer) > 1 and any(start in name[: len(start) + 6] for name in unit.exports)
    ]
    if related or (others and _was_bound(case)):
        library = (related or others)[0]
        found = supply.another_release(case, os.path.basename(library.file), library.place)
        if _was_bound(case):
            return found._replace(certain=bool(related) or len(others) == 1)
        if library.source is None:  # It is installed, and not of this build.
            return found._replace(detail=f"Either nothing has ever defined it, or {found.detail}", certain=False)
    return None
