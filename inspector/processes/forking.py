"""Workers made by copying this process, which spares each a tenth of a second of imports."""

import contextlib
import os
import signal
import sys
import threading

from inspector.core.model.errors import is_debugging
from inspector.processes import child, worker


def is_possible() -> bool:
    """A copy has only the calling thread, so there must be no other whose locks it would inherit."""
    with contextlib.suppress(OSError):
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    return False


def _close_other_files() -> None:
    """Only those that are open. Some builds of Python try each number in `closerange`, and a limit may be 2**30."""
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor > 2:
            with contextlib.suppress(OSError):  # The listing has closed its own.
                os.close(descriptor)


class Fork:
    """As much of subprocess.Popen as the pool needs."""

    def __init__(self) -> None:
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                os.dup2(their_input, 0)
                os.dup2(their_output, 1)
                if not is_debugging():
                    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
                _close_other_files()
                worker.main()
            finally:
                os._exit(1)
        os.close(their_input)
        os.close(their_output)
        child.widen(our_output)
        child.widen(our_input)
        self.stdin, self.stdout = open(our_output, "wb"), open(our_input, "rb")  # noqa: SIM115
        self._status: int | None = None
        self._reaping = threading.Lock()  # once it is reaped, its number may be another process's

    def kill(self) -> None:
        with self._reaping, contextlib.suppress(ProcessLookupError):
            if self._status is None:
                os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        """Only after `kill`."""
        with self._reaping:
            if self._status is None:
                self._status = 1
                with contextlib.suppress(ChildProcessError):  # our own parent had SIGCHLD ignored
                    self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
            return self._status
