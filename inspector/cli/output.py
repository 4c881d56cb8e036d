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
from inspector.core.questions import wording
from inspector.core.questions.question import Answer
from inspector.processes import child


def write(answer: Answer, invocation: Invocation, build: Build) -> None:
    if invocation.output:
        # A snapshot may replace a snapshot, even one that it was made from.
        is_snapshot = invocation.question.makes_snapshots and invocation.format == "json"
        inputs = [source.path for source in build.all_sources if not (is_snapshot and source.is_snapshot)]
        for_excel = invocation.format == "csv" and not isinstance(answer.content, str)
        blocks = files.encoded(_render(answer, invocation.format, build, None), for_excel)
        files.write_file(invocation.output, blocks, inputs, wording.flaw(build, is_snapshot))
    elif sys.stdout.isatty():
        chunks, encoding = (
            _render(answer, invocation.format, build, os.get_terminal_size().columns),
            sys.stdout.encoding,
        )
        sys.stdout.writelines(chunk.encode(encoding, "replace").decode(encoding) for chunk in chunks)
        sys.stdout.flush()
    else:
        if len(answer.content) > 10_000:
            child.widen(sys.stdout.fileno())
        _pipe(files.encoded(_render(answer, invocation.format, build, None)))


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
        rows = text.for_people(answer.content, answer.shown)
        if answer.layout == "columns":  # To fit a terminal, all rows must be known first.
            yield from text.as_text(rows.whole() if width else rows, width)
        else:
            yield from layouts.BY_NAME[answer.layout](rows.whole(), width)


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
