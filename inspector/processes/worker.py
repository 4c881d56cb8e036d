"""A child process that runs the calls its parent sends."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from inspector.core.model.errors import EXPECTED, describe, is_debugging
from inspector.processes import child


class Crash(NamedTuple):
    """The result of a call that raised an exception, or whose process died."""

    cause: str
    is_bug: bool = False

    @staticmethod
    def of_process(status: int) -> Crash:
        cause = f"signal {-status}" if status < 0 else f"status {status}"
        return Crash(f"the process reading it ended unexpectedly ({cause})")

    def __str__(self) -> str:
        return self.cause


def limit_memory(size: int) -> None:
    """Let this process allocate at most `size` bytes more than it has, where the system can enforce that."""
    if sys.platform == "linux" and os.path.exists("/proc/self/statm"):
        import resource

        with open("/proc/self/statm") as status:
            size += int(status.read().split()[5]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (size if hard < 0 else min(size, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _result(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        is_bug = not isinstance(error, EXPECTED)
        if is_bug and is_debugging():
            sys.excepthook(*sys.exc_info())
        return Crash(describe(error), is_bug)


def main() -> None:
    import pickle

    messages, outgoing = child.connect()
    while message := messages.get():
        function, arguments, memory_limit = message
        limit_memory(memory_limit)
        pickle.dump(_result(function, arguments), outgoing, pickle.HIGHEST_PROTOCOL)
        outgoing.flush()
        del message, arguments
    os._exit(0)
