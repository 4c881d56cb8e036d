"""Splits a demangled name into return type, scopes, template arguments and parameters.

One regular expression cuts a name at its outermost brackets. What is left is a short skeleton, such
as `void demo::blend<(`, which a second one parses. Repeated groups are atomic, `(?>(...)*)`, and
never possessive, `(...)*+`: Python before 3.11.5, which Debian 12 has, gets those wrong.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from inspector.core.model.limits import BRACKET_DEPTH
from inspector.core.model.patterns import Lazy

ANONYMOUS = "(anonymous namespace)"
_SKELETON_LENGTH = 4096  # longer ones are not names, and would be slow to reject


def _nested(depth: int) -> str:
    text = r"[^<>(){}]*+"
    inside = text
    for _ in range(depth):
        inside = rf"{text}(?>(?:[<({{]{inside}[>)}}]{text})*)"
    return inside


# The deep pattern takes a twentieth of a short run to compile, and few texts need it.
_SHALLOW = 12
_GROUPS = [Lazy(rf"(([<({{]){_nested(depth)}[>)}}])") for depth in (_SHALLOW, BRACKET_DEPTH)]
# Brackets that belong to an operator are swapped for control characters while a name is being cut.
_HIDE = str.maketrans("<>()", "\1\2\3\4")
_HIDDEN_ANONYMOUS = "\3anonymous_namespace\4"
_OPERATOR = Lazy(r"operator(?<!\woperator)(?:\(\)|->\*?|<=>|<<=?|>>=?|[<>]=?)(?=[(<\[ ,>)\n]|$)")
_COMPARISON = Lazy(r"->| (?:<<|>>|<=|>=|<) |(?<=[^>]) > (?=[\w(!-])(?!const\b|volatile\b)|\)(?:<<|>>|[<>]=?)\(")
_SPECIAL = (
    r"(?:(?:construction )?vtable|VTT|typeinfo(?: name)?|guard variable|reference temporary(?: #\d+)?"
    r"|TLS \w+ function|thread-local \w+ routine) for |(?:(?:non-)?virtual|covariant return) thunk to "
)
_QUALIFIERS = r"(?>(?: ?(?:const|volatile|restrict|&&?))*)"
_OPERATOR_NAME = r'operator\b(?: (?:new|delete)\b(?: ?\[\])?| (?!<)[^(]++|"" ?\w+|[^\w<( ]+?(?=\[abi|[<( ]|$))'
_LEVEL = rf"(?:{_OPERATOR_NAME}|`[^']*+'|[^ :<(\[*&]++)(?>(?:\[abi:\w*\]|(?<=\x01) <|<)*)"
# A level may be a function: its local classes and lambdas follow it.
_ENTITY = re.compile(
    rf"(?P<special>(?>{_SPECIAL}|))(?P<returns>(?:[^ *&]*+[ *&]++)*?)"
    rf"(?P<qualified>(?>(?:{_LEVEL}(?>\({_QUALIFIERS}|)::)*){_LEVEL})"
    rf"(?:(?P<parameters>\()(?P<qualifiers>{_QUALIFIERS})(?: \(| requires .*)?)?(?: \[clone .*)?"
)
_NOT_FAMILY = Lazy(rf"\[abi:\w*\]|\({_QUALIFIERS}| $")
_OPENER = re.compile("[<({]")
_LAMBDA = Lazy(r"\{|'lambda\d*'")
_DATA_CLONE = Lazy(r" \(\.[\w.]+\)$")


class Scope(NamedTuple):
    name: str
    arguments: tuple[str, ...] | None  # None if it is not a template

    def __str__(self) -> str:
        if self.arguments is None:
            return self.name
        return f"{self.name}{(' ' if self.name.endswith('<') else '')}<{', '.join(self.arguments)}>"


class Structure(NamedTuple):
    special: str  # such as "vtable for "
    returns: str
    scopes: tuple[Scope, ...]  # the last one is the entity itself
    parameters: tuple[str, ...] | None  # None if it is not a function
    qualifiers: str

    @property
    def arguments(self) -> tuple[str, ...]:
        """The template arguments of all scopes."""
        return tuple([argument for _, arguments in self.scopes if arguments for argument in arguments])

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
    if "\3" in text:
        text = text.replace(_HIDDEN_ANONYMOUS, ANONYMOUS).replace("\3", "(").replace("\4", ")")
    return text.replace("\1", "<").replace("\2", ">")


def masked(text: str) -> str:
    """Without the brackets that are known to open and close nothing."""
    if "operator" in text:
        call = "::operator()("  # of lambdas: by far the most common
        text = _OPERATOR.sub(_hide, text.replace(call, _hidden(call[:-1]) + "("))
    return text.replace(ANONYMOUS, _HIDDEN_ANONYMOUS)


def _split(text: str) -> list[str]:
    """The text before each outermost group, the group and its opening bracket; then the rest."""
    for pattern in _GROUPS:
        pieces = pattern.split(text)
        if not _OPENER.search("".join(pieces[::3])):
            break
    return pieces


def cut_at_brackets(text: str) -> tuple[str, list[str]]:
    """The skeleton of a masked text, and its outermost bracketed groups."""
    pieces = _split(text)
    groups = pieces[1::3]
    del pieces[1::3]
    return "".join(pieces), groups


def is_balanced(skeleton: str, groups: list[str]) -> bool:
    return ">" not in skeleton and skeleton.count("<") + skeleton.count("(") <= len(groups)


def _cut(text: str) -> tuple[str, list[str]]:
    text = masked(text)
    skeleton, groups = cut_at_brackets(text)
    if not is_balanced(skeleton, groups):
        hidden = _COMPARISON.sub(lambda match: match[0].replace("<", "\1").replace(">", "\2"), text)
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


def _family(qualified: str) -> str:
    levels = qualified.replace("<", "")
    if "(" in levels or "[" in levels or "{" in levels or " " in levels:
        levels = _LAMBDA.sub("{lambda}", _NOT_FAMILY.sub("", levels))
    return _show(levels)


def family_of_skeleton(skeleton: str) -> str | None:
    """None if the skeleton is not enough to tell."""
    entity = _ENTITY.fullmatch(skeleton) if len(skeleton) <= _SKELETON_LENGTH else None
    return _family(entity["qualified"]) if entity else None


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
            skeleton = _OPENER.sub(lambda _: next(remaining), skeleton)
        return _show(skeleton)

    returns = restored(entity["returns"]).strip()
    scopes = []
    for level in scopes_of(without_tags(entity["qualified"])):
        if level.isidentifier():
            scopes.append(_plain_scope(level))
        elif level.endswith("<"):
            scopes.append(Scope(restored(level[:-1].rstrip()), _items(next(remaining))))
        else:
            scopes.append(Scope(restored(level), None))
    parameters = _items(next(remaining)) if entity["parameters"] else None
    qualifiers = (entity["qualifiers"] or "").strip()
    return Structure(
        entity["special"] or "", "auto" if in_declarator else returns, tuple(scopes), parameters, qualifiers
    )


@lru_cache(maxsize=1 << 12)
def _plain_scope(name: str) -> Scope:
    return Scope(name, None)


def without_tags(name: str) -> str:
    return re.sub(r"\[abi:\w*\]", "", name) if "[abi:" in name else name


@lru_cache(maxsize=1 << 14)
def _items(group: str) -> tuple[str, ...]:
    """The comma-separated items of a bracketed group."""
    inside = group[1:-1]
    if not inside.strip():
        return ()
    pieces = _split(inside)
    items = pieces[0].split(",")
    for nested, text in zip(pieces[1::3], pieces[3::3], strict=True):
        first, *others = text.split(",")
        items[-1] += nested + first
        items += others
    has_hidden = "\1" in group or "\2" in group or "\3" in group
    return tuple(map(_show, map(str.strip, items)) if has_hidden else map(str.strip, items))


def scopes_of(family_name: str) -> list[str]:
    """The levels of a family. A conversion operator keeps its type in one piece."""
    head, operator, tail = family_name.partition("operator ")
    levels = head.split("::")
    levels[-1] += operator + tail
    return levels


@lru_cache(maxsize=1 << 15)
def templates_in(text: str) -> tuple[Scope, ...]:
    """A type cut after each of its outermost lists of template arguments. `A<int>::B<2>*` has `A`, `B` and `*`."""
    skeleton, groups = _cut(text)
    pieces = _OPENER.split(skeleton)
    if len(pieces) != len(groups) + 1:
        return (Scope(text, None),)
    scopes, name = [], ""
    for piece, group in zip(pieces, groups, strict=False):
        name += piece
        if group.startswith("<"):
            scopes.append(Scope(_show(name).removeprefix("::"), _items(group)))
            name = ""
    return (*scopes, Scope(_show(name + pieces[-1]), None)) if name or pieces[-1] else tuple(scopes)


def is_within(few: Sequence[str], many: Sequence[str]) -> bool:
    """Whether the first words are among the second, in the same order."""
    remaining = iter(many)
    return all(word in remaining for word in few)
