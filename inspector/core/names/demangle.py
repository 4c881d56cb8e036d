"""Symbols to readable names."""

import re
from collections.abc import Callable
from functools import cache
from typing import NoReturn

import pycxxfilt
import stringzilla

from inspector.core.model import limits
from inspector.core.model.errors import InputError
from inspector.core.model.patterns import Lazy

_MANGLED = ("_Z", "__Z", "?")
_DECORATED = Lazy(r"__imp_(?=\?|_Z)|__nv_static_(\d{1,4})_")
_CLONE = Lazy(r"(?:\$\d+|@.*)$")  # ptxas numbers a function's clones; ELF appends versions
_INTERNAL_NAMESPACE = Lazy(r"_INTERNAL_(?<!\w_INTERNAL_)\w+::")  # a pattern that begins with text is found faster
_BACK_REFERENCE = Lazy(r"[ST][0-9A-Z]{0,3}_")


def demangle(symbol: str) -> str:
    """The C++ name of a symbol. Any other text comes back in the same spelling as far as possible.

    Raises InputError for a name past the limits.
    """
    return demangle_all([symbol])[0]


def demangle_all(symbols: list[str]) -> list[str]:
    """Nearly all symbols need only the native call, and are spared any Python."""
    plain = [symbol if symbol.startswith("_Z") and len(symbol) <= limits.MANGLED_LENGTH else "" for symbol in symbols]
    if stringzilla.contains("".join(plain).encode(errors="replace"), b"_INTERNAL_"):
        plain = ["" if "_INTERNAL_" in symbol else symbol for symbol in plain]
    found: list[str | None] = []
    attempts = map(pycxxfilt.itanium_demangle, plain)
    while len(found) < len(plain):
        try:
            found += attempts
        except ValueError:  # the names before this one have been added, and the rest follow
            found.append(None)
    names = [name or _demangle_any(symbol) for name, symbol in zip(found, symbols, strict=True)]
    if max(map(len, filter(None, found)), default=0) > limits.DEMANGLED_LENGTH:
        _refuse()
    return names


def _refuse() -> NoReturn:
    raise InputError("a name is longer than the limit")


def _demangle_any(symbol: str) -> str:
    bare = undecorated(symbol)
    if not bare.startswith(_MANGLED):
        return _without_msvc_words(bare) if " " in bare else bare
    if len(bare) > limits.MANGLED_LENGTH:
        _refuse()
    clone = _CLONE.search(bare) if bare[0] != "?" and ("$" in bare or "@" in bare) else None
    bare = bare[: clone.start()] if clone else bare
    try:
        name = pycxxfilt.demangle(bare)
    except ValueError:
        name = _libstdcxx_demangler()(bare)
    if not name or name == bare:
        return symbol
    if len(name) > limits.DEMANGLED_LENGTH:
        _refuse()
    name = _without_msvc_words(name) if bare[0] == "?" else _INTERNAL_NAMESPACE.sub("", name)
    return f"{name} [clone {clone[0]}]" if clone and clone[0][0] == "$" else name


def undecorated(symbol: str) -> str:
    """A symbol without the prefix that marks a DLL import or, under -rdc, a static function."""
    match = _DECORATED.match(symbol)
    if not match:
        return symbol
    return symbol[match.end() + (int(match[1]) + 1 if match[1] else 0) :] or symbol


def is_mangled(symbol: str) -> bool:
    return undecorated(symbol).startswith(_MANGLED)


def is_assembler_label(symbol: str) -> bool:
    """Whether a device symbol was made up by ptxas, and is nothing of the program's."""
    return symbol.startswith(("$", ".", "__nv_reservedSMEM", "__UFT", "__UDT", "_param")) or ".const" in symbol


def is_tame(symbol: str) -> bool:
    """Whether demangling can neither overflow the stack nor fill memory.

    Each back reference can at most double the output, and each character can nest one level.
    """
    if not is_mangled(symbol):
        return True
    references = sum(map(str.isdigit, symbol)) if "?" in symbol else len(_BACK_REFERENCE.findall(symbol))
    return len(symbol) <= 1000 and references <= 14


@cache
def _libstdcxx_demangler() -> Callable[[str], str | None]:
    """It reads a few names that LLVM's does not, on systems that have it."""
    try:
        import cxxfilt
    except ImportError:
        return lambda symbol: None

    def attempt(symbol: str) -> str | None:
        try:
            return str(cxxfilt.demangle(symbol))
        except (cxxfilt.Error, UnicodeError):
            return None

    return attempt


def _without_msvc_words(name: str) -> str:
    """Drop what only Microsoft's spelling has: access, calling conventions and class keys."""
    if not re.search(r"__(?:cdecl|\w+call|ptr64|int64)|(?:public|private|protected): |\b(?:class|struct) |`", name):
        return name
    name = re.sub(
        r"^(?:\[thunk\]: ?|__declspec\(dllimport\) |(?:public|private|protected): |static |virtual )+"
        r"|\b(?:class|struct|union|enum) | ?\b__ptr64\b|\b__(?:cdecl|stdcall|thiscall|fastcall|vectorcall)\b ?",
        "",
        name,
    )
    name = re.sub(r"^const (.*)::`vftable'.*", r"vtable for \1", name)
    name = re.sub(r"`anonymous[ -]namespace'", "(anonymous namespace)", name)
    return name.replace("__int64", "long long").replace("(void)", "()").strip()
