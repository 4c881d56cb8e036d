"""The template arguments of a family as columns: one for each that varies, however deeply it is nested."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from inspector.core.names.spelling import plain_type
from inspector.core.names.structure import Scope, parse, templates_in

Path = tuple[int, ...]  # from 1: (2, 3) is the third argument of the second
ABSENT = "(none)"  # the value of an argument that an overload or a shorter pack lacks
_DEEPEST = 12
_CAST = re.compile(r"^\([^()]*\)(?=-?\d)")


class Place(NamedTuple):
    path: Path
    template: str  # the qualified name of the template that takes it
    position: int  # among that template's arguments, from 1
    arity: int


class Argument(NamedTuple):
    places: list[Place]  # several if their values always move together; the values are those of the first
    values: list[str]  # the distinct ones
    codes: list[int]  # for each name, an index into the values


def path_text(path: Path) -> str:
    return ".".join(map(str, path))


def path_of(text: str) -> Path:
    return tuple(map(int, text.split(".")))


@lru_cache(maxsize=1 << 16)
def _scopes(name: str) -> tuple[Scope, ...]:
    return parse(name).scopes


def _items(scopes: Sequence[Scope]) -> list[str]:
    return [argument for scope in scopes for argument in scope.arguments or ()]


def argument_at(name: str, path: Path) -> str | None:
    scopes, text = _scopes(name), None
    for step in path:
        items = _items(scopes if text is None else templates_in(text))
        if not 0 < step <= len(items):
            return None
        text = items[step - 1]
    return text and plain_type(text)


def value_matches(wanted: str, value: str) -> bool:
    """`96` finds `96u` and `(Size)96`; `half_t` finds `cutlass::half_t`, and `complex` any `c10::complex<T>`."""
    wanted, value = plain_type(wanted).lower(), value.lower()
    forms = value, value.partition("<")[0], _CAST.sub("", value)
    return any(form == wanted or form.endswith(f"::{wanted}") for form in forms)


def number_of(value: str) -> float | None:
    text = _CAST.sub("", value)
    return float(text) if re.fullmatch(r"-?\d{1,20}", text) else None


def _coded(values: Sequence[str]) -> tuple[list[str], list[int]]:
    numbers: dict[str, int] = {}
    codes = [numbers.setdefault(value, len(numbers)) for value in values]
    return list(numbers), codes


def _places(scopes: Sequence[Scope], parent: Path) -> list[Place]:
    places: list[Place] = []
    for depth, scope in enumerate(scopes, 1):
        template = "::".join(outer.name for outer in scopes[:depth])
        for position in range(1, len(scope.arguments or ()) + 1):
            places.append(Place((*parent, len(places) + 1), template, position, len(scope.arguments or ())))
    return places


def _varying(parsed: Sequence[Sequence[Scope]], codes: list[int], parent: Path) -> Iterator[Argument]:
    """`parsed` has each distinct text once, and `codes` says which of them each name has."""
    rows = list(map(_items, parsed))
    longest = max(range(len(rows)), key=lambda at: len(rows[at]))
    for index, place in enumerate(_places(parsed[longest], parent)):
        values, own = _coded([row[index] if index < len(row) else ABSENT for row in rows])
        if len(values) == 1:
            continue
        if len(place.path) < _DEEPEST and (inner := _as_one_template(values)):
            yield from _varying(inner, [own[code] for code in codes], place.path)
            continue
        values, plain = _coded(list(map(plain_type, values)))
        if len(values) > 1:
            yield Argument([place], values, [plain[own[code]] for code in codes])


def _as_one_template(values: list[str]) -> list[tuple[Scope, ...]] | None:
    """The parts of the values, if all are instances of one template and its arguments tell them apart."""
    if not all("<" in value for value in values):
        return None
    parsed = []
    for value in values:
        parsed.append(templates_in(value))
        if [(name, len(own or ())) for name, own in parsed[-1]] != [(name, len(own or ())) for name, own in parsed[0]]:
            return None
    return parsed if len(set(parsed)) == len(values) else None


def varying_arguments(names: Sequence[str]) -> list[Argument]:
    """Of the distinct names of one family, in the order of their paths."""
    return varying_in(list(map(_scopes, names)))


def varying_in(parsed: Sequence[Sequence[Scope]]) -> list[Argument]:
    if len(parsed) < 2:
        return []
    found = _varying(parsed, list(range(len(parsed))), ())
    folded: dict[tuple[int, ...], Argument] = {}
    for argument in sorted(found, key=lambda argument: len(argument.places[0].path)):
        first = folded.setdefault(tuple(argument.codes), argument)
        if first is not argument:
            first.places.extend(argument.places)
    return sorted(folded.values(), key=lambda argument: argument.places[0].path)
