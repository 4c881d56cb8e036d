"""Starts one of our modules as a child process, and connects that to its parent, with whom it ends."""

import contextlib
import gc
import os
import signal
import sys
import threading
from importlib import import_module
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    import subprocess

ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
FLAG = "--kernel-inspector-child"


def _command(module: str) -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, FLAG, module]
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    # -P keeps the working folder, which may hold anything, off the import path. Our own folder comes first
    # just long enough to import this very copy of the package, and not another that is installed.
    code = "import sys; p = sys.path; p.insert(0, sys.argv[1]); import inspector; p.append(p.pop(0))"
    code += f"; from {module} import main; main()"
    return [sys.executable, "-P", "-c", code, root]


def start(module: str, quiet: bool, **variables: str) -> "subprocess.Popen[bytes]":
    """Run `main()` of one of our modules in a new process, with pipes to and from it."""
    import subprocess

    process = subprocess.Popen(
        _command(module),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL if quiet else None,
        # Huge pages spare most page faults. numpy would start a thread for each core.
        env={"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ, "OPENBLAS_NUM_THREADS": "1", **variables},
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


def connect(patience: float = 1) -> tuple["SimpleQueue[Any]", BinaryIO]:
    """The parent's messages and the pipe back to it.

    None is queued when the parent has gone. The process then has `patience` seconds to tidy up.
    """
    import pickle

    for number in ENDING_SIGNALS:  # These are the parent's to handle, which then closes the pipe.
        signal.signal(number, signal.SIG_IGN)
    gc.disable()  # findings hold no cycles, and automatic collection would walk millions of tuples
    # The pipes must not stay standard input and output. An input named /dev/stdin would lead to them; and on
    # Windows, loading numpy waits for as long as another thread reads standard input (numpy issue 24290).
    incoming, outgoing = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    messages: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                messages.put(pickle.load(incoming))
        except (EOFError, OSError, pickle.UnpicklingError):
            messages.put(None)
            threading.Event().wait(patience)
        except Exception:  # A message that cannot be unpacked is a bug, and must not look like an orderly end.
            sys.excepthook(*sys.exc_info())
            os._exit(1)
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
