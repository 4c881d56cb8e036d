"""Lays a command's result out in the format asked for."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspector.core.export import formats, text
from inspector.core.records import Unseen
from inspector.core.table import Table

_SHOWN_ITEMS = 3  # of a list in a record


class Result(NamedTuple):
    content: Table | str
    shown: Sequence[str] = ()  # the columns for people; programs get them all
    empty: str = ""  # said when there is no content
    notes: Sequence[str] = ()
    layout: str = "columns"  # or "records", "groups" or "grid"
    headline: str = ""
    appendix: tuple[str, Table] | None = None
    status: int = 0
    gaps: Sequence[Unseen] = ()  # what could not be read, or was not
    problems: Sequence[str] = ()
    needs_workers: bool = False  # to be written


def on_terminal(output: str | None) -> bool:
    return output in (None, "", "-") and sys.stdout.isatty()


def render(result: Result, format_name: str, width: int | None) -> Iterator[str]:
    table = result.content
    if isinstance(table, str):
        yield table
    elif format_name == "csv":
        yield from formats.as_csv(table)
    elif format_name == "json":
        yield from formats.as_json(table, result.gaps)
    elif format_name == "markdown":
        yield from _markdown(result, table)
    elif len(table):
        layouts = {"columns": text.as_text, "records": _records, "groups": _groups, "grid": _grid}
        yield from layouts[result.layout](text.for_people(table, result.shown), width)
        if result.headline:
            yield f"\n{result.headline}\n"


def _markdown(result: Result, table: Table) -> Iterator[str]:
    if headline := result.headline if len(table) else result.empty:
        yield f"**{text.markdown_text(headline)}**\n\n"
    yield from (f"> {text.markdown_text(note)}\n\n" for note in (*result.notes, *result.problems))
    if len(table):
        yield from text.as_markdown(text.for_people(table, result.shown))
        if result.appendix:
            title, appendix = result.appendix
            yield f"\n**{title}**\n\n"
            yield from text.as_markdown(text.for_people(appendix, list(appendix.columns)), most=10)


def _wrapped(line: str, indent: int, width: int | None) -> str:
    if not width or len(line) <= width:
        return line + "\n"
    import textwrap

    return textwrap.fill(line, max(width, indent + 20), subsequent_indent=" " * indent, max_lines=12) + "\n"


def _records(table: Table, width: int | None) -> Iterator[str]:
    """The first column as a title, and the others beneath it."""
    title, *fields = table.columns
    margin = max((len(name.replace("_", " ")) for name in fields), default=0)
    for index, row in enumerate(table):
        lines = ["\n" * bool(index), _wrapped(text.cell(row[title]), 4, width)]
        for name in fields:
            values = (
                row[name]
                if name in ("referenced_by", "problems", "unseen")
                else [row[name]] * (row[name] not in (None, []))
            )
            more = len(values) - _SHOWN_ITEMS
            for number, value in enumerate(values[:_SHOWN_ITEMS] + [f"and {more:,} more"] * (more > 0)):
                label = "" if number else name.replace("_", " ")
                lines.append(_wrapped(f"  {label:{margin}}  {text.cell(value)}", margin + 4, width))
        yield "".join(lines)


def _groups(table: Table, width: int | None) -> Iterator[str]:
    from inspector.core.analysis.missing.groups import LINE_SEPARATOR

    for row in table:
        yield _wrapped(f"{row['count']:>6,}  {text.cell(row['family'])}  [{row['cause']}]", 8, width)
        yield from (
            _wrapped(" " * 10 + text.cell(line), 12, width)
            for line in row["description"].split(LINE_SEPARATOR)
            if line != row["family"]
        )


def _grid(table: Table, width: int | None) -> Iterator[str]:
    marks = {"defined": "ok", "missing": "MISSING", "unreferenced": "·"}
    columns = {name: [marks.get(value, value) for value in values] for name, values in table.columns.items()}
    yield from text.as_text(Table(dict(columns)), width, verbatim=True)
