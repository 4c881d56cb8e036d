"""Splits a demangled name into return type, scopes, template arguments and parameters.

One regular expression cuts a name at its outermost brackets. What is left is a short skeleton, such
as `void demo::blend<(`, which a second one parses. Repeated groups are atomic, `(?>(...)*)`, and
never possessive, `(...)*+`: Python before 3.11.5, which Debian 12 has, gets those wrong.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from inspector.core.limits import BRACKET_DEPTH

ANONYMOUS = "(anonymous namespace)"
_SKELETON_LENGTH = 4096  # longer ones are not names, and would be slow to reject


def _nested(depth: int) -> str:
    text = r"[^<>(){}]*+"
    inside = text
    for _ in range(depth):
        inside = rf"{text}(?>(?:[<({{]{inside}[>)}}]{text})*)"
    return inside


_GROUP = re.compile(rf"(([<({{]){_nested(BRACKET_DEPTH)}[>)}}])")
# Brackets that belong to an operator are swapped for look-alikes while a name is being cut.
_HIDE = str.maketrans("<>()", "‹›⦅⦆")
_HIDDEN_ANONYMOUS = "⦅anonymous_namespace⦆"
_OPERATOR = re.compile(r"operator(?<!\woperator)(?:\(\)|->\*?|<=>|<<=?|>>=?|[<>]=?)(?=[(<\[ ,>)]|$)")
_COMPARISON = re.compile(r"->| (?:<<|>>|<=|>=|<) |(?<=[^>]) > (?=[\w(!-])(?!const\b|volatile\b)|\)(?:<<|>>|[<>]=?)\(")
_SPECIAL = (
    r"(?:(?:construction )?vtable|VTT|typeinfo(?: name)?|guard variable|reference temporary(?: #\d+)?"
    r"|TLS \w+ function|thread-local \w+ routine) for |(?:(?:non-)?virtual|covariant return) thunk to "
)
_QUALIFIERS = r"(?>(?: ?(?:const|volatile|restrict|&&?))*)"
_OPERATOR_NAME = r'operator\b(?: (?:new|delete)\b(?: ?\[\])?| (?!<)[^(]++|"" ?\w+|[^\w<( ]+?(?=\[abi|[<( ]|$))'
_LEVEL = rf"(?:{_OPERATOR_NAME}|`[^']*+'|[^ :<(\[*&]++)(?>(?:\[abi:\w*\]|(?<=‹) <|<)*)"
# A level may be a function: its local classes and lambdas follow it.
_ENTITY = re.compile(
    rf"(?P<special>(?>{_SPECIAL}|))(?P<returns>(?:[^ *&]*+[ *&]++)*?)"
    rf"(?P<qualified>(?>(?:{_LEVEL}(?>\({_QUALIFIERS}|)::)*){_LEVEL})"
    rf"(?:(?P<parameters>\()(?P<qualifiers>{_QUALIFIERS})(?: \(| requires .*)?)?(?: \[clone .*)?"
)
_NOT_FAMILY = re.compile(rf"\[abi:\w*\]|\({_QUALIFIERS}| $")
_LAMBDA = re.compile(r"\{|'lambda\d*'")
_DATA_CLONE = re.compile(r" \(\.[\w.]+\)$")


class Scope(NamedTuple):
    name: str
    arguments: tuple[str, ...] | None  # None if it is not a template

    def __str__(self) -> str:
        if self.arguments is None:
            return self.name
        return f"{self.name}{' ' * self.name.endswith('<')}<{', '.join(self.arguments)}>"


class Structure(NamedTuple):
    special: str  # such as "vtable for "
    returns: str
    scopes: tuple[Scope, ...]  # the last one is the entity itself
    parameters: tuple[str, ...] | None  # None if it is not a function
    qualifiers: str

    @property
    def arguments(self) -> tuple[str, ...]:
        """The template arguments of all scopes."""
        return tuple(argument for scope in self.scopes for argument in scope.arguments or ())

    @property
    def qualified(self) -> str:
        return "::".join(map(str, self.scopes))

    @property
    def signature(self) -> str:
        """The parameter list and what follows it."""
        if self.parameters is None:
            return ""
        return f"({', '.join(self.parameters)}) {self.qualifiers}".rstrip()


@lru_cache(maxsize=32)
def _hidden(operator: str) -> str:
    return operator.translate(_HIDE)


def _hide(match: re.Match[str]) -> str:
    return _hidden(match[0])


def _show(text: str) -> str:
    if text.isascii():
        return text
    text = text.replace(_HIDDEN_ANONYMOUS, ANONYMOUS)
    return text.replace("⦅", "(").replace("⦆", ")").replace("‹", "<").replace("›", ">")


def _cut(text: str) -> tuple[str, list[str]]:
    """The skeleton of a text, and its outermost bracketed groups."""
    if "operator" in text:
        text = _OPERATOR.sub(_hide, text)
    if ANONYMOUS in text:
        text = text.replace(ANONYMOUS, _HIDDEN_ANONYMOUS)
    pieces = _GROUP.split(text)
    groups = pieces[1::3]
    del pieces[1::3]
    skeleton = "".join(pieces)
    if ">" in skeleton or skeleton.count("<") + skeleton.count("(") > len(groups):
        hidden = _COMPARISON.sub(lambda match: match[0].replace("<", "‹").replace(">", "›"), text)
        if hidden != text:
            return _cut(hidden)
    return skeleton, groups


_entity = lru_cache(maxsize=1 << 12)(_ENTITY.fullmatch)  # the members of a family share their skeleton


def _locate(name: str) -> tuple[re.Match[str] | None, list[str], bool]:
    """The parsed skeleton and the groups of a name, and whether it stands inside a declarator."""
    skeleton, groups = _cut(name)
    if len(skeleton) > _SKELETON_LENGTH:
        return None, groups, False
    if entity := _entity(skeleton):
        return entity, groups, False
    if clone := _DATA_CLONE.search(name):
        return _locate(name[: clone.start()])
    for group in groups:
        if group.startswith(("(*", "(&")) and len(group) > 4:  # void (*name(int))(float)
            skeleton, groups = _cut(group[1:-1].lstrip("*& "))
            return _ENTITY.fullmatch(skeleton), groups, True
    return None, groups, False


@lru_cache(maxsize=1 << 12)
def _family(qualified: str) -> str:
    levels = qualified.replace("<", "")
    if "(" in levels or "[" in levels or "{" in levels or " " in levels:
        levels = _LAMBDA.sub("{lambda}", _NOT_FAMILY.sub("", levels))
    return _show(levels)


def family(name: str) -> str:
    """The qualified name without template arguments or parameters."""
    entity = _locate(name)[0]
    if entity:
        return _family(entity["qualified"])
    return re.split(r"(?<=.) ?[<(]", re.sub(_SPECIAL, "", name, count=1), maxsplit=1)[0]


def parse(name: str) -> Structure:
    entity, groups, in_declarator = _locate(name)
    if entity is None or sum(map(entity.string.count, "<({")) != len(groups):
        return Structure("", "", (Scope(name, None),), None, "")
    remaining = iter(groups)

    def restored(skeleton: str) -> str:
        if "<" in skeleton or "(" in skeleton or "{" in skeleton:
            skeleton = re.sub("[<({]", lambda _: next(remaining), skeleton)
        return _show(skeleton)

    returns = restored(entity["returns"]).strip()
    scopes = []
    for level in scopes_of(without_tags(entity["qualified"])):
        if level.endswith("<"):
            scopes.append(Scope(restored(level[:-1].rstrip()), _items(next(remaining))))
        else:
            scopes.append(Scope(restored(level), None))
    parameters = _items(next(remaining)) if entity["parameters"] else None
    qualifiers = (entity["qualifiers"] or "").strip()
    return Structure(
        entity["special"] or "", "auto" if in_declarator else returns, tuple(scopes), parameters, qualifiers
    )


def without_tags(name: str) -> str:
    return re.sub(r"\[abi:\w*\]", "", name) if "[abi:" in name else name


@lru_cache(maxsize=1 << 14)
def _items(group: str) -> tuple[str, ...]:
    """The comma-separated items of a bracketed group."""
    inside = group[1:-1]
    if not inside.strip():
        return ()
    pieces = _GROUP.split(inside)
    items = [""]
    for text, nested in zip(pieces[::3], [*pieces[1::3], ""], strict=True):
        first, *others = text.split(",")
        items[-1] += first
        items += others
        items[-1] += nested
    return tuple([_show(item.strip()) for item in items])


def scopes_of(family_name: str) -> list[str]:
    """The levels of a family. A conversion operator keeps its type in one piece."""
    head, operator, tail = family_name.partition("operator ")
    levels = head.split("::")
    levels[-1] += operator + tail
    return levels
