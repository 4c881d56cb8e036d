"""The answers that are not laid out in columns."""

import os
from collections.abc import Iterator

from inspector.core.export import text
from inspector.core.model.phrases import first_of
from inspector.core.table.table import Table

_SHOWN_ITEMS = 3  # of a list in a record
_ONE_ITEM_A_LINE = "referenced_by", "problems", "unseen", "needs"


def _wrapped(line: str, indent: int, width: int | None) -> str:
    if not width or len(line) <= width:
        return line + "\n"
    import textwrap

    return textwrap.fill(line, max(width, indent + 20), subsequent_indent=" " * indent, max_lines=12) + "\n"


def _label(column: str) -> str:
    return "cause" if column == "verdict" else column.replace("_", " ")


def _records(table: Table, width: int | None) -> Iterator[str]:
    """The first column as a title, and the others beneath it."""
    title, *fields = table.columns
    margin = max((len(_label(name)) for name in fields), default=0)
    for index, row in enumerate(table):
        lines = ["\n" if index else "", _wrapped(text.cell(row[title]), 4, width)]
        for name in fields:
            if row[name] in (None, []):
                continue
            values = first_of(row[name], _SHOWN_ITEMS) if name in _ONE_ITEM_A_LINE else [row[name]]
            for number, value in enumerate(values):
                label = "" if number else _label(name)
                lines.append(_wrapped(f"  {label:{margin}}  {text.cell(value)}", margin + 4, width))
        yield "".join(lines)


def _findings(table: Table, width: int | None) -> Iterator[str]:
    for index, row in enumerate(table):
        if index:
            yield "\n"
        yield _wrapped(f"{row['severity'] + ':':9}{text.cell(row['title'])}", 9, width)
        yield _wrapped(f"{'':9}{text.cell(row['action'])}", 9, width)


def _groups(table: Table, width: int | None) -> Iterator[str]:
    for row in table:
        yield _wrapped(f"{row['count']:>6,}  {text.cell(row['family'])}  [{row['cause']}]", 8, width)
        for line in row["lines"]:
            if line.text != row["family"]:
                yield _wrapped(" " * 10 + text.cell(line.text), 12, width)


def _grid(table: Table, width: int | None) -> Iterator[str]:
    marks = {"defined": "ok", "missing": "MISSING", "unreferenced": "·"}
    columns = {name: [marks.get(value, value) for value in values] for name, values in table.columns.items()}
    yield from text.as_text(Table(dict(columns)), width, verbatim=True)


def _code(table: Table, width: int | None) -> Iterator[str]:
    """Each source line stands above its instructions, and a bar for each loop runs beside them."""
    function = place = None
    for row in table:
        if function != (row["symbol"], row["arch"]):
            gap = "\n" if function else ""
            yield gap + _wrapped(f"{text.cell(row['name'])} on {text.cell(row['arch'])}", 4, width)
            yield f"{'offset':>7} {'live':>4}\n" if row["live_registers"] is not None else ""
            function, place = (row["symbol"], row["arch"]), None
        bars = "│ " * (row["loop_depth"] or 0)
        for number, loop in enumerate(row["loops"], (row["loop_depth"] or 0) - len(row["loops"])):
            yield f"{'':14}{'│ ' * number}┌ {loop}\n"
        if row["file"] and place != (row["file"], row["line"]):
            place = row["file"], row["line"]
            line = f"{'':14}{bars}// {os.path.basename(row['file'])}:{row['line']}  {row['source_text'] or ''}"
            yield text.elided(text.cell(line.rstrip()), width or 400) + "\n"
        offset = "" if row["offset"] is None else f"{row['offset']:04x}"
        line = f"{offset:>7} {row['live_registers'] or '':>4}  {bars}{text.cell(row['instruction'])}"
        yield f"{line:64}  <- {row['mark']}\n" if row["mark"] else f"{line}\n"


BY_NAME = {"records": _records, "groups": _groups, "grid": _grid, "findings": _findings, "code": _code}
