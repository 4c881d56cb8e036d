"""Turns columns into lines of text, formatting each distinct value once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from inspector.core.table import Table

_BLOCK_ROWS = 2000


class _Cache(dict[Any, str]):
    def __init__(self, format_cell: Callable[[Any], str]) -> None:
        self._format = format_cell

    def __missing__(self, value: Any) -> str:
        text = self[value] = self._format(value)
        return text


def lines(table: Table, formats: Sequence[Callable[[Any], str]], separator: str) -> Iterator[list[str]]:
    """Blocks of rows, so that a large table is never held whole as text."""
    for start in range(0, len(table), _BLOCK_ROWS):
        runs: list[list[str] | str] = []
        for format_cell, column in zip(formats, table.columns.values(), strict=True):
            values = column[start : start + _BLOCK_ROWS]
            if values[0] == values[-1] and values.count(values[0]) == len(values):
                # Many columns are empty or constant, and neighbours of that kind are joined only once.
                text = format_cell(values[0])
                runs.append(f"{runs.pop()}{separator}{text}" if runs and isinstance(runs[-1], str) else text)
            else:
                runs.append(
                    list(map(format_cell if type(values[0]) is list else _Cache(format_cell).__getitem__, values))
                )
        size = min(_BLOCK_ROWS, len(table) - start)
        yield list(
            map(separator.join, zip(*([run] * size if isinstance(run, str) else run for run in runs), strict=True))
        )
