"""Sorts a table by one column, as people expect."""

from collections.abc import Sequence
from typing import Any

from inspector.core.model.arch import natural
from inspector.core.model.errors import InputError
from inspector.core.model.figures import BY_WORD, columns_of, total
from inspector.core.table.table import Table


def values_of(table: Table, word: str) -> Sequence[Any]:
    """Of a column, or of a figure by its word in the filter."""
    if word in table.names:
        return table.column(word)
    parts = [name for name in columns_of(BY_WORD.get(word, word)) if name in table.names]
    if not parts:
        raise InputError(f"cannot sort by `{word}`; the columns are {', '.join(table.names)}")
    return list(map(total, table.fields(*parts)))


def order(table: Table, word: str, descending: bool | None = None) -> list[int]:
    """Unknown values go last. Unless told, numbers descend and texts ascend."""
    values = keys = values_of(table, word)
    known = [index for index, value in enumerate(values) if value is not None]
    is_text = bool(known) and isinstance(values[known[0]], str | list)
    if is_text and word not in ("name", "symbol", "family") and isinstance(values[known[0]], str):
        keys = list(map({value: natural(value) for value in set(values)}.get, values))
    known.sort(key=keys.__getitem__, reverse=not is_text if descending is None else descending)
    return known + [index for index, value in enumerate(values) if value is None]
