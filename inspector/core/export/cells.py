"""Turns columns into lines of text, a block of rows at a time and each distinct value once."""

from collections.abc import Callable, Mapping
from typing import Any

import stringzilla

from inspector.core.table.columns import Converter, is_constant, occurring
from inspector.core.table.table import Table

Format = Callable[[list[Any]], list[str]]
_CONTROLS = "".join(map(chr, [*range(32), 127]))


def is_printable(text: str) -> bool:
    return bool(stringzilla.find_first_of(text, _CONTROLS) < 0) if text.isascii() else text.isprintable()


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or start a line of its own."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def as_texts(values: list[Any], convert: Callable[[Any], str]) -> tuple[list[str], str]:
    """Printable texts, and the same in one piece for a quick search. `convert` is for the values that are not text."""
    try:
        joined = "".join(values)
    except TypeError:
        values = [value if type(value) is str else convert(value) for value in values]
        joined = "".join(values)
    return (values, joined) if is_printable(joined) else as_texts(list(map(printable, values)), convert)


class Lines:
    """Gives the text of a block of rows. It can be sent to a worker, if its formats can."""

    def __init__(self, formats: Mapping[str, Format], separator: str, end: str, start: str = "") -> None:
        self._start = start
        self._converters = {name: Converter(convert) for name, convert in formats.items()}
        self._followers = [*[separator] * (len(formats) - 1), end]

    def __call__(self, block: Table) -> str:
        row = [self._start]  # text that all rows share, and a place for each column that varies
        varying = {}
        for (name, convert), follower in zip(self._converters.items(), self._followers, strict=True):
            column = block.stored[name]
            if is_constant(column):
                row[-1] += convert(occurring(column)[:1])[0] + follower
            else:
                varying[len(row)] = convert(column)
                row += ["", follower]
        pieces = row * len(block)
        for place, cells in varying.items():
            pieces[place :: len(row)] = cells
        return "".join(pieces)
