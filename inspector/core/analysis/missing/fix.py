"""Explicit instantiations for missing symbols."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from inspector.core.analysis.missing import macros
from inspector.core.analysis.missing.classes import owner_of
from inspector.core.analysis.missing.search import MissingSearch
from inspector.core.names.spelling import brief, without_abi, without_empty_packs
from inspector.core.names.structure import Scope, Structure, parse
from inspector.core.table.table import Table

# With any other cause the definition exists, and an instantiation would not help.
_FIXABLE = ("not-instantiated", "type-mismatch", "key-function", "undefined")
_VALUE = "kinspect_value"
_HELPER = f"template <class T> T&& {_VALUE}();  // only to derive return types; never defined or called"
_DOUBT = "// A kernel needs __global__ after `template`. Open the library too, and it is added where it belongs."
_CUDA_FILE = re.compile(r"\.(?:cu|cuh|hip)\b|cudafe")
_UNNAMEABLE = re.compile(r"\(anonymous namespace\)|\{lambda|'lambda|'unnamed|\{unnamed|\$|\)::|`")
# The text of an input ends up in source code, so it may hold nothing but the makings of a declaration.
_FOREIGN = re.compile(r"""[^\w\s:<>,()*&\[\].~!=+\-/%^|?]|/[/*]|[\n\r]|\?\?|%:|<%|%>""")


class Fix(NamedTuple):
    text: str  # C++ for the file that holds the templates' definitions; empty if no instantiation would help
    instantiations: int


def fix(missing: Table, search: MissingSearch) -> Fix:
    kernel_families = search.kernel_families()
    siblings = cache(lambda family: list(map(parse, search.definitions_of(family))))
    found: dict[str, tuple[str, ...]] = {}  # each instantiation, and its template arguments
    for name, family, cause in missing.fields("name", "family", "cause"):
        if cause in _FIXABLE and (
            line := instantiation(name, family in kernel_families, siblings(family), search.classes.has_members)
        ):
            found[line.text] = line.arguments
    preamble = [_HELPER] if any(_VALUE in line for line in found) else []
    # Neither a symbol nor a linker's message tells a kernel from a host function.
    from_cuda = any(
        _CUDA_FILE.search(referrer) for referrers in missing.column("referenced_by") for referrer in referrers
    )
    if from_cuda and not kernel_families and any(line.startswith("template void") for line in found):
        preamble.append(_DOUBT)
    return Fix("".join(f"{line}\n" for line in (*preamble, *macros.condensed(found))), len(found))


class Instantiation(NamedTuple):
    text: str
    arguments: tuple[str, ...]


def instantiation(
    name: str, is_kernel: bool, siblings: Sequence[Structure], has_members: Callable[[str], bool]
) -> Instantiation | None:
    """`siblings` are the defined members of its family. `has_members` tells whether a class has any defined."""
    source = without_abi(name).replace("__device_stub__", "").replace("std::nullptr_t", "decltype(nullptr)")
    structure = parse(re.sub(r"\brestrict\b", "__restrict", without_empty_packs(source)))
    declared = structure.qualified + structure.signature
    if all(scope.arguments is None for scope in structure.scopes) or _UNNAMEABLE.search(declared):
        return None
    if _FOREIGN.search(declared):
        return None
    arguments = tuple(map(brief, structure.arguments))
    if structure.special and not structure.special.startswith(("vtable", "typeinfo", "VTT")):
        return None
    if structure.special or structure.scopes[-1].arguments is None:
        # The class as a whole, unless some of its members are instantiated one by one already.
        owner = owner_of(structure)
        if structure.special or not has_members(owner):
            return Instantiation(f"template class {brief(owner)};", arguments)
    is_kernel = is_kernel or "__device_stub__" in name
    return Instantiation(brief(f"template {_declaration(structure, source, is_kernel, siblings)};"), arguments)


def _is_conversion(function: Scope) -> bool:
    return function.name.startswith("operator ") and not function.name.startswith(("operator new", "operator delete"))


def _declaration(structure: Structure, source: str, is_kernel: bool, siblings: Sequence[Structure]) -> str:
    declared = structure.qualified + structure.signature
    if structure.parameters is None:
        return f"decltype({declared}) {declared}"
    *owners, function = structure.scopes
    is_constructor = bool(owners) and function.name.lstrip("~") == owners[-1].name
    if is_constructor or _is_conversion(function):
        # Their own template arguments can only be deduced. In `operator std::vector<int>`, those are the type's.
        are_own = is_constructor or all(argument in function.name for argument in function.arguments or ())
        bare = structure._replace(scopes=(*owners, Scope(function.name, None) if are_own else function))
        return bare.qualified + structure.signature
    returns = structure.returns or _shared_return_type(siblings)
    # A return type written with decltype names parameters that the mangled name has lost.
    if (
        not returns
        or _FOREIGN.search(returns)
        or "decltype(" in returns.replace("decltype(auto)", "").replace(" ", "")
        or (returns == "auto" and not source.startswith("auto "))
    ):
        returns = _derived_return_type(structure)
    return f"__global__ void {declared}" if is_kernel and returns == "void" else f"{returns} {declared}"


def _shared_return_type(siblings: Sequence[Structure]) -> str:
    """The one that the defined siblings have, if it does not depend on their arguments."""
    types = {sibling.returns for sibling in siblings}
    if len(types) != 1 or any(argument in sibling.returns for sibling in siblings for argument in sibling.arguments):
        return ""
    return without_abi(types.pop())


def _derived_return_type(structure: Structure) -> str:
    *owners, function = structure.scopes
    values = ", ".join(f"{_VALUE}<{parameter}>()" for parameter in structure.parameters or () if parameter != "...")
    if not structure.qualifiers and all(owner.arguments is None for owner in owners):
        return f"decltype({structure.qualified}({values}))"
    qualifiers = structure.qualifiers if "&" in structure.qualifiers else f"{structure.qualifiers}&"
    owner = f"{'::'.join(map(str, owners))} {qualifiers}".replace(" &", "&")
    return f"decltype({_VALUE}<{owner}>().{function}({values}))"
