"""Runs the jobs that change what is open, one after another on a thread of their own."""

import gc
import sys
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

from inspector.core.analysis.build import Build
from inspector.core.loading.loader import Loader
from inspector.core.model.errors import EXPECTED, Cancelled, describe, is_debugging
from inspector.engine.index import BuildIndex
from inspector.engine.job import Job
from inspector.engine.messages import Change, Finished, Progress, Session
from inspector.engine.open_files import OpenFiles
from inspector.engine.overview import overview
from inspector.engine.watcher import Watcher

_IDLE_AFTER = 0.7  # seconds without a request


class Workspace:
    def __init__(self, send: Callable[[Any], None]) -> None:
        self._send = send
        self._files = OpenFiles(Session(), {})
        self._jobs: SimpleQueue[tuple[int, Job]] = SimpleQueue()
        self._epoch = 0  # Cancelling raises it, and so voids the jobs that wait.
        self._loaders: tuple[Loader, ...] = ()
        self._block_size: int | None = None
        self.last_request = 0.0  # Idle work waits for a pause in the requests.
        self.index = BuildIndex(Build([]))
        self.index.complete()
        self.index.add_host()
        threading.Thread(target=self._work, daemon=True).start()

    def change(self, change: Change) -> None:
        self._jobs.put((self._epoch, Job(change)))

    def set_block_size(self, block_size: int | None) -> None:
        self._block_size = block_size
        self.index.set_block_size(block_size)

    def cancel(self) -> None:
        self._epoch += 1
        for loader in self._loaders:
            loader.pool.close()

    def close(self) -> None:
        self.cancel()
        for loader in self._loaders:
            loader.close()

    def _work(self) -> None:
        watcher = Watcher()
        while True:
            try:
                epoch, job = self._jobs.get(timeout=watcher.pause)
            except Empty:
                unsettled = watcher.look(self._files.session.opened)
                if unsettled is None:
                    continue
                epoch, job = self._epoch, Job(Change(), unsettled)
            if finished := self._run(epoch, job):
                self._send(finished._replace(was_requested=not job.is_automatic))
                self._use_pause()

    def _run(self, epoch: int, job: Job) -> Finished | None:
        """A job that fails or is cancelled leaves what was open before."""
        index, files = self.index, self._files
        last_report = 0.0

        def progress(fraction: float, text: str) -> None:
            nonlocal last_report
            if epoch != self._epoch:
                raise Cancelled
            if time.monotonic() > last_report + 0.05 or fraction < 0:
                last_report = time.monotonic()
                self._send(Progress(fraction, text))

        try:
            with Loader(progress, isolated=True) as loader, Loader() as previewer:
                self._loaders = loader, previewer
                return job.run(files, index, (loader, previewer), self._publish)
        except (Cancelled, Exception) as error:
            if self.index is not index:
                self._publish(index, files)
            if isinstance(error, Cancelled):
                return Finished([], "Cancelled.")
            if is_debugging() and not isinstance(error, EXPECTED):
                sys.excepthook(*sys.exc_info())
            return Finished([describe(error)])

    def _use_pause(self) -> None:
        for _ in self.index.preparations():
            while time.monotonic() < self.last_request + _IDLE_AFTER and self._jobs.empty():
                time.sleep(0.1)
            if not self._jobs.empty():
                break
        gc.collect()  # Automatic collection is off, and replaced trees and views are cycles through their caches.

    def _publish(self, index: BuildIndex, files: OpenFiles) -> None:
        if index.build.block_size != self._block_size:
            index.set_block_size(self._block_size)
        self.index, self._files = index, files
        self._send(overview(index, files))
