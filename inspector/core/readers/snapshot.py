"""The JSON that `kinspect kernels --format json` writes. docs/ci.md describes format version 1."""

import json
from typing import Any

from inspector.core.model import limits
from inspector.core.model.errors import InputError
from inspector.core.model.figures import PROFILED, STATED, Function
from inspector.core.model.functions import Functions
from inspector.core.model.records import Content, Unseen
from inspector.core.readers.reading import Reading

_NUMBERS = {*STATED, "copies", "log_line", "image_offset", "size_bytes", "stored_bytes", *PROFILED} - {"gpu_time_us"}
_TEXTS = {*Function._fields, "name", "family", "source", "log"} - _NUMBERS - {"gpu_time_us"}


def read(reading: Reading) -> None:
    reading.recognised("snapshot", Content.SNAPSHOT)
    limits.check_size("the snapshot", reading.span.size, limits.DOCUMENT_BYTES)
    try:
        document = json.load(reading.span.stream(), parse_float=_number)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the snapshot is not valid JSON: {error}") from None
    if document.get("schema") != 1:
        raise InputError(f"the snapshot has format version {document.get('schema')!r}; this release reads version 1")
    rows = document.get("rows")
    if not isinstance(rows, list):
        raise InputError("the snapshot has no list of `rows`")
    functions = [_function(number, row) for number, row in enumerate(rows, 1)]
    reading.findings.functions.extend(Functions.of(functions))
    reading.findings.unseen += _unseen(document.get("unseen"))
    reading.findings.saved_rows += [{key: row.get(key) for key in ("source", "log")} for row in rows]


def _unseen(saved: Any) -> list[Unseen]:
    """What had not been read when the snapshot was written."""
    entries = saved if isinstance(saved, list) else []
    return [
        Unseen(str(entry["what"]), *(entry.get(key) and str(entry[key]) for key in ("arch", "source")))
        for entry in entries
        if isinstance(entry, dict) and "what" in entry
    ]


def _number(text: str) -> float:
    """Tools such as pandas write 24 as 24.0 in a column that has nulls."""
    return int(text[:-2]) if text.endswith(".0") else float(text)


def _function(number: int, row: Any) -> Function:
    if not isinstance(row, dict) or not row.get("symbol") or "arch" not in row or not row.keys() & STATED:
        raise InputError(f"row {number} is not a kernel: only the JSON of `kinspect kernels` opens as an input")
    for key, value in row.items():
        if value is None:
            continue
        if key in _NUMBERS and (type(value) is not int or not 0 <= value < 1 << 53):
            raise InputError(f"row {number}: `{key}` must be a whole number or null, not {value!r}")
        if key == "gpu_time_us" and (type(value) not in (int, float) or not 0 <= value < 1 << 53):
            raise InputError(f"row {number}: `{key}` must be a number or null, not {value!r}")
        if key in _TEXTS and type(value) is not str:
            raise InputError(f"row {number}: `{key}` must be text or null, not {value!r}")
    if row.get("kind") not in ("kernel", "device", None):
        raise InputError(f'row {number}: `kind` must be "kernel", "device" or null, not {row["kind"]!r}')
    return Function._make([*map(row.get, Function._fields)])._replace(copies=row.get("copies") or 1)
