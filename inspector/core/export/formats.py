"""Tables as CSV and JSON."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from inspector.core.export.cells import lines
from inspector.core.export.text import printable
from inspector.core.table import Table

SCHEMA = 1
_FORMULA_STARTS = frozenset("=+-@＝＋－＠")


def _csv_cell(value: Any) -> str:
    if type(value) is str:
        return _csv_text(value)
    if type(value) is list:
        return _csv_text("; ".join(value))
    return "" if value is None else str(value).lower()


def _csv_text(value: str) -> str:
    if not value.isprintable():
        value = printable(value)
    if value.lstrip()[:1] in _FORMULA_STARTS:
        value = "'" + value
    if '"' in value:
        return '"' + value.replace('"', '""') + '"'
    # Excel splits at semicolons in much of the world.
    return f'"{value}"' if "," in value or ";" in value else value


def as_csv(table: Table) -> Iterator[str]:
    """RFC 4180. The csv module scans each character of each cell, which for long names takes ten times as long."""
    yield ",".join(map(_csv_cell, table.columns)) + "\r\n"
    for block in lines(table, [_csv_cell] * len(table.columns), ","):
        yield "\r\n".join([*block, ""])


def as_json(table: Table) -> Iterator[str]:
    """One row a line, so that a saved table diffs well."""

    def member(name: str) -> Callable[[Any], str]:
        key = json.dumps(name)
        return lambda value: f"{key}: {json.dumps(value)}"

    yield f'{{"schema": {SCHEMA}, "rows": ['
    before = "\n"
    for block in lines(table, list(map(member, table.columns)), ", "):
        yield before + "{" + "},\n{".join(block) + "}"
        before = ",\n"
    yield "\n]}\n"
