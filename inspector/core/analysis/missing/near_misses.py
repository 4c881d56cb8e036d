"""Causes that a definition shows which is nearly the missing one."""

from functools import lru_cache

from inspector.core.analysis.missing.definitions import Family
from inspector.core.analysis.missing.diagnosis import Diagnosis, citing
from inspector.core.model import records
from inspector.core.names import spelling
from inspector.core.names.demangle import is_mangled
from inspector.core.names.entities import Entity

_KEY_FUNCTION = (
    "A class's vtable and typeinfo are emitted with its key function, the first virtual function that is neither "
    "inline nor pure. Define that function and link its file."
)


def linkage(families: dict[tuple[str, bool], Family], wanted: Entity, on_device: bool) -> Diagnosis | None:
    family_name = wanted.family
    if wanted.arguments or wanted.special or "::" in family_name:
        return None
    is_c = not wanted.is_function
    # Mach-O writes an underscore before each C name.
    for spelt in (family_name, family_name.removeprefix("_") if is_c else f"_{family_name}"):
        family = families.get((spelt, on_device))
        for entity in family.entities if family else ():
            assert family
            found = family.definitions[entity.name][0]
            if found.is_private or entity.arguments or (spelt != family_name and found.unit.world[0] != "macho"):
                continue
            if is_c and entity.is_function:
                detail = f'It is used as extern "C", but {found.unit.place} defines it with C++ linkage.'
            elif not is_c and not is_mangled(found.symbol):
                detail = f'It is used with C++ linkage, but {found.unit.place} defines it as C or extern "C".'
            else:
                continue
            return Diagnosis("linkage", f"{detail} Declare it alike on both sides.", entity.name, found.unit.place)
    return None


def lookalike(wanted: Entity, family: Family) -> Diagnosis | None:
    for entity in sorted(family.by_loose.get(wanted.loose, ()), key=lambda entity: entity.plain != wanted.plain):
        found = family.definitions[entity.name][0]
        if entity.plain == wanted.plain:
            return citing("abi-mismatch", _abi_advice(wanted.exact, entity.exact), entity, found)
        pairs = spelling.lookalike_pairs(wanted.plain, entity.plain)
        if all({a, b} != {"signed char", "unsigned char"} for a, b in pairs):  # int8_t is no slip for uint8_t
            swaps = ", and ".join(f"`{b}` where `{a}` is needed" for a, b in pairs)
            detail = f"{{}} has {swaps}. They are distinct types even when equal in size."
            return citing("type-mismatch", detail, entity, found)
    return None


def _abi_advice(wanted: str, found: str) -> str:
    def library(name: str) -> tuple[str, str]:
        if "std::__1::" in name or "std::__ndk1::" in name:
            return "libc++", "-stdlib"
        if "std::__debug::" in name or "std::__cxx1998::" in name:
            return "libstdc++'s debug containers", "-D_GLIBCXX_DEBUG"
        if "__cxx11" in name or "[abi:cxx11]" in name:
            return "libstdc++ with -D_GLIBCXX_USE_CXX11_ABI=1", "-D_GLIBCXX_USE_CXX11_ABI"
        return "", ""

    (ours, our_flag), (theirs, their_flag) = library(wanted), library(found)
    flag = min(filter(None, (our_flag, their_flag)), key=len, default="")
    if not flag or ours == theirs:
        return "{} defines it with other ABI tags. Build both sides with the same headers and compiler."
    plain = "libstdc++ with -D_GLIBCXX_USE_CXX11_ABI=0" if "CXX11" in flag else "plain libstdc++"
    return f"The caller uses {ours or plain}, and {{}} uses {theirs or plain}. Give both the same {flag}."


def key_function(wanted: Entity, family: Family | None) -> Diagnosis:
    if family and wanted.special.startswith("typeinfo"):
        for entity in family.by_arguments.get(("vtable for ", wanted.arguments), ()):
            detail = "{} has the vtable but no typeinfo: it was compiled with -fno-rtti. Use one setting on both sides."
            return citing("key-function", detail, entity, family.definitions[entity.name][0])
    return Diagnosis("key-function", _KEY_FUNCTION)


def other_signature(wanted: Entity, family: Family) -> Diagnosis | None:
    if not wanted.is_function:
        return None
    overloads = [
        entity
        for entity in family.by_arguments.get((wanted.special, wanted.arguments), ())
        # Every file that uses an inline overload has a weak copy, which says nothing about this one.
        if entity.is_function
        and (wanted.arguments or not all(found.flags & records.WEAK for found in family.definitions[entity.name]))
    ]
    # If this overload exists for other arguments, it only lacks an instantiation.
    if not overloads or (wanted.arguments and spelling.shape(wanted.parsed()) in family.shapes):
        return None
    words = _words(wanted)
    entity = min(overloads[:64], key=lambda overload: len(words ^ _words(overload)))
    detail = (
        f"{{}} defines it as {_signature(entity)}. Rebuild against the header that matches it, or define this overload."
    )
    return citing("signature-mismatch", detail, entity, family.definitions[entity.name][0])


def _words(entity: Entity) -> set[str]:
    return set(entity.plain.replace("(", ",").replace(")", ",").split(","))


@lru_cache(maxsize=1 << 12)  # One definition is often the nearest to many missing symbols.
def _signature(entity: Entity) -> str:
    return spelling.brief(entity.parsed().signature)


def other_arguments(wanted: Entity, family: Family) -> Diagnosis | None:
    entity = family.nearest(wanted)
    if entity is None:
        return None
    detail = "{} instantiates it for other arguments only. Add an explicit instantiation beside its definition."
    found = family.definitions[entity.name][0]
    if found.unit.table.is_stripped and found.unit.table.role == "library":
        detail += " Or it is instantiated but not exported, which a stripped library does not show."
        return citing("not-instantiated", detail, entity, found)._replace(certain=False)
    return citing("not-instantiated", detail, entity, found)
