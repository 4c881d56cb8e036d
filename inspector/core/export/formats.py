"""Tables as CSV and JSON."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from inspector.core.export.cells import Lines, as_texts
from inspector.core.model.records import Unseen
from inspector.core.table.table import Rows

SCHEMA = 1
_FORMULA_STARTS = frozenset("=+-@＝＋－＠")
_first_character = itemgetter(slice(1))


def _plain(value: Any) -> str:
    return "; ".join(value) if type(value) is list else "" if value is None else str(value).lower()


def _csv_cells(values: list[Any]) -> list[str]:
    texts, joined = as_texts(values, _plain)
    if not _FORMULA_STARTS.isdisjoint(map(_first_character, map(str.lstrip, texts))):
        texts = [
            f"'{text}" if text.lstrip()[:1] in _FORMULA_STARTS and type(value) not in (int, float) else text
            for text, value in zip(texts, values, strict=True)
        ]
    # Excel splits at semicolons in much of the world.
    if "," not in joined and ";" not in joined and '"' not in joined:
        return texts
    return [
        '"' + text.replace('"', '""') + '"' if '"' in text else f'"{text}"' if "," in text or ";" in text else text
        for text in texts
    ]


def as_csv(table: Rows) -> Iterator[str]:
    """RFC 4180. The csv module scans each character of each cell, which for long names takes ten times as long."""
    yield ",".join(_csv_cells(table.names)) + "\r\n"
    yield from table.by_blocks(Lines(dict.fromkeys(table.names, _csv_cells), ",", "\r\n"))


def _json_members(key: str, values: list[Any]) -> list[str]:
    return [key + (json.encoder.encode_basestring_ascii if type(v) is str else json.dumps)(v) for v in values]


def as_json(table: Rows, gaps: Sequence[Unseen] = ()) -> Iterator[str]:
    """One row a line, so that a saved table diffs well. What was not read follows the rows."""
    formats = {name: partial(_json_members, f"{json.dumps(name)}: ") for name in table.names}
    blocks = table.by_blocks(Lines(formats, ", ", "}", start=",\n{"))
    yield f'{{"schema": {SCHEMA}, "rows": [' + next(blocks, "").removeprefix(",")
    yield from blocks
    if gaps:
        yield '\n], "unseen": [\n' + ",\n".join(json.dumps(gap._asdict()) for gap in gaps)
    yield "\n]}\n"
