"""The window's end of the pipe to the engine."""

import contextlib
import pickle
import subprocess
import threading
from collections.abc import Callable
from itertools import count
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from inspector.engine.messages import (
    SCRATCH_VARIABLE,
    Asked,
    Cancel,
    Change,
    Finished,
    Overview,
    Progress,
    Reply,
    Request,
    Result,
)
from inspector.gui.scratch import Scratch
from inspector.processes import child

_Callback = Callable[[Any], object]


class Client(QObject):
    changed = Signal(object)  # Overview
    progressed = Signal(object)  # Progress
    finished = Signal(object)  # Finished
    failed = Signal(str)
    lost = Signal()  # the engine died and a new, empty one has been started
    _received = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._numbers = count(1)
        self._waiting: dict[str, tuple[int, _Callback, _Callback | None]] = {}  # by channel
        self._closed = False
        self.scratch = Scratch(self)
        self._received.connect(self._dispatch, Qt.ConnectionType.QueuedConnection)
        self._start()

    def _start(self) -> None:
        self.jobs = 0
        self._waiting.clear()
        self._outgoing: SimpleQueue[Asked | Change | Cancel | None] = SimpleQueue()
        self.process = child.start("inspector.engine.server", quiet=False, **{SCRATCH_VARIABLE: self.scratch.path})
        threading.Thread(target=self._read, args=(self.process,), daemon=True).start()
        threading.Thread(target=self._write, args=(self.process, self._outgoing), daemon=True).start()

    def _read(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        with contextlib.suppress(EOFError, OSError, RuntimeError, pickle.UnpicklingError), process.stdout:
            while not self._closed:
                self._received.emit(process, pickle.load(process.stdout))
        if not self._closed:
            self._received.emit(process, None)

    @staticmethod
    def _write(process: "subprocess.Popen[bytes]", outgoing: "SimpleQueue[Asked | Change | Cancel | None]") -> None:
        assert process.stdin
        with contextlib.suppress(OSError), process.stdin:
            while (message := outgoing.get()) is not None:
                pickle.dump(message, process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.flush()

    @property
    def is_idle(self) -> bool:
        return not self.jobs and not self._waiting and not self.scratch.pending

    def ask(
        self,
        channel: str,
        request: Request[Result],
        then: Callable[[Result], object],
        otherwise: Callable[[str], object] | None = None,
    ) -> None:
        """`then` gets the answer and `otherwise` an error, unless the channel has been asked something newer."""
        number = next(self._numbers)
        self._waiting[channel] = number, then, otherwise
        self._outgoing.put(Asked(number, channel, request))

    def forget(self, prefix: str) -> None:
        """Ignore the answers that are still to come on these channels."""
        self._waiting = {channel: entry for channel, entry in self._waiting.items() if not channel.startswith(prefix)}

    def change(self, change: Change) -> None:
        """Start a job."""
        self.jobs += 1
        self._outgoing.put(change)
        self.progressed.emit(Progress(-1, "Reading"))

    def restart(self) -> None:
        """With a new, empty engine."""
        self.process.kill()  # An orderly end would remove the scratch folder.
        self._outgoing.put(None)
        threading.Thread(target=self.process.wait, daemon=True).start()
        self._start()

    def cancel(self) -> None:
        self._outgoing.put(Cancel())

    def _dispatch(self, process: "subprocess.Popen[bytes]", message: Any) -> None:
        if process is not self.process or self._closed:
            return
        if isinstance(message, Reply):
            self._reply(message)
        elif isinstance(message, Finished):
            self.jobs -= message.was_requested
            self.finished.emit(message)
        elif message is None:
            self.restart()
            self.lost.emit()
        else:
            (self.changed if isinstance(message, Overview) else self.progressed).emit(message)

    def _reply(self, reply: Reply) -> None:
        channel = next((channel for channel, entry in self._waiting.items() if entry[0] == reply.number), None)
        if channel is not None:
            _, then, otherwise = self._waiting.pop(channel)
            if reply.error is None:
                then(reply.value)
            else:
                (otherwise or self.failed.emit)(reply.error)

    def _stop(self) -> None:
        self._outgoing.put(None)
        try:
            self.process.wait(2)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._stop()
            self.scratch.close()
