"""`kinspect`: reads the arguments, runs a command and prints its result."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import sys
import time
from collections.abc import Sequence
from typing import NoReturn

from inspector.cli import arguments, output
from inspector.cli.arguments import Invocation
from inspector.core.analysis.build import Build
from inspector.core.export.cells import printable
from inspector.core.loading.loader import Loader
from inspector.core.model.errors import EXPECTED, InputError, describe, is_debugging
from inspector.core.questions import wording
from inspector.core.questions.question import Answer
from inspector.core.table.table import Table
from inspector.processes.child import ENDING_SIGNALS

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
    invocation = arguments.parse(argv)
    progress = _Progress()
    try:
        with Loader(progress, may_fork=may_fork) as loader:
            try:
                build = _read(invocation, loader)
                answer = invocation.question.ask(build)
            finally:
                progress.clear()
            if isinstance(answer.content, Table | str):
                loader.pool.close(wait=False)  # They end while the answer is being written.
            return _deliver(answer, invocation, build)
    except BrokenPipeError:
        return _PIPE_CLOSED
    except Exception as error:  # Python's own status for a bug is 1, which here means that a check has failed.
        if is_debugging() and not isinstance(error, EXPECTED):
            raise
        _say(f"error: {describe(error)}")
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED


def _read(invocation: Invocation, loader: Loader) -> Build:
    wanted, folders = invocation.question.wanted(), invocation.library_folders
    for folder in folders:
        if not os.path.isdir(folder):
            raise InputError(f"{folder}: no such library folder")
    old = Build(loader.load([invocation.old], wanted), folders, loader) if invocation.old else None
    return Build(loader.load(invocation.files, wanted), folders, loader).against(old)


def _deliver(answer: Answer, invocation: Invocation, build: Build) -> int:
    sources = build.all_sources
    is_void = not len(answer.content) and build.problems
    try:
        # With nothing read there is no answer, and an earlier export must not give way to an empty one.
        if any(source.findings.formats for source in sources) and not is_void:
            output.write(answer, invocation, build)
            for note in (*wording.remarks(sources), *answer.notes):
                _say(note)
            if not len(answer.content):
                _say(answer.empty)
        elif not invocation.output and invocation.format != "table":
            output.write(answer, invocation, build)
    finally:
        for problem in build.problems:  # Writing can add to them.
            _say(f"error: {problem}")
    return 2 if build.problems else answer.status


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
