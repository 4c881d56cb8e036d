"""Tables for people: aligned text and Markdown."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from inspector.core.export.cells import Lines, as_texts, printable
from inspector.core.model.figures import DELTAS, FIGURES
from inspector.core.table.table import Rows, Table

_HEADINGS = {
    "blocks_per_sm": "blocks", "block_size": "block", "block_shared_bytes": "shared",
    "registers_fewer": "regs fewer", "next_occupancy": "gives",
    "delta_occupancy": "Δ occupancy", "min_driver": "driver",
    "title": "parameter", "label": "value", "argument": "arg",
    "verdict": "cause", "percent": "%", "file_bytes": "file bytes", "spills_unknown": "unknown",
    **{column: figure.heading for column, figure in FIGURES.items()},
    **{delta: f"Δ {FIGURES[column].heading}" for delta, column in DELTAS.items()},
}  # fmt: skip
_LINE_NUMBERS = "line", "log_line"
_QUIET_IF_SAME = ("binary", "source", "kind", "member", "side")
_NARROWEST = 24  # a column is never squeezed below this
_WIDEST_PADDING = 200
_MARKDOWN_ROWS = 20
_MARKDOWN_WIDTH = 120
UNKNOWN = "–"
AnyRows = TypeVar("AnyRows", bound=Rows)


def heading(column: str) -> str:
    return _HEADINGS.get(column) or (
        column.removesuffix("_bytes").replace("_", " ") if column.islower() and "#" not in column else column
    )


def cell(value: Any, column: str = "") -> str:
    if type(value) is str:
        return printable(value)
    if type(value) is list:
        return printable(", ".join(value))
    if type(value) is bool:
        return "yes" if value else "no"
    if value is None:
        return UNKNOWN
    if column == "effect":
        return f"{value:.2f}"
    if column == "gpu_time_us":
        return f"{value:,.1f}"
    if column in _LINE_NUMBERS:
        return str(value)
    return f"{value:+,}" if value and column.startswith("delta_") else f"{value:,}"


def short_verdict(verdict: str) -> str:
    """A cell of the matrix of GPUs in one word, with a star if some kernels are stubs."""
    return verdict.split()[0] + ("*" if "stubs" in verdict else "")


def elided(text: str, width: int) -> str:
    if len(text) <= width:
        return text
    tail = (width - 1) // 4
    return f"{text[: width - 1 - tail]}…{text[len(text) - tail :]}"


def for_people(table: AnyRows, shown: Sequence[str]) -> AnyRows:
    """Without the columns that say nothing."""

    def is_quiet(name: str) -> bool:
        values = table.occurring(name)
        if name.startswith("delta_") or name == "renamed":
            return not any(values)
        if name in ("callee_spill_bytes", "agprs") and not any(values):
            return True
        if name == "copies":
            return set(values) == {1}
        return (values[0] is None or name in _QUIET_IF_SAME) and values.count(values[0]) == len(values)

    return table.only(name for name in shown if name in table.names and not is_quiet(name)) if shown else table


def is_numeric(values: Any) -> bool:
    return type(next((value for value in values if value is not None), 0)) in (int, float)


def as_text(table: Rows, width: int | None = None, verbatim: bool = False) -> Iterator[str]:
    """With `width`, the widest columns are shortened to fit. `verbatim` keeps the columns' names as they are."""
    columns = {name: table.occurring(name) for name in table.names}
    titles = [printable(name if verbatim else heading(name)) for name in columns]
    sides = ["right" if is_numeric(values) else "left" for values in columns.values()]
    if sides[-1] == "left":
        sides[-1] = ""  # Nothing follows it, so it needs no padding.
    widths = [
        _width(title, name, values) if side or width else 0
        for title, side, (name, values) in zip(titles, sides, columns.items(), strict=True)
    ]
    if width:
        widths = _fitted(widths, width - 2 * (len(widths) - 1))
        if "name" in columns and widths[table.names.index("name")] < _width("", "name", columns["name"]):
            table = with_short_names(table.whole(), widths[table.names.index("name")])
    formats = {
        name: partial(_aligned, name, side, size, bool(width))
        for name, side, size in zip(columns, sides, widths, strict=True)
    }
    yield "  ".join(format_all([title])[0] for format_all, title in zip(formats.values(), titles, strict=True)) + "\n"
    yield from table.by_blocks(Lines(formats, "  ", "\n"))


def with_short_names(table: Table, width: int) -> Table:
    from inspector.core.names.labels import short_names

    return table.having(name=short_names(table.column("name"), width))


def _aligned(column: str, side: str, size: int, elides: bool, values: list[Any]) -> list[str]:
    texts = as_texts(values, partial(cell, column=column))[0]
    texts = [elided(text, size) for text in texts] if elides else texts
    pad = str.rjust if side == "right" else str.ljust
    return [pad(text, min(size, _WIDEST_PADDING)) for text in texts] if side else texts


def _width(title: str, name: str, values: Sequence[Any]) -> int:
    distinct = list(values if values and type(values[0]) is list else set(values))
    return max(map(len, [title, *as_texts(distinct, partial(cell, column=name))[0]]))


def _fitted(widths: list[int], room: int) -> list[int]:
    """The last column gets what the others leave, and they give way until that is enough to read."""
    *others, last = widths
    cap = min(max(widths), room)
    while cap > _NARROWEST // 2 and sum(min(size, cap) for size in others) + min(last, max(cap, _NARROWEST)) > room:
        cap -= 1
    others = [min(size, cap) for size in others]
    return [*others, min(last, max(room - sum(others), _NARROWEST // 2))]


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&#@!])", r"\\\1", printable(text))


def _markdown_cell(value: Any, column: str) -> str:
    text = cell(value, column)
    if type(value) not in (str, list) or not text:
        return text
    # In a code span nothing is a link, a mention or markup.
    text = elided(text, _MARKDOWN_WIDTH).replace("`", "'").replace("\\|", "\\ |").replace("|", "\\|")
    return text if re.fullmatch(r"[a-z]+(?:[-_]\w+)*", text) else f"`{text}`"


def as_markdown(table: Table, most: int = _MARKDOWN_ROWS) -> Iterator[str]:
    yield "| " + " | ".join(markdown_text(heading(name)) for name in table.columns) + " |\n"
    yield "|" + "|".join("--:" if is_numeric(values) else "---" for values in table.columns.values()) + "|\n"
    first = table.take(range(min(len(table), most)))
    if "name" in first.names and any(len(name) > _MARKDOWN_WIDTH for name in first.column("name")):
        first = with_short_names(first, _MARKDOWN_WIDTH)
    for row in first:
        yield "| " + " | ".join(_markdown_cell(value, name) for name, value in row.items()) + " |\n"
    if len(table) > most:
        yield f"\n… and {len(table) - most:,} more rows.\n"
