"""Tables as CSV and JSON."""

import json
from collections.abc import Iterator
from typing import Any

from inspector.core.export.cells import Format, as_texts, lines
from inspector.core.table import Table

SCHEMA = 1
_FORMULA_STARTS = frozenset("=+-@＝＋－＠")


def _plain(value: Any) -> str:
    return "; ".join(value) if type(value) is list else "" if value is None else str(value).lower()


def _csv_cells(values: list[Any]) -> list[str]:
    texts = as_texts(values, _plain)
    if not _FORMULA_STARTS.isdisjoint([text.lstrip()[:1] for text in texts]):
        texts = [
            "'" * (text.lstrip()[:1] in _FORMULA_STARTS and type(value) not in (int, float)) + text
            for text, value in zip(texts, values, strict=True)
        ]
    # Excel splits at semicolons in much of the world.
    return [
        '"' + text.replace('"', '""') + '"' if '"' in text else f'"{text}"' if "," in text or ";" in text else text
        for text in texts
    ]


def as_csv(table: Table) -> Iterator[str]:
    """RFC 4180. The csv module scans each character of each cell, which for long names takes ten times as long."""
    yield ",".join(_csv_cells(list(table.columns))) + "\r\n"
    for block in lines(table, [_csv_cells] * len(table.columns), ","):
        yield "\r\n".join([*block, ""])


def as_json(table: Table) -> Iterator[str]:
    """One row a line, so that a saved table diffs well."""

    def member(name: str) -> Format:
        key = json.dumps(name)
        return lambda values: [f"{key}: {json.dumps(value)}" for value in values]

    yield f'{{"schema": {SCHEMA}, "rows": ['
    before = "\n"
    for block in lines(table, list(map(member, table.columns)), ", "):
        yield before + "{" + "},\n{".join(block) + "}"
        before = ",\n"
    yield "\n]}\n"
