"""A child process that runs the calls its parent sends, and ends when the parent does."""

import contextlib
import gc
import os
import pickle
import signal
import sys
import threading
from importlib import import_module
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    import subprocess

FLAG = "--kernel-inspector-child"


def _command(module: str) -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, FLAG, module]
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    # -P keeps the working folder, which may hold anything, off the import path. Our own folder comes first
    # just long enough to import this very copy of the package, and not another that is installed.
    code = "import sys; p = sys.path; p.insert(0, sys.argv[1]); import inspector; p.append(p.pop(0))"
    code += f"; from {module} import main; main()"
    return [sys.executable, "-P", "-c", code, root]


def start(module: str, quiet: bool) -> "subprocess.Popen[bytes]":
    """Run `main()` of one of our modules in a new process, with pipes to and from it."""
    import subprocess

    process = subprocess.Popen(
        _command(module),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
        # Huge pages spare most page faults. numpy would start a thread for each core.
        env={"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ, "OPENBLAS_NUM_THREADS": "1"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    for pipe in (process.stdin, process.stdout):
        assert pipe
        widen(pipe.fileno())
    return process


def run_if_child() -> None:
    """In a frozen build the application's own executable is also its children's."""
    if getattr(sys, "frozen", False) and sys.argv[1:2] == [FLAG] and sys.argv[2].startswith("inspector."):
        import_module(sys.argv[2]).main()
        sys.exit()


def connect() -> tuple["SimpleQueue[Any]", BinaryIO]:
    """The parent's messages and the pipe back to it. None is queued when the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.disable()  # findings hold no cycles, and automatic collection would walk millions of tuples
    incoming, outgoing = open(0, "rb", closefd=False), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    messages: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                messages.put(pickle.load(incoming))
        except (EOFError, OSError, pickle.UnpicklingError):
            messages.put(None)
            threading.Event().wait(1)  # time to tidy up, unless it is busy
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    return messages, outgoing


def widen(pipe: int) -> None:
    """Through the usual 64 KiB, two processes take turns thousands of times for one large result."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def limit_memory(size: int) -> None:
    """Let this process allocate at most `size` bytes more than it has, where the system can enforce that."""
    if sys.platform == "linux" and os.path.exists("/proc/self/statm"):
        import resource

        with open("/proc/self/statm") as status:
            size += int(status.read().split()[5]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (size if hard < 0 else min(size, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def main() -> None:
    messages, outgoing = connect()
    while message := messages.get():
        function, arguments, memory_limit = message
        limit_memory(memory_limit)
        pickle.dump(function(*arguments), outgoing, pickle.HIGHEST_PROTOCOL)
        outgoing.flush()
        del message, arguments
    os._exit(0)
