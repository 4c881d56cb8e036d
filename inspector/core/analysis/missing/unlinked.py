"""What objects and archives need, and no open file defines. Their link is not known, so all open files are on it."""

import re
from collections.abc import Iterator, Sequence

from inspector.core.analysis.missing import runtime
from inspector.core.analysis.missing.dependencies import Dependencies, Scope
from inspector.core.analysis.missing.units import Need, Unit
from inspector.core.model.gpus import runs_on
from inspector.core.model.records import HOST_PLATFORMS, Reference, Source
from inspector.core.names.demangle import is_mangled

_SLICES = "x86_64", "arm64", "i386", "arm"  # of a universal object, which are no members of an archive
_CMAKE_TARGET = re.compile(r"CMakeFiles/([^/]+)\.dir/")


def on_host(opened: list[Unit], dependencies: Dependencies) -> list[Need]:
    worlds = dict.fromkeys(
        unit.world for unit in opened if unit.table.platform in HOST_PLATFORMS and unit.table.role == "object"
    )
    found: list[Need] = []
    for world in worlds:
        units = [unit for unit in opened if unit.world == world]
        others = [unit for unit in dependencies.units if unit.world == world]
        found += _of_world(units, others, dependencies.implicit.get(world))
    return found


def _of_world(opened: list[Unit], others: list[Unit], implicit: Scope | None) -> Iterator[Need]:
    objects = [unit for unit in opened if unit.table.role == "object"]
    defined: set[str] = set()
    for unit in (*opened, *others):
        if unit.table.role != "program":
            defined |= _linkable(unit)
    has_libc, has_cxx = (bool(implicit and implicit.library(name)) for name in ("libc.so.6", "libstdc++.so.6"))
    for unit in _pulled(objects):
        for symbol in unit.undefined:
            if symbol in defined or symbol.removeprefix("__imp_") in defined or runtime.provides(symbol, unit.table):
                continue
            if (not has_cxx or "NSt3__1" in symbol[:12]) and runtime.is_standard(symbol):
                continue
            is_unchecked = not has_libc and not is_mangled(symbol)
            unchecked = "The C runtime of its platform, which may define it, is not open." if is_unchecked else None
            name, _, version = symbol.partition("@") if unit.table.platform == "elf" else (symbol, "", "")
            reference = Reference(name, unit.place, platform=unit.table.platform, version=version or None)
            yield Need(reference, unit.label, unit, unchecked)
    yield from _unlinked_programs(opened)


def _linkable(unit: Unit) -> set[str]:
    """A linker binds a plain name only to a default version, and `name@VERSION` to that version."""
    table = unit.table
    if table.platform != "elf":
        return unit.exports
    if table.role == "object":
        defaults = [symbol.split("@@") for symbol in unit.exports if "@@" in symbol]
        return unit.exports.union(*((name, f"{name}@{version}") for name, version, *_ in defaults))
    versions = table.versions or {}
    hidden = {symbol for symbol, own in versions.items() if not any(version.is_default for version in own)}
    return unit.exports - hidden | {f"{symbol}@{version.name}" for symbol, own in versions.items() for version in own}


def _pulled(objects: list[Unit]) -> list[Unit]:
    """The objects that a link would take. With nothing but archives open, any member may be wanted."""
    members = [unit for unit in objects if unit.table.member and not unit.table.member.endswith(_SLICES)]
    archived = {_identity(unit) for unit in members}
    # A build folder still holds the objects that its archives were made from.
    roots = [
        unit for unit in objects if not (_identity(unit) in archived and (unit.table.member or _is_incidental(unit)))
    ]
    if not roots:
        return members
    definers: dict[str, Unit] = {}
    for unit in (*roots, *members):
        for symbol in _linkable(unit):
            definers.setdefault(symbol, unit)
    pulled = dict.fromkeys(roots)
    for unit in roots:  # The list grows as members are pulled.
        for symbol in unit.undefined:
            if symbol in definers and definers[symbol] not in pulled:
                pulled[definers[symbol]] = None
                roots.append(definers[symbol])
    return roots


def _identity(unit: Unit) -> tuple[str, bytes]:
    return (unit.table.member or unit.label).rpartition("/")[2], unit.table.flags


def _is_incidental(unit: Unit) -> bool:
    return bool(unit.source and unit.source.incidental)


def _unlinked_programs(opened: list[Unit]) -> Iterator[Need]:
    """A build folder can define every symbol and still have failed to link, as a library was left off the link."""
    targets = {
        match[1]: unit
        for unit in opened
        if _is_incidental(unit) and (match := _CMAKE_TARGET.search(unit.label)) and "main" in unit.exports
    }
    programs = {unit.label.rpartition("/")[2] for unit in opened if unit.table.role == "program"}
    for target, unit in targets.items() if len(programs) < len(targets) else ():
        if target not in programs:
            why = (
                f"The folder has the objects of the program {target}, but not the program. If its link failed, open "
                "the log."
            )
            yield Need(Reference(target, unit.place, kind="program"), unit.label, unit, why)


def on_device(sources: Sequence[Source], opened: list[Unit]) -> list[Need]:
    """Only code that is yet to be linked can lack anything: the driver provides what linked code imports."""
    units = [unit for unit in opened if unit.table.platform == "cuda" and unit.table.role == "object"]
    defined: dict[str, set[str | None]] = {}
    for unit in units:
        for symbol in unit.exports:
            defined.setdefault(symbol, set()).add(unit.table.arch)
    for source in sources if units else ():
        for symbol, arch in source.findings.functions.fields("symbol", "arch"):
            if arch and arch.startswith("compute"):  # nvlink assembles PTX as it needs it
                defined.setdefault(symbol, set()).add(arch)
    return [
        Need(Reference(symbol, unit.place, arch=arch, tool="nvlink"), unit.label, unit)
        for unit in units
        for arch in [unit.table.arch]
        for symbol in unit.undefined
        if not runtime.provides(symbol, unit.table)
        and not any(not (built and arch) or runs_on(built, arch) for built in defined.get(symbol, ()))
    ]
