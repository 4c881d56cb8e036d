"""The answers that are not laid out in columns."""

import os
from collections.abc import Iterator

from inspector.core.export import text
from inspector.core.model.phrases import byte_size, first_of
from inspector.core.table.table import Table

_SHOWN_ITEMS = 3  # of a list in a record
_CONTEXT = 3  # equal instructions around those that differ
_ONE_ITEM_A_LINE = "referenced_by", "problems", "unseen", "needs"


def wrapped(line: str, indent: int, width: int | None) -> str:
    if not width or len(line) <= width:
        return line + "\n"
    import textwrap

    return textwrap.fill(line, max(width, indent + 20), subsequent_indent=" " * indent, max_lines=12) + "\n"


def _label(column: str) -> str:
    return "cause" if column == "verdict" else column.replace("_", " ")


def records(table: Table, width: int | None) -> Iterator[str]:
    """The first column as a title, and the others beneath it."""
    title, *fields = table.columns
    margin = max((len(_label(name)) for name in fields), default=0)
    for index, row in enumerate(table):
        lines = ["\n" if index else "", wrapped(text.cell(row[title]), 4, width)]
        for name in fields:
            if row[name] in (None, []):
                continue
            values = first_of(row[name], _SHOWN_ITEMS) if name in _ONE_ITEM_A_LINE else [row[name]]
            for number, value in enumerate(values):
                label = "" if number else _label(name)
                lines.append(wrapped(f"  {label:{margin}}  {text.cell(value)}", margin + 4, width))
        yield "".join(lines)


def _findings(table: Table, width: int | None) -> Iterator[str]:
    for index, row in enumerate(table):
        if index:
            yield "\n"
        yield wrapped(f"{row['severity'] + ':':9}{text.cell(row['title'])}", 9, width)
        yield wrapped(f"{'':9}{text.cell(row['action'])}", 9, width)


def _groups(table: Table, width: int | None) -> Iterator[str]:
    for row in table:
        yield wrapped(f"{row['count']:>6,}  {text.cell(row['family'])}  [{row['cause']}]", 8, width)
        for line in row["lines"]:
            if line.text != row["family"]:
                yield wrapped(" " * 10 + text.cell(line.text), 12, width)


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
            yield gap + wrapped(f"{text.cell(row['name'])} on {text.cell(row['arch'])}", 4, width)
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


def _side_by_side(table: Table, width: int | None) -> Iterator[str]:
    """Long runs of equal instructions are left out."""
    half, differs = ((width or 150) - 3) // 2, table.column("differs")
    function, is_skipping = None, False
    for at, row in enumerate(table):
        if function != (row["symbol"], row["arch"]):
            yield ("\n" if function else "") + wrapped(
                f"{text.cell(row['name'])} on {text.cell(row['arch'])}", 4, width
            )
            function, is_skipping = (row["symbol"], row["arch"]), False
        if any(differs[max(at - _CONTEXT, 0) : at + _CONTEXT + 1]):
            old, new = (text.elided(text.cell(row[f"{side}_instruction"] or ""), half) for side in ("old", "new"))
            yield f"{old:{half}} {'|' if row['differs'] else ' '} {new}".rstrip() + "\n"
            is_skipping = False
        elif not is_skipping:
            yield "…\n"
            is_skipping = True


def _matrix(table: Table, width: int | None) -> Iterator[str]:
    cells = {name: list(map(text.short_verdict, table.column(name))) for name in table.names[2:]}
    names = [os.path.basename(name) for name in table.column("binary")]
    yield from text.as_text(Table({**cells, "binary": names}), width, verbatim=True)


def _cuts(table: Table, width: int | None) -> Iterator[str]:
    yield f"{'file':>11} {'download':>10}  cut\n"
    for row in table:
        sign = {"exact": "", "estimate": "~", "at least": "≥", "at most": "≤"}[row["bound"]]
        sizes = f"{sign + byte_size(row['file_bytes']):>11} {byte_size(row['download_bytes']):>10}"
        yield wrapped(f"{sizes}  {row['action']}:{text.cell(row['target'])}", 24, width)
        loses = f" Cost: {row['loses']}" if row["loses"] else ""
        yield wrapped(f"{'':26}{text.cell(row['how'] + loses)}", 26, width)


BY_NAME = {
    "groups": _groups, "grid": _grid, "findings": _findings, "code": _code,
    "side by side": _side_by_side, "matrix": _matrix, "cuts": _cuts,
}  # fmt: skip
