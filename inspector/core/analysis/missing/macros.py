"""Writes many explicit instantiations as a few macros over lists of arguments."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from itertools import product

from inspector.core.analysis.missing import products
from inspector.core.model.arch import natural

_FEWEST = 8  # A smaller product reads better as plain lines.
_MOST_PATTERNS = 8  # of one template, that an instantiation is tried against
_WIDTH = 116
_PLACE = re.compile(r"KI_T(\d+)")
Arguments = tuple[str, ...]


def condensed(instantiations: Mapping[str, Arguments]) -> list[str]:
    """Lines that expand to exactly the instantiations given, each of which comes with its template arguments."""
    by_template: dict[str, dict[str, Arguments]] = {}
    for text, arguments in instantiations.items():
        by_template.setdefault(text.partition("<")[0].rpartition(" ")[2], {})[text] = arguments
    lines: list[str] = []
    for own in by_template.values():
        for pattern, rows in _by_pattern(own).items():
            lines += _written(pattern, rows)
    return lines


def _expanded(pattern: str, arguments: Arguments) -> str:
    return _PLACE.sub(lambda place: "".join(arguments[int(place[1]) - 1 : int(place[1])]), pattern)


def _by_pattern(instantiations: dict[str, Arguments]) -> dict[str, list[Arguments]]:
    """A pattern is an instantiation with places for its arguments. It counts only where it expands to the very text."""
    if len(instantiations) < _FEWEST:
        return {text: [()] for text in instantiations}
    # An instantiation whose arguments all differ shows best which text stands for which.
    examples = sorted(instantiations.items(), key=lambda item: (len(item[1]) - len(set(item[1])), -len(item[0])))
    patterns: dict[str, list[Arguments]] = {}
    plain = []
    for text, arguments in examples:
        fitting = (pattern for pattern, rows in patterns.items() if len(rows[0]) == len(arguments))
        pattern = next((pattern for pattern in fitting if _expanded(pattern, arguments) == text), None)
        if pattern is None and len(patterns) < _MOST_PATTERNS:
            pattern = _pattern(text, arguments)
        # A comma would split a macro's argument in two.
        if pattern is None or _expanded(pattern, arguments) != text or any("," in argument for argument in arguments):
            plain.append(text)
        else:
            patterns.setdefault(pattern, []).append(arguments)
    return patterns | {text: [()] for text in sorted(plain)}


def _pattern(text: str, arguments: Arguments) -> str:
    listed = f"<{', '.join(arguments)}>"
    head, found, tail = text.partition(listed)
    places = {argument: f"KI_T{number}" for number, argument in reversed(list(enumerate(arguments, 1)))}
    words = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    whole_type = re.compile(rf"(?<![\w:])(?<!signed )(?<!long )(?:{words})(?![\w<]| (?:long|int|char|short|double)\b)")
    middle = f"<{', '.join(f'KI_T{number}' for number in range(1, len(arguments) + 1))}>" if found else ""
    return middle.join(whole_type.sub(lambda match: places[match[0]], part) for part in (head, tail))


def _written(pattern: str, rows: list[Arguments]) -> Iterator[str]:
    if len(rows) < _FEWEST:
        yield from sorted(_expanded(pattern, row) for row in rows)
        return
    names = [f"T{number}" for number in range(1, len(rows[0]) + 1)]
    if any(re.search(rf"\b{name}\b", pattern) for name in names):
        names = [f"KI_{name}" for name in names]
    yield ""
    yield f"#define INSTANTIATE({', '.join(names)}) {_expanded(pattern, tuple(names))}"
    for box in products.products(rows):
        yield from _product([sorted(values, key=natural) for values in box], names)
    yield "#undef INSTANTIATE"


def _product(box: list[list[str]], names: list[str]) -> Iterator[str]:
    """One macro for each argument that varies, but the first, whose values make the last line."""
    varying = [axis for axis, values in enumerate(box) if len(values) > 1]
    if len(varying) < 2 or products.size(box) < _FEWEST:
        yield from _wrapped("", [f"INSTANTIATE({', '.join(row)})" for row in product(*box)])
        return
    macro, passed = "INSTANTIATE", list(range(len(box)))
    for depth in reversed(range(len(varying))):
        axis = varying[depth]
        fixed = [names[at] if at in varying else values[0] for at, values in enumerate(box)]
        calls = [f"{macro}({', '.join(value if at == axis else fixed[at] for at in passed)})" for value in box[axis]]
        macro, passed = f"EACH_{names[axis]}", varying[:depth]
        yield from _wrapped(f"#define {macro}({', '.join(names[at] for at in passed)}) " if depth else "", calls)
    yield from (f"#undef EACH_{names[axis]}" for axis in varying[1:])


def _wrapped(start: str, calls: list[str]) -> list[str]:
    glued = (start + " ".join(call.replace(" ", "\0") for call in calls)).replace(", T", ",\0T")
    lines = textwrap.wrap(
        glued, _WIDTH, subsequent_indent="    " if start else "", break_long_words=False, break_on_hyphens=False
    )
    ending = " \\" if start else ""
    return [line.replace("\0", " ") + (ending if number < len(lines) else "") for number, line in enumerate(lines, 1)]
