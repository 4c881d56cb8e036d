"""`kinspect`: reads the arguments, runs a command and prints its result."""

from __future__ import annotations

import contextlib
import errno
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
from inspector.core.errors import EXPECTED, describe, is_debugging
from inspector.core.export import files
from inspector.core.export.cells import printable
from inspector.core.loading.loader import Loader
from inspector.core.loading.worker import ENDING_SIGNALS, widen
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
    with contextlib.suppress(OSError):  # That nobody listens must not change the exit status.
        print(f"kinspect: {printable(message)}", file=sys.stderr, flush=True)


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
    except Exception as error:  # Python's own status for a bug is 1, which here means that a check has failed.
        if is_debugging() and not isinstance(error, EXPECTED):
            raise
        _say(f"error: {describe(error)}")
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED


def _deliver(result: Result, options: Namespace, reports: list[Report]) -> int:
    sources = [source for report in reports for source in report.sources]
    is_void = not len(result.content) and any(report.problems for report in reports)
    gaps = [gap for report in reports for gap in report.gaps]
    if options.command != "check":  # Its verdict and its notes already say this.
        unseen = advice.briefly([gap for report in reports for gap in report.unseen])
        headline = result.headline and advice.qualified(result.headline, gaps)
        result = result._replace(
            empty=advice.qualified(result.empty, gaps), headline=headline, notes=[*result.notes, *unseen]
        )
    result = result._replace(gaps=gaps, problems=[problem for report in reports for problem in report.problems])
    try:
        # With nothing read there is no result, and an earlier export must not give way to an empty one.
        if any(source.findings.formats for source in sources) and not is_void:
            renews = (options.command, options.format) == ("kernels", "json")  # a snapshot may replace a snapshot
            flaw = next(filter(None, (report.flaw(renews) for report in reports)), None)
            _write(result, options, [source.path for source in sources if not (renews and source.is_snapshot)], flaw)
            for note in (*advice.remarks(sources), *result.notes, *[result.empty] * (not len(result.content))):
                _say(note)
        elif not options.output and options.format != "table":
            _write(result, options, [], None)
    finally:
        problems = [problem for report in reports for problem in report.problems]  # writing can add to them
        for problem in problems:
            _say(f"error: {problem}")
    return 2 if problems else result.status


def _write(result: Result, options: Namespace, inputs: list[str], flaw: str | None) -> None:
    path = options.output if options.output != "-" else None
    if path:
        for_excel = options.format == "csv" and not isinstance(result.content, str)
        files.write_file(path, files.encoded(render(result, options.format, None), for_excel), inputs, flaw)
        return
    width = os.get_terminal_size().columns if on_terminal(path) else None
    chunks = render(result, options.format, width)
    if width is not None:
        encoding = sys.stdout.encoding
        sys.stdout.writelines(chunk.encode(encoding, "replace").decode(encoding) for chunk in chunks)
        sys.stdout.flush()
    else:
        if len(result.content) > 10_000:
            widen(sys.stdout.fileno())
        try:
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                stream.writelines(files.encoded(chunks))
        except OSError as error:
            if sys.platform == "win32" and error.errno == errno.EINVAL:  # This is how Windows reports a closed pipe.
                raise BrokenPipeError from None
            raise


def _fill_closed_streams() -> None:
    """Or the next file to be opened would take a closed one's number. Writing a result must still fail."""
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: SIM115
    if sys.stdout is None:
        sys.stdout = open(os.devnull)  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115


def main() -> NoReturn:
    gc.disable()  # results hold no cycles, and collection would walk millions of tuples
    _fill_closed_streams()
    for number in ENDING_SIGNALS:  # Each ends the run as Ctrl-C does, so that scratch files are removed.
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    bytes(4 << 20)  # once glibc has freed such a block, it keeps freed memory instead of faulting it in again
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or numpy would start a thread for each core
    status = run(sys.argv[1:], may_fork=True)
    os._exit(status)  # freeing a large result takes as long as printing it
