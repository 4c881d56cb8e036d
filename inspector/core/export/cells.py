"""Turns columns into lines of text, a block of rows at a time and each distinct value once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import stringzilla

from inspector.core.table import Table

Format = Callable[[list[Any]], list[str]]
_BLOCK_ROWS = 500  # few enough for the processor's cache
_CONTROLS = "".join(map(chr, [*range(32), 127]))


def is_printable(text: str) -> bool:
    return bool(stringzilla.find_first_of(text, _CONTROLS) < 0) if text.isascii() else text.isprintable()


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or start a line of its own."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def as_texts(values: list[Any], convert: Callable[[Any], str]) -> list[str]:
    """Printable texts; `convert` is for the values that are not text."""
    if set(map(type, values)) != {str}:
        values = [value if type(value) is str else convert(value) for value in values]
    return values if is_printable("".join(values)) else list(map(printable, values))


def lines(table: Table, formats: Sequence[Format], separator: str) -> Iterator[list[str]]:
    """Blocks of rows, so that a large table is never held whole as text."""
    for start in range(0, len(table), _BLOCK_ROWS):
        runs: list[list[str] | str] = []
        for format_all, column in zip(formats, table.columns.values(), strict=True):
            values = column[start : start + _BLOCK_ROWS]
            if values[0] == values[-1] and values.count(values[0]) == len(values):
                # Many columns are empty or constant, and neighbours of that kind are joined only once.
                text = format_all([values[0]])[0]
                runs.append(f"{runs.pop()}{separator}{text}" if runs and isinstance(runs[-1], str) else text)
            else:
                runs.append(_formatted(list(values), format_all))
        size = min(_BLOCK_ROWS, len(table) - start)
        columns = ([run] * size if isinstance(run, str) else run for run in runs)
        yield list(map(separator.join, zip(*columns, strict=True)))


def _formatted(values: list[Any], format_all: Format) -> list[str]:
    if type(values[0]) is list or len(set(values[:16])) == 16:  # few repeats are to be expected
        return format_all(values)
    distinct = list(set(values))
    return list(map(dict(zip(distinct, format_all(distinct), strict=True)).__getitem__, values))
