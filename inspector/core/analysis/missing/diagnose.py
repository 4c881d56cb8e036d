"""Names the cause of a missing symbol. Each cause needs its evidence; without any, it is `undefined`."""

from typing import NamedTuple

from inspector.core.analysis.missing.definitions import Definition, Entity, Family
from inspector.core.analysis.missing.find import Need
from inspector.core.model import records
from inspector.core.model.arch import natural
from inspector.core.model.gpus import runs_on
from inspector.core.names import spelling
from inspector.core.names.demangle import is_mangled

_DEVICE_LINK = (
    "Code compiled with -rdc=true has not been device-linked. Link with nvcc, or add the object that `nvcc -dlink` "
    "makes; in CMake, set CUDA_RESOLVE_DEVICE_SYMBOLS ON for the library, "
    "or CUDA_SEPARABLE_COMPILATION ON for the program."
)
_RDC = "Compile both files with -rdc=true (CMake: CUDA_SEPARABLE_COMPILATION ON), or define it in a header."
_KEY_FUNCTION = (
    "A class's vtable and typeinfo are emitted with its key function, the first virtual function that is neither "
    "inline nor pure. Define that function and link its file."
)


class Diagnosis(NamedTuple):
    cause: str
    detail: str
    nearest: str | None = None  # the name of a defined symbol
    defined_in: str | None = None


class Diagnoser:
    def __init__(self, families: dict[tuple[str, bool], Family], has_definitions: bool) -> None:
        self._families, self._has_definitions = families, has_definitions

    def diagnose(self, wanted: Entity, family_name: str, needs: list[Need]) -> Diagnosis:
        need = next((need for need in needs if need.unit), needs[0])
        on_device = need.reference.on_device
        key = spelling.without_abi(family_name)
        family, twin = self._families.get((key, on_device)), self._families.get((key, not on_device))
        if "__cudaRegisterLinkedBinary" in wanted.name:
            return Diagnosis("needs-device-link", _DEVICE_LINK)
        if need.reference.cut:
            return Diagnosis("undefined", "The log cuts this name short.")
        if on_device and (found := _on_device(wanted, family, twin, needs)):
            return found
        if family and twin and twin.has_kernels and (found := _private_kernel(wanted, family)):
            return found
        if family and (found := _same_entity(wanted, family, need) or _lookalike(wanted, family)):
            return found
        if wanted.structure.special.startswith(("vtable", "typeinfo", "VTT", "construction vtable")):
            return _key_function(wanted, family)
        if found := self._linkage(wanted, family_name, on_device):
            return found
        if family and (found := _other_signature(wanted, family) or _other_arguments(wanted, family)):
            return found
        if on_device and twin and (found := _other_arguments(wanted, twin)):
            return found
        if not self._has_definitions:
            return Diagnosis("undefined", "Open the library or objects that should define it to learn the cause.")
        return Diagnosis("undefined", "Nothing that is open defines it, or anything like it.")

    def _linkage(self, wanted: Entity, family_name: str, on_device: bool) -> Diagnosis | None:
        structure = wanted.structure
        if len(structure.scopes) > 1 or wanted.arguments or structure.special:
            return None
        is_c = structure.parameters is None
        # Mach-O writes an underscore before each C name.
        for spelt in (family_name, family_name.removeprefix("_") if is_c else f"_{family_name}"):
            family = self._families.get((spelt, on_device))
            for entity in family.entities if family else ():
                assert family
                found = family.definitions[entity.name][0]
                if found.is_private or entity.arguments or (spelt != family_name and found.unit.world[0] != "macho"):
                    continue
                if is_c and entity.structure.parameters is not None:
                    detail = f'It is used as extern "C", but {found.unit.place} defines it with C++ linkage.'
                elif not is_c and not is_mangled(found.symbol):
                    detail = f'It is used with C++ linkage, but {found.unit.place} defines it as C or extern "C".'
                else:
                    continue
                return Diagnosis("linkage", f"{detail} Declare it alike on both sides.", entity.name, found.unit.place)
        return None


def _on_device(wanted: Entity, family: Family | None, twin: Family | None, needs: list[Need]) -> Diagnosis | None:
    on_device, on_host = ([found for _, found in side.matches(wanted)] if side else [] for side in (family, twin))
    linkable = [found for found in on_device if found.unit.table.role == "object" and not found.is_private]
    built = sorted({found.unit.table.arch for found in linkable if found.unit.table.arch}, key=natural)
    needed = {need.reference.arch for need in needs if need.reference.arch}
    if built and (lacking := sorted((a for a in needed if not any(runs_on(b, a) for b in built)), key=natural)):
        place = linkable[0].unit.place
        detail = f"{place} defines it only for {', '.join(built)}. Compile it for {', '.join(lacking)} too."
        return Diagnosis("undefined", detail, wanted.name, place)
    # ptxas asks for a function only when it compiles a whole program.
    is_instantiated = linkable or not (wanted.arguments and family)
    if any(need.reference.tool == "ptxas" for need in needs) and is_instantiated:
        return Diagnosis("needs-rdc", f"A device function is called from a file that does not define it. {_RDC}")
    # Without -rdc a device function leaves no device symbol to link, only a placeholder on the host.
    sealed = [found for found in on_device if found.unit.table.role == "library"] or on_host
    if sealed and not linkable:
        place = sealed[0].unit.place
        return Diagnosis("needs-rdc", f"{place} has it, but not as relocatable device code. {_RDC}", wanted.name, place)
    return None


def _result(cause: str, detail: str, entity: Entity, found: Definition) -> Diagnosis:
    return Diagnosis(cause, detail.replace("{}", found.unit.place), entity.name, found.unit.place)


def _private_kernel(wanted: Entity, family: Family) -> Diagnosis | None:
    matches = family.matches(wanted)
    if not matches or not all(found.is_private for _, found in matches):
        return None
    detail = (
        "{} has this kernel, but keeps its launch stub private, as nvcc does by default from CUDA 13 on. "
        "Compile it with -static-global-template-stub=false and, for a shared library, "
        "-device-entity-has-hidden-visibility=false."
    )
    return _result("hidden", detail, *matches[0])


def _same_entity(wanted: Entity, family: Family, need: Need) -> Diagnosis | None:
    """It is defined, under this very name."""
    matches = family.matches(wanted)
    if not matches:
        return None
    entity, found = min(matches, key=lambda match: (match[1].is_private, match[1].symbol != need.reference.symbol))
    table, reference = found.unit.table, need.reference
    returns = [spelling.canonical(side.structure.returns) for side in (wanted, entity)]
    if all(returns) and returns[0] != returns[1] and is_mangled(reference.symbol) and reference.symbol != found.symbol:
        return _result("signature-mismatch", f"{{}} defines it to return {entity.structure.returns}.", entity, found)
    if need.unit and need.unit.world != found.unit.world and table.platform != "cuda":
        return _result("undefined", "{} defines it, but for another platform or machine.", entity, found)
    if found.is_private or (found.flags & records.HIDDEN and need.unit):
        if table.role == "object" and found.flags & records.LOCAL:
            return _result("hidden", "{} defines it with internal linkage: remove `static`.", entity, found)
        detail = (
            "{} defines it but does not export it. Mark it "
            '__attribute__((visibility("default"))), or list it in the version script.'
        )
        return _result("hidden", detail, entity, found)
    versions = [version.lstrip("@") for version in (table.versions or {}).get(found.symbol, ())]
    if reference.version and reference.version not in versions:
        detail = f"Version {reference.version} is needed, and {{}} has {', '.join(versions) or 'none'}."
        return _result("undefined", f"{detail} Use the release that it was linked against.", entity, found)
    if need.unit and reference.symbol != found.symbol:
        return _result("abi-mismatch", "{} mangles this name differently: build both with one compiler.", entity, found)
    if reference.tool == "loader":
        return _result("undefined", "{} defines it: the loader found another build of it, or none.", entity, found)
    return _result("undefined", "{} defines it: add that to the link, after the files that use it.", entity, found)


def _lookalike(wanted: Entity, family: Family) -> Diagnosis | None:
    for entity in sorted(family.by_loose.get(wanted.loose, ()), key=lambda entity: entity.plain != wanted.plain):
        found = family.definitions[entity.name][0]
        if entity.plain == wanted.plain:
            return _result("abi-mismatch", _abi_advice(wanted.exact, entity.exact), entity, found)
        pairs = spelling.lookalike_pairs(wanted.plain, entity.plain)
        if all({a, b} != {"signed char", "unsigned char"} for a, b in pairs):  # int8_t is no slip for uint8_t
            swaps = ", and ".join(f"`{b}` where `{a}` is needed" for a, b in pairs)
            detail = f"{{}} has {swaps}. They are distinct types even when equal in size."
            return _result("type-mismatch", detail, entity, found)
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


def _key_function(wanted: Entity, family: Family | None) -> Diagnosis:
    if family and wanted.structure.special.startswith("typeinfo"):
        for entity in family.by_arguments.get(("vtable for ", wanted.arguments), ()):
            detail = "{} has the vtable but no typeinfo: it was compiled with -fno-rtti. Use one setting on both sides."
            return _result("key-function", detail, entity, family.definitions[entity.name][0])
    return Diagnosis("key-function", _KEY_FUNCTION)


def _other_signature(wanted: Entity, family: Family) -> Diagnosis | None:
    structure = wanted.structure
    if structure.parameters is None:
        return None
    overloads = [
        entity
        for entity in family.by_arguments.get((structure.special, wanted.arguments), ())
        # Every file that uses an inline overload has a weak copy, which says nothing about this one.
        if entity.structure.parameters is not None
        and (wanted.arguments or not all(found.flags & records.WEAK for found in family.definitions[entity.name]))
    ]
    # If this overload exists for other arguments, it only lacks an instantiation.
    if not overloads or (wanted.arguments and spelling.shape(structure) in family.shapes):
        return None
    words = set(wanted.plain.replace("(", ",").replace(")", ",").split(","))
    entity = min(overloads[:64], key=lambda e: len(words ^ set(e.plain.replace("(", ",").replace(")", ",").split(","))))
    detail = (
        f"{{}} defines it as {spelling.brief(entity.structure.signature)}. "
        "Rebuild against the header that matches it, or define this overload."
    )
    return _result("signature-mismatch", detail, entity, family.definitions[entity.name][0])


def _other_arguments(wanted: Entity, family: Family) -> Diagnosis | None:
    entity = family.nearest(wanted)
    if entity is None:
        return None
    detail = "{} instantiates it for other arguments only. Add an explicit instantiation beside its definition."
    return _result("not-instantiated", detail, entity, family.definitions[entity.name][0])
