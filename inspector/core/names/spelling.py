"""One spelling for names that different tools write differently, and looser ones for near misses."""

import re
from functools import lru_cache
from itertools import repeat
from operator import itemgetter

import stringzilla

from inspector.core.model.patterns import Lazy
from inspector.core.names.structure import Structure, without_tags

_STRING = "std::basic_string<char,std::char_traits<char>,std::allocator<char>>"
_SYNONYMS = {
    "(bool)1": "true",
    "(bool)0": "false",
    "decltype(nullptr)": "std::nullptr_t",
    "{anonymous}": "(anonymous namespace)",
    "(void)": "()",
    "std::string": _STRING,
    **{f"std::{kind}stream": f"std::basic_{kind}stream<char,std::char_traits<char>>" for kind in ("i", "o", "io")},
}
_SYNONYM = Lazy("|".join(re.escape(text) + (r"(?![\w:])" if text.startswith("std::s") else "") for text in _SYNONYMS))
_SPACE = Lazy(r" (?:(?!\w)|(?<!\w ))")
_LITERAL = Lazy(r"([0-9](?<![\w$#].)[0-9]*+)[ul]++\b")  # it begins with a digit so that re can skip ahead
_DIGITS = itemgetter(1)
_GNU_LAMBDA = Lazy(r"\{lambda(\([^{}]*\))#(\d+)\}")
_ABI = Lazy(r"__(?<=std::__)(?:cxx11|1|ndk1|debug|cxx1998)::")
# Types that are the same on one platform and different on another, or differ only in sign.
_LOOKALIKES = {"long long": "long", "signed char": "char", "unsigned char": "char", "char8_t": "char"}
_LOOKALIKE = Lazy(r"\b(?:long long|signed char|unsigned char|char8_t|long|char)\b")
_EACH_LOOKALIKE = {words: Lazy(rf"{words}\b(?<!\w{words})") for words in _LOOKALIKES}
_BEFORE_PART, _AFTER_PART = Lazy(r"(?:[\w:]|signed |long )$"), Lazy(r"\w| long")
_NVCC_UNIT = Lazy(r"(\d{1,4})(_GLOBAL__N_|_INTERNAL_)|__nv_static_(\d{1,4})_")
_ITANIUM_START = Lazy(r"_?_Z(?:T[VISTC]|GV|T[hv]\w*?_(?=N))?(?:N[KRO]*)?")
_LENGTH = Lazy(r"\d{1,4}")
_EMPTY_PACK = Lazy(r",(?<!operator,) ?(?=[,>)])|,(?<=[<(],) ?")
_LINK_HOOK = "__cudaRegisterLinkedBinary"
_UNIT_FILE = Lazy(r"_(\d{1,3})_(?=[A-Za-z_])")


def canonical(name: str) -> str:
    """The same text for the same name, whichever demangler or linker wrote it."""
    if "{lambda" in name:
        name = _GNU_LAMBDA.sub(lambda m: f"'lambda{int(m[2][:9]) - 2 if m[2] != '1' else ''}'{m[1]}", name)
    if any(map(stringzilla.contains, repeat(name), _SYNONYMS)):
        name = _SYNONYM.sub(lambda match: _SYNONYMS[match[0]], name)
    name = _SPACE.sub("", name.replace(", ", ",").replace(" >", ">"))
    return _LITERAL.sub(_DIGITS, without_empty_packs(name))


def without_empty_packs(name: str) -> str:
    """GNU's demangler leaves a comma for an empty parameter pack, as in `f<int, >(int, )`."""
    return _EMPTY_PACK.sub("", name)


def key(structure: Structure) -> str:
    """What identifies an entity. The return type is left out, as many linkers leave it out."""
    return canonical(structure.special + structure.qualified + structure.signature)


def name_key(name: str, structure: Structure) -> str:
    """The key of a name, with the ABI tags that its structure leaves out."""
    return key(structure) + ("".join(re.findall(r"\[abi:\w*\]", name)) if "[abi:" in name else "")


@lru_cache(maxsize=1 << 16)
def plain_type(text: str) -> str:
    """A template argument in one readable spelling, whichever tool wrote it."""
    return brief(without_abi(canonical(text))).replace(",", ", ")


def shape(structure: Structure) -> str:
    """A signature with the template arguments blanked out: the same for instantiations of one overload."""
    signature = without_abi(canonical(structure.signature))
    for argument in sorted({without_abi(canonical(text)) for text in structure.arguments}, key=len, reverse=True):
        head, *pieces = signature.split(argument) if argument else [signature]
        for piece in pieces:
            is_part = _BEFORE_PART.search(head[-7:]) or _AFTER_PART.match(piece)
            head += (argument if is_part else "T") + piece
        signature = head
    return signature


def without_abi(name: str) -> str:
    """A name without inline namespaces of the standard library and ABI tags, as source code writes it."""
    return without_tags(_ABI.sub("", name) if "::__" in name else name)


def without_lookalikes(name: str) -> str:
    for words, pattern in _EACH_LOOKALIKE.items():
        if stringzilla.contains(name, words):
            name = pattern.sub(_LOOKALIKES[words], name)
    return name


def lookalike_pairs(first: str, second: str) -> list[tuple[str, str]]:
    """The types in which two names differ, if they are equal without their lookalikes."""
    pairs = zip(_LOOKALIKE.findall(first), _LOOKALIKE.findall(second), strict=False)
    return [(a, b) for a, b in dict.fromkeys(pairs) if a != b]


@lru_cache(maxsize=1 << 14)
def brief(text: str) -> str:
    """A type as people write it."""
    text = without_abi(text)
    if "std::" not in text:
        return text
    strings = {"char": "string", "wchar_t": "wstring", "char16_t": "u16string", "char32_t": "u32string"}
    text = re.sub(
        r"std::basic_string<(char|wchar_t|char16_t|char32_t), ?std::char_traits<\1>, ?std::allocator<\1> ?>",
        lambda match: f"std::{strings[match[1]]}",
        text,
    )
    return re.sub(r"std::vector<([^,]+), ?std::allocator<\1 ?> ?>", r"std::vector<\1>", text)


def stable_symbol(symbol: str, keep_file: bool = True) -> str:
    """A symbol without the parts that change from one build to the next.

    nvcc names an anonymous namespace or a static function after its file and hashes of its path,
    and ptxas numbers clones. The file's name keeps namesakes in two files apart.
    """
    if symbol.startswith(_LINK_HOOK) and (file := _UNIT_FILE.search(symbol)):
        return f"{_LINK_HOOK}<{symbol[file.end() :][: int(file[1])]}>"
    position = 0
    has_unit = "_GLOBAL__N_" in symbol or "_INTERNAL_" in symbol or "__nv_static_" in symbol
    while has_unit and (match := _NVCC_UNIT.search(symbol, position)):
        if match[3]:
            start, end = match.start(), match.end() + int(match[3])
        else:
            # The length may follow a name that itself ends in digits; nvcc's units are under 1,000 long.
            digits = match[1][-3:] if match[1][-3:].startswith(("1", "2")) and _fits(symbol, match) else match[1][-2:]
            start, end = match.end(1) - len(digits), match.end(1) + int(digits)
        unit = symbol[match.end() - 1 : end]
        files = [unit[m.end() : m.end() + int(m[1])] for m in _UNIT_FILE.finditer(unit)]
        replacement = f"<{files[0] if files and keep_file else ''}>"
        symbol = symbol[:start] + replacement + symbol[end:]
        position = start + len(replacement)
    return re.sub(r"\$\d+$", "$", symbol) if "$" in symbol else symbol


def _fits(symbol: str, match: re.Match[str]) -> bool:
    """Whether a three-digit length would end the unit's name where its file's length says it can."""
    file = _UNIT_FILE.search(symbol, match.end() - 1)
    return bool(file and file.end() + int(file[1]) >= match.end(1) + int(match[1][-2:]))


def leading_scopes(symbol: str) -> str:
    """The outer namespaces of a mangled name, such as `at::cuda::`, without the cost of demangling it.

    Any other name comes back as it is.
    """
    start = _ITANIUM_START.match(symbol)
    if not start:
        return symbol
    if symbol.startswith(("St", "Sa", "Sb", "Ss", "Si", "So", "Sd"), start.end()):
        return "std::"
    if symbol.startswith(("nw", "na", "dl", "da"), start.end()):
        return "operator new"
    scopes, position = "", start.end()
    while length := _LENGTH.match(symbol, position):
        position = length.end() + int(length[0])
        scopes += symbol[length.end() : position] + "::"
    return scopes or symbol
