"""The engine's main loop."""

import os
import pickle
import shutil
import sys
import tempfile
import threading
import time
from queue import SimpleQueue
from typing import Any

from inspector.core.export import files
from inspector.core.loading.loader import Loader
from inspector.core.model.errors import EXPECTED, Cancelled, describe, is_debugging
from inspector.engine import messages
from inspector.engine.messages import Asked, Cancel, Change, Lane, Reply, Request, SetBlockSize
from inspector.engine.views.views import Views
from inspector.engine.workspace import Workspace
from inspector.processes import child


class _Server:
    def __init__(self) -> None:
        self._incoming, self._outgoing = child.connect(patience=30)
        self._sending = threading.Lock()
        self._newest: dict[str, int] = {}
        self._workspace = Workspace(self._send)
        self._views = Views(self._workspace.index)
        self._lanes: dict[Lane, SimpleQueue[Asked]] = {}
        self._loaders: dict[Lane, Loader] = {}

    def _send(self, message: Any) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with self._sending:
            self._outgoing.write(data)
            self._outgoing.flush()

    def run(self) -> None:
        while (message := self._incoming.get()) is not None:
            if isinstance(message, Change):
                self._workspace.change(message)
            elif isinstance(message, Cancel):
                self._workspace.cancel()
            else:
                self._enqueue(message)
        self._workspace.close()
        files.discard_partial_files()
        shutil.rmtree(os.environ[messages.SCRATCH_VARIABLE], ignore_errors=True)  # The window may have been killed.

    def _enqueue(self, asked: Asked) -> None:
        lane = asked.request.lane
        self._workspace.last_request = time.monotonic()
        self._newest[asked.channel] = asked.number
        if (
            lane in (Lane.EXCERPTS, Lane.CODE) and lane in self._loaders
        ):  # Nobody waits for the last selection's any more.
            self._loaders[lane].pool.close()
        if lane not in self._lanes:
            self._lanes[lane] = SimpleQueue()
            threading.Thread(target=self._serve, args=(self._lanes[lane],), daemon=True).start()
        self._lanes[lane].put(asked)

    def _serve(self, lane: "SimpleQueue[Asked]") -> None:
        while asked := lane.get():
            if self._newest[asked.channel] != asked.number:
                continue
            try:
                self._send(Reply(asked.number, self._answer(asked.request)))
            except Cancelled:
                self._send(Reply(asked.number, error="Cancelled."))
            except Exception as error:
                if is_debugging() and not isinstance(error, EXPECTED):
                    sys.excepthook(*sys.exc_info())
                self._send(Reply(asked.number, error=describe(error)))

    def _answer(self, request: Request[Any]) -> Any:
        if isinstance(request, SetBlockSize):
            self._workspace.set_block_size(request.block_size)
            self._views = Views(self._workspace.index)
            return None
        views, index = self._views, self._workspace.index
        if views.index is not index:
            views = self._views = Views(index)
        with Loader() as self._loaders[request.lane]:
            return views.answer(request, self._loaders[request.lane])


def main() -> None:
    sys.setswitchinterval(0.001)  # requests are answered while a job runs
    tempfile.tempdir = os.environ[messages.SCRATCH_VARIABLE]
    _Server().run()
    os._exit(0)
