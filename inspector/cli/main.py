"""`kinspect`: reads the arguments, runs a command and prints its result."""

from __future__ import annotations

import gc
import os
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn

from inspector.cli import arguments
from inspector.cli.commands import Commands
from inspector.cli.output import Result, on_terminal, render
from inspector.core.analysis import advice
from inspector.core.errors import InputError, describe
from inspector.core.export import files
from inspector.core.export.cells import printable
from inspector.core.loading.loader import Loader
from inspector.core.report import Report

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports these signals


class _Progress:
    """A line on a terminal, shown once the work has lasted long enough to wonder about."""

    def __init__(self) -> None:
        self._due = time.monotonic() + 0.4 if sys.stderr.isatty() else float("inf")
        self._shown = 0

    def __call__(self, fraction: float, text: str) -> None:
        if time.monotonic() >= self._due:
            line = f"{fraction:4.0%} {printable(text)}"[:60]
            print(f"\r{line:{self._shown}}", end="", file=sys.stderr, flush=True)
            self._due, self._shown = time.monotonic() + 0.1, len(line)

    def clear(self) -> None:
        if self._shown:
            print(f"\r{'':{self._shown}}\r", end="", file=sys.stderr, flush=True)


def _say(message: str) -> None:
    print(f"kinspect: {printable(message)}", file=sys.stderr)


def run(argv: Sequence[str], may_fork: bool = False) -> int:
    options = arguments.parse(argv)
    progress = _Progress()
    try:
        with Loader(progress, may_fork=may_fork) as loader:
            commands = Commands(options, loader)
            try:
                result: Result = getattr(commands, options.command)()
            finally:
                progress.clear()
            if not result.needs_workers:
                loader.pool.close(wait=False)  # they end while the result is being written
            return _deliver(result, options, commands.reports)
    except BrokenPipeError:
        return _PIPE_CLOSED
    except (InputError, OSError, MemoryError) as error:
        _say(f"error: {describe(error)}")
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED


def _deliver(result: Result, options: Namespace, reports: list[Report]) -> int:
    sources = [source for report in reports for source in report.sources]
    is_void = not len(result.content) and any(report.problems for report in reports)
    # With nothing read there is no result, and an earlier export must not give way to an empty one.
    if any(source.findings.formats for source in sources) and not is_void:
        renews = (options.command, options.format) == ("kernels", "json")  # a snapshot may replace a snapshot
        _write(result, options, [source.path for source in sources if not (renews and source.format == "snapshot")])
        for note in (*advice.remarks(sources), *result.notes, *[result.empty] * (not len(result.content))):
            _say(note)
    elif not options.output and options.format in ("csv", "json"):
        _write(result, options, [])
    problems = [problem for report in reports for problem in report.problems]  # writing can add to them
    for problem in problems:
        _say(f"error: {problem}")
    return 2 if problems else result.status


def _write(result: Result, options: Namespace, inputs: list[str]) -> None:
    path = options.output if options.output != "-" else None
    if path:
        for_excel = options.format == "csv" and not isinstance(result.content, str)
        files.write_file(path, files.encoded(render(result, options.format, None), for_excel), inputs)
        return
    width = os.get_terminal_size().columns if on_terminal(path) else None
    chunks = render(result, options.format, width)
    if width is not None:
        encoding = sys.stdout.encoding
        sys.stdout.writelines(chunk.encode(encoding, "replace").decode(encoding) for chunk in chunks)
        sys.stdout.flush()
    else:
        if len(result.content) > 10_000:
            from inspector.core.loading.worker import widen

            widen(sys.stdout.fileno())
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.writelines(files.encoded(chunks))


def main() -> NoReturn:
    gc.disable()  # results hold no cycles, and collection would walk millions of tuples
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    bytes(4 << 20)  # once glibc has freed such a block, it keeps freed memory instead of faulting it in again
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or numpy would start a thread for each core
    status = run(sys.argv[1:], may_fork=True)
    sys.stderr.flush()
    os._exit(status)  # freeing a large result takes as long as printing it
