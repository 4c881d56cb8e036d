"""Pasted text and piped input become files, which outlast any one engine."""

import os
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import BinaryIO

from PySide6.QtCore import QObject, Signal

from inspector.core.loading.streams import Spooler
from inspector.core.model.errors import describe


class Scratch(QObject):
    saved = Signal(str)  # the new file's path
    failed = Signal(str)
    _ended = Signal(str, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._folder = tempfile.TemporaryDirectory(prefix="kernel-inspector-", ignore_cleanup_errors=True)
        self.path = self._folder.name
        self.pending = 0
        self._pastes, self._pipes = count(1), count(1)
        self._spooler = Spooler()
        self._ended.connect(self._end)

    def holds(self, path: str) -> bool:
        return os.path.dirname(path) == self.path

    def save_text(self, text: bytes) -> None:
        self._save(f"Pasted text {next(self._pastes)}", lambda file: file.write(text))

    def save_stream(self, path: str) -> None:
        self._save(f"Piped input {next(self._pipes)}", partial(self._spooler.copy, path))

    def _save(self, name: str, write: Callable[[BinaryIO], object]) -> None:
        """On a thread of its own, as a pipe may stay open for as long as a build takes."""

        def work() -> None:
            path, problem = os.path.join(self.path, name), ""
            try:
                with open(path, "xb") as file:
                    write(file)
            except Exception as error:
                problem = f"{name}: {describe(error)}"
            self._ended.emit(path, problem)

        self.pending += 1
        threading.Thread(target=work, daemon=True).start()

    def _end(self, path: str, problem: str) -> None:
        self.pending -= 1
        if problem:
            self.failed.emit(problem)
        else:
            self.saved.emit(path)

    def close(self) -> None:
        self._folder.cleanup()
