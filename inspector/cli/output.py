"""Lays an answer out in the format asked for, and writes it."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterator

from inspector import __version__
from inspector.cli import layouts
from inspector.cli.arguments import Invocation
from inspector.core.analysis.build import Build
from inspector.core.export import files, formats, text
from inspector.core.export.cells import printable
from inspector.core.model.errors import InputError
from inspector.core.questions import wording
from inspector.core.questions.question import Answer
from inspector.processes import child

_LINES_OF_ROW = {"columns": 1, "cuts": 3, "groups": 3, "records": 7}


def write(answer: Answer, invocation: Invocation, build: Build) -> None:
    answer = _sorted(answer, invocation.sort)
    total = len(answer.content)
    if invocation.top and not isinstance(answer.content, str):
        answer = answer._replace(content=answer.table[: invocation.top])
    if invocation.output:
        # A snapshot may replace a snapshot, even one that it was made from.
        is_snapshot = invocation.question.makes_snapshots and invocation.format == "json"
        inputs = [source.path for source in build.all_sources if not (is_snapshot and source.is_snapshot)]
        for_excel = invocation.format == "csv" and not isinstance(answer.content, str)
        blocks = files.encoded(_render(answer, invocation.format, build, None), for_excel)
        files.write_file(invocation.output, blocks, inputs, wording.flaw(build, is_snapshot))
    elif sys.stdout.isatty():
        width, height = os.get_terminal_size()
        if invocation.top is None and invocation.format == "table" and width and height:
            answer = _screenful(answer, width, height)
        encoding = sys.stdout.encoding
        for chunk in _render(answer, invocation.format, build, width):
            sys.stdout.write(chunk.encode(encoding, "replace").decode(encoding))
        if len(answer.content) < total and invocation.format == "table":
            print(f"... and {total - len(answer.content):,} more rows; --top 0 shows them all.")
        sys.stdout.flush()
    else:
        if len(answer.content) > 10_000:
            child.widen(sys.stdout.fileno())
        _pipe(files.encoded(_render(answer, invocation.format, build, None)))


def _sorted(answer: Answer, sort: str) -> Answer:
    if not sort or isinstance(answer.content, str):
        return answer
    from inspector.core.table.order import order

    word, _, direction = sort.partition(":")
    if direction not in ("", "asc", "desc"):
        raise InputError(f"cannot sort by `{sort}`; write COLUMN, COLUMN:asc or COLUMN:desc")
    return answer._replace(
        content=answer.table.take(order(answer.rows.whole(), word, direction == "desc" if direction else None))
    )


def _screenful(answer: Answer, width: int, height: int) -> Answer:
    """So that the conclusion above the rows stays in sight."""
    if answer.layout not in _LINES_OF_ROW or isinstance(answer.content, str):
        return answer
    taken = sum(-(-len(line) // width) for line in (*answer.conclusion.split("\n"), *answer.notes)) + 5
    rows = max((height - taken) // _LINES_OF_ROW[answer.layout], 3)
    return answer._replace(content=answer.table[:rows]) if len(answer.content) > rows + 1 else answer


def _pipe(blocks: Iterator[bytes]) -> None:
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.writelines(blocks)
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # This is how Windows reports a closed pipe.
            raise BrokenPipeError from None
        raise


def _render(answer: Answer, format_name: str, build: Build, width: int | None) -> Iterator[str]:
    if isinstance(answer.content, str):
        yield answer.content
    elif format_name == "csv":
        yield from formats.as_csv(answer.rows)
    elif format_name == "json":
        yield from formats.as_json(answer.rows, answer.gaps)
    elif format_name == "sarif":
        from inspector.core.export.sarif import as_sarif

        yield as_sarif(
            answer.table,
            [*answer.notes, *build.problems],
            is_complete=answer.status != 2 and not build.problems,
            version=__version__,
        )
    elif format_name == "markdown":
        yield from _markdown(answer, build.problems)
    elif len(answer.content):
        if answer.conclusion:
            yield "".join(layouts.wrapped(printable(line), 2, width) for line in answer.conclusion.split("\n")) + "\n"
        if answer.layout == "columns":
            rows = text.for_people(answer.content, answer.shown)
            # To fit a terminal, all rows must be known first.
            yield from text.as_text(rows.whole() if width else rows, width)
        elif answer.layout == "records":
            yield from layouts.records(text.for_people(answer.content, answer.shown).whole(), width)
        else:  # These layouts pick their own columns.
            yield from layouts.BY_NAME[answer.layout](answer.table, width)


def _markdown(answer: Answer, problems: list[str]) -> Iterator[str]:
    table = answer.table if answer.shown else answer.rows.whole()
    if conclusion := answer.conclusion if len(table) else answer.empty:
        first, *others = map(text.markdown_text, conclusion.split("\n"))
        yield f"**{first}**\n\n" + "".join(f"- {line.strip()}\n" for line in others) + ("\n" if others else "")
    yield from (f"> {text.markdown_text(note)}\n\n" for note in (*answer.notes, *problems))
    if len(table):
        yield from text.as_markdown(text.for_people(table, answer.shown))
        if answer.appendix:
            title, appendix = answer.appendix
            yield f"\n**{title}**\n\n"
            yield from text.as_markdown(text.for_people(appendix, appendix.names), most=10)
