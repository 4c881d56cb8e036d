"""Turns columns into lines of text, a block of rows at a time and each distinct value once."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import stringzilla

from inspector.core.columns import Coded, is_constant, objects, occurring, picked
from inspector.core.table import Table

Format = Callable[[list[Any]], list[str]]
_CONTROLS = "".join(map(chr, [*range(32), 127]))
_MOST_REMEMBERED = 4096  # texts of one column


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
        self._formats, self._start = formats, start
        self._followers = [*[separator] * (len(formats) - 1), end]
        self._texts: dict[str, dict[Any, str]] = {name: {} for name in formats}
        self._coded_texts: dict[str, Any] = {}

    def __call__(self, block: Table) -> str:
        row = [self._start]  # text that all rows share, and a place for each column that varies
        varying = {}
        for name, follower in zip(self._formats, self._followers, strict=True):
            column = block.stored[name]
            if is_constant(column):
                row[-1] += self._cells(name, occurring(column)[:1])[0] + follower
            else:
                cells = self._coded_cells(name, column) if isinstance(column, Coded) else self._cells(name, column)
                varying[len(row)] = cells
                row += ["", follower]
        pieces = row * len(block)
        for place, cells in varying.items():
            pieces[place :: len(row)] = cells
        return "".join(pieces)

    def _coded_cells(self, name: str, column: Coded) -> list[str]:
        if len(column.values) > _MOST_REMEMBERED:
            column = column.trimmed()
            return picked(self._formats[name](list(column.values)), column.codes)
        if name not in self._coded_texts:
            self._coded_texts[name] = objects(self._formats[name](list(column.values)))
        return self._coded_texts[name].take(column.codes).tolist()  # type: ignore[no-any-return]

    def _cells(self, name: str, values: Sequence[Any]) -> list[str]:
        format_all, texts = self._formats[name], self._texts[name]
        if type(values[0]) is list or (type(values[0]) is str and len(set(values[:16])) == 16):
            return format_all(list(values))  # few repeats are to be expected
        try:
            return list(map(texts.__getitem__, values))
        except KeyError:
            if len(texts) > _MOST_REMEMBERED or type(values[0]) is str:
                texts.clear()
            new = list(set(values).difference(texts))
            texts.update(zip(new, format_all(new), strict=True))
            return list(map(texts.__getitem__, values))
