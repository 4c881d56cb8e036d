"""Finds the names of templates' parameters in C++ source, without compiling it."""

import re
from collections.abc import Iterator

from inspector.core.model.records import Template

_NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?>(?:[^"\\\n]|\\.)*)"|'(?:[^'\\\n]|\\.){1,4}'|^[ \t]*#(?>(?:[^\\\n]|\\.)*)""",
    re.DOTALL | re.MULTILINE,
)
_LANDMARK = re.compile(r"[{};]|\btemplate\s*<|\b(?:namespace|struct|class|union)\b[^{};()=]{0,400}(?=\{)")
_BRACKET = re.compile(r"->|<<|<=|>=|[<>(){}\[\],;]")
_ATTRIBUTE = re.compile(
    r"\[\[[^\]]{0,200}\]\]|\b(?:__\w+|alignas|decltype|requires|[A-Z][A-Z\d_]{3,})\s*"
    r"\((?>(?:[^()]|\((?>(?:[^()]|\([^()]*\))*)\))*)\)"
)
_CLASS = re.compile(r"\s*(?:struct|class|union)\s+(?:\w+\s+)*?(?!final\b)(\w+)\s*(?:final\s*)?(?::(?!:)|$)")
_FUNCTION = re.compile(r"(?<![\w:])(\w+)\s*\(")
_PARAMETER = re.compile(r"(?P<type>.*[\s*&.>])(?P<name>[A-Za-z_]\w*)", re.DOTALL)
_TYPE_WORDS = {"int", "long", "short", "char", "unsigned", "bool", "const", "class", "typename", "auto"}
_LONGEST_HEAD = 6000


def templates_declared(source: str) -> Iterator[Template]:
    text = _NOT_CODE.sub(" ", source)
    has_macros = "NAMESPACE" in text or "_BEGIN_" in text
    blocks: list[list[str]] = []  # the names that each open brace adds to the scope
    opening: list[str] = []
    position = 0
    while match := _LANDMARK.search(text, position):
        position = match.end()
        if match[0] == "{":
            blocks.append(opening)
            opening = []
        elif match[0] in ("}", ";"):
            del blocks[len(blocks) - (match[0] == "}") :]
            opening = []
        elif not match[0].startswith("template"):
            opening = _opened(match[0])
        else:
            items, position = _items(text, position)
            if items and (name := _declared(text, position)):
                scopes = *(scope for block in blocks for scope in block), name
                yield Template(scopes, tuple(map(_parameter, items)), has_macros)


def _opened(head: str) -> list[str]:
    if head.startswith("namespace"):
        return [name for name in re.findall(r"\w+", head)[1:] if "NAMESPACE" not in name]
    return re.findall(r"\w+", re.split(r"<|(?<!:):(?!:)|\bfinal\b", head)[0])[1:][-1:]


def _items(text: str, start: int) -> tuple[list[str], int]:
    """The parameters of a list that opens before `start`, and where it ends."""
    items, opened, begin = [], ["<"], start
    for bracket in _BRACKET.finditer(text, start, start + _LONGEST_HEAD):
        mark = bracket[0]
        if mark == ";":
            break
        if mark in ("(", "{", "[") or (mark == "<" and opened[-1] == "<"):
            opened.append(mark)
        elif mark in (")", "}", "]") or (mark == ">" and opened[-1] == "<"):
            opened.pop()
        if not opened or (mark == "," and len(opened) == 1):
            items.append(text[begin : bracket.start()].strip())
            begin = bracket.end()
        if not opened:
            return [item for item in items if item], begin
    return [], start


def _parameter(item: str) -> str | None:
    match = _PARAMETER.fullmatch(re.split(r"(?<![=!<>])=(?!=)", item)[0].strip())
    if not match or match["name"] in _TYPE_WORDS or match["type"].strip() == "const":
        return "..." if item.endswith("...") else None
    return match["name"] + ("..." if match["type"].rstrip().endswith("...") else "")


def _declared(text: str, start: int) -> str | None:
    """The class or function that follows a list of parameters. None for a specialisation or an outside definition."""
    head = _ATTRIBUTE.sub(" ", re.split(r"[{;]", text[start : start + _LONGEST_HEAD], maxsplit=1)[0])
    if re.match(r"\s*(?:struct|class|union)\b", head):
        match = _CLASS.match(head)
    elif re.match(r"\s*(?:template|using|friend|concept)\b", head):
        return None
    else:
        while (shorter := re.sub(r"<[^<>]*>", " . ", head)) != head:
            head = shorter
        match = _FUNCTION.search(head, 0, head.find("(") + 1)
    return match[1] if match else None
