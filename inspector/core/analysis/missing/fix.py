"""Explicit instantiations for missing symbols."""

import re
from collections.abc import Collection
from typing import NamedTuple

from inspector.core.names.spelling import brief, without_abi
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


def fix(missing: Table, kernel_families: Collection[str] = ()) -> Fix:
    lines: dict[str, None] = {}
    for name, family, cause in missing.fields("name", "family", "cause"):
        if cause in _FIXABLE and (line := instantiation(name, family in kernel_families)):
            lines[line] = None
    preamble = [_HELPER] if any(_VALUE in line for line in lines) else []
    # Neither a symbol nor a linker's message tells a kernel from a host function.
    from_cuda = any(
        _CUDA_FILE.search(referrer) for referrers in missing.column("referenced_by") for referrer in referrers
    )
    if from_cuda and not kernel_families and any(line.startswith("template void") for line in lines):
        preamble.append(_DOUBT)
    return Fix("".join(f"{line}\n" for line in (*preamble, *lines)), len(lines))


def instantiation(name: str, is_kernel: bool = False) -> str | None:
    source = without_abi(name).replace("__device_stub__", "").replace("std::nullptr_t", "decltype(nullptr)")
    structure = parse(re.sub(r"\brestrict\b", "__restrict", source))
    declared = structure.qualified + structure.signature
    if all(scope.arguments is None for scope in structure.scopes) or _UNNAMEABLE.search(declared):
        return None
    if _FOREIGN.search(declared):
        return None
    if structure.special:
        is_class = structure.special.startswith(("vtable", "typeinfo", "VTT"))
        return f"template class {brief(structure.qualified)};" if is_class else None
    if structure.parameters is None:
        return brief(f"template decltype({declared}) {declared};")
    *owners, function = structure.scopes
    if function.name.startswith("operator ") and not function.name.startswith(("operator new", "operator delete")):
        return brief(f"template {declared};")
    if owners and function.name.lstrip("~") == owners[-1].name:  # a constructor's arguments can only be deduced
        constructor = structure._replace(scopes=(*owners, Scope(function.name, None)))
        return brief(f"template {constructor.qualified}{structure.signature};")
    returns = structure.returns
    # A return type written with decltype names parameters that the mangled name has lost.
    if (
        not returns
        or _FOREIGN.search(returns)
        or "decltype(" in returns.replace("decltype(auto)", "").replace(" ", "")
        or (returns == "auto" and not source.startswith("auto "))
    ):
        returns = _derived_return_type(structure)
    is_kernel = (is_kernel or "__device_stub__" in name) and returns == "void"
    return brief(f"template {('__global__ ' if is_kernel else '')}{returns} {declared};")


def _derived_return_type(structure: Structure) -> str:
    *owners, function = structure.scopes
    values = ", ".join(f"{_VALUE}<{parameter}>()" for parameter in structure.parameters or () if parameter != "...")
    if not structure.qualifiers and all(owner.arguments is None for owner in owners):
        return f"decltype({structure.qualified}({values}))"
    qualifiers = structure.qualifiers if "&" in structure.qualifiers else f"{structure.qualifiers}&"
    owner = f"{'::'.join(map(str, owners))} {qualifiers}".replace(" &", "&")
    return f"decltype({_VALUE}<{owner}>().{function}({values}))"
