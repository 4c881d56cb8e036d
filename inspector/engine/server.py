"""The engine's main loop, and the requests that it answers."""

import os
import pickle
import shutil
import sys
import tempfile
import threading
import time
from queue import SimpleQueue
from typing import Any

from inspector.core.address import Address
from inspector.core.analysis.missing.fix import fix
from inspector.core.errors import EXPECTED, Cancelled, InputError, describe, is_debugging
from inspector.core.export import files, formats
from inspector.core.loading import worker
from inspector.core.loading.loader import Loader
from inspector.engine import messages
from inspector.engine.context import context
from inspector.engine.data import Data
from inspector.engine.details import details
from inspector.engine.maps import Grids, Heatmaps
from inspector.engine.messages import Block, Details, Reply, Request
from inspector.engine.outlines import MissingOutline, TreeOutline
from inspector.engine.tables import Tables
from inspector.engine.workspace import Workspace


class Answers:
    """A request's method is one of these, or `view.method` for one of the views."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._cached: tuple[Data, dict[str, Any]] | None = None
        self.context_loader: Loader | None = None

    def view(self, name: str) -> Any:
        data, cached = self._workspace.data, self._cached
        if cached is None or cached[0] is not data:
            kinds = {
                "tree": TreeOutline,
                "missing": MissingOutline,
                "heatmap": Heatmaps,
                "grid": Grids,
                "table": Tables,
            }
            cached = self._cached = data, {key: kind(data) for key, kind in kinds.items()}
        return cached[1][name]

    def answer(self, method: str, arguments: tuple[Any, ...]) -> Any:
        view, _, name = method.rpartition(".")
        return getattr(self.view(view) if view else self, name)(*arguments)

    def set_block_size(self, block_size: int) -> None:
        self._workspace.block_size = block_size
        self._workspace.data.set_block_size(block_size)
        self._cached = None

    def details(self, query: str, address: Address, depth: int) -> Details:
        return details(self._workspace.data, query, address, depth)

    def context(self, address: Address) -> list[Block]:
        with Loader() as self.context_loader:
            return context(self._workspace.data, address, self.context_loader)

    def fix(self, query: str, address: Address | None) -> str:
        data = self._workspace.data
        kernels = data.report.missing_search.kernel_families() if data.is_complete else ()
        return fix(self.view("missing").table(query, address), kernels)

    def export(self, path: str, view: str, arguments: tuple[Any, ...]) -> int:
        data = self._complete_data()
        table = self.view(view).table(*arguments)
        sources = [source.path for source in self._workspace.sources]
        flaw = data.report.flaw(as_snapshot=False) or (data.baseline.flaw(as_snapshot=False) if data.baseline else None)
        files.write_file(path, files.encoded(formats.as_csv(table), for_excel=True), sources, flaw)
        return len(table)

    def save_snapshot(self, path: str) -> int:
        report = self._complete_data().report
        if flaw := report.flaw(as_snapshot=False):  # It is made to be a baseline, and would be a wrong one.
            raise InputError(f"No snapshot was saved, because {flaw}. Reload or close the sources that are marked.")
        sources = [source.path for source in self._workspace.sources if not source.is_snapshot]
        blocks = files.encoded(formats.as_json(report.kernels(), report.gaps))
        files.write_file(path, blocks, sources, report.flaw(as_snapshot=True))
        return len(report.functions)

    def _complete_data(self) -> Data:
        """Reading may have begun while the user was choosing the file's name."""
        if not self._workspace.data.has_host:
            raise InputError("Nothing was saved, because reading has not finished.")
        return self._workspace.data


class _Server:
    def __init__(self) -> None:
        self._incoming, self._outgoing = worker.connect(patience=30)
        self._sending = threading.Lock()
        self._newest: dict[str, int] = {}
        self._workspace = Workspace(self._send)
        self._answers = Answers(self._workspace)
        self._lanes: dict[str, SimpleQueue[Request]] = {}

    def _send(self, message: Any) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        with self._sending:
            self._outgoing.write(data)
            self._outgoing.flush()

    def run(self) -> None:
        while request := self._incoming.get():
            if request.method in ("change", "cancel"):
                getattr(self._workspace, request.method)(*request.arguments)
                continue
            self._workspace.last_request = time.monotonic()
            self._newest[request.channel] = request.number
            if request.lane == messages.CONTEXT and self._answers.context_loader:
                self._answers.context_loader.pool.close()
            if request.lane not in self._lanes:
                self._lanes[request.lane] = SimpleQueue()
                threading.Thread(target=self._serve, args=(self._lanes[request.lane],), daemon=True).start()
            self._lanes[request.lane].put(request)
        self._workspace.close()
        files.discard_partial_files()
        shutil.rmtree(os.environ[messages.SCRATCH_VARIABLE], ignore_errors=True)  # The window may have been killed.

    def _serve(self, lane: "SimpleQueue[Request]") -> None:
        while request := lane.get():
            if self._newest[request.channel] != request.number:
                continue
            try:
                reply = Reply(request.number, self._answers.answer(request.method, request.arguments))
            except Cancelled:
                reply = Reply(request.number, [])
            except Exception as error:
                if is_debugging() and not isinstance(error, EXPECTED):
                    sys.excepthook(*sys.exc_info())
                reply = Reply(request.number, error=describe(error))
            self._send(reply)


def main() -> None:
    sys.setswitchinterval(0.001)  # requests are answered while a job runs
    tempfile.tempdir = os.environ[messages.SCRATCH_VARIABLE]
    _Server().run()
    os._exit(0)
