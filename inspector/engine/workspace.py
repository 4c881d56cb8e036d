"""The open sources, and the jobs that change them. Jobs run one after another on a thread of their own."""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable
from copy import copy
from queue import Empty, SimpleQueue
from typing import Any
from weakref import WeakKeyDictionary

from inspector.core.address import MISSING
from inspector.core.analysis.advice import briefly, counted, remarks
from inspector.core.errors import EXPECTED, Cancelled, describe, is_debugging
from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Names
from inspector.core.records import EVERYTHING, Findings, Source
from inspector.core.report import Report
from inspector.engine.data import Data
from inspector.engine.messages import Change, Finished, Overview, Progress, Session, SourceInfo
from inspector.engine.open_files import OpenFiles, changed_session
from inspector.engine.watcher import Watcher

_IDLE_AFTER = 0.7  # seconds without a request
_PREVIEW_AFTER = 0.3  # seconds of loading after which what has been read is shown
_MANY = 100_000  # symbols, whose naming the rest should not wait for

_descriptions: WeakKeyDictionary[Findings, str] = WeakKeyDictionary()


class Workspace:
    def __init__(self, send: Callable[[Any], None]) -> None:
        self._send = send
        self._files = OpenFiles(Session(), {})
        self._names = Names()
        self._jobs: SimpleQueue[tuple[int, Change]] = SimpleQueue()
        self._epoch = 0  # cancelling raises it, and so voids the jobs that wait
        self._loaders: list[Loader] = []
        self.block_size = 256
        self.last_request = 0.0  # idle work waits for a pause in the requests
        self.data = Data(Report([]), self.block_size)
        self.data.complete(None)
        self.data.add_host()
        threading.Thread(target=self._work, daemon=True).start()

    @property
    def sources(self) -> list[Source]:
        return self._files.sources

    def change(self, change: Change) -> None:
        self._jobs.put((self._epoch, change))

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
                self._do(*self._jobs.get(timeout=watcher.pause))
            except Empty:
                unsettled = watcher.look(self._files.session.opened)
                if unsettled is not None:
                    self._do(self._epoch, Change(), unsettled)

    def _run(self, epoch: int, change: Change, unsettled: set[str] | None) -> None:
        """`unsettled` is given for a job that the watcher has started."""
        shown = self.data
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
                self._loaders = [loader, previewer]
                finished = self._apply(change, unsettled, loader, previewer)
        except (Cancelled, Exception) as error:
            if self.data is not shown:
                self._publish(shown, self._files)
            if is_debugging() and not isinstance(error, (Cancelled, *EXPECTED)):
                sys.excepthook(*sys.exc_info())
            finished = Finished([describe(error)]) if isinstance(error, Exception) else Finished([], "Cancelled.")
        if finished:
            self._send(finished._replace(was_requested=unsettled is None))

    def _do(self, epoch: int, change: Change, unsettled: set[str] | None = None) -> None:
        """Run a job, then use the pause after it."""
        shown = self.data
        self._run(epoch, change, unsettled)
        if self.data is shown:
            return
        del shown
        for _ in self.data.preparations():
            while time.monotonic() < self.last_request + _IDLE_AFTER and self._jobs.empty():
                time.sleep(0.1)
            if not self._jobs.empty():
                break
        gc.collect()  # automatic collection is off, and replaced trees and views are cycles through their caches

    def _apply(self, change: Change, unsettled: set[str] | None, loader: Loader, previewer: Loader) -> Finished | None:
        is_automatic, due = unsettled is not None, time.monotonic() + _PREVIEW_AFTER
        before = self._files._replace(session=changed_session(self._files.session, change))
        items = before.listed(loader.expand(before.session.opened))
        outdated = before.outdated(items, change, unsettled or ())
        if is_automatic and not outdated and before.entries.keys() <= {item.path for item in items}:
            return None  # Only files that are none of our business have changed.
        loader.progress(-1, "Reading")
        previewed = False

        def preview(so_far: Callable[[], list[Source]]) -> None:
            nonlocal previewed
            sources = so_far() if not previewed and time.monotonic() > due else []
            if any(source.findings.functions for source in sources):
                previewed = True
                state = before.updated(items, outdated, sources)
                self._publish(Data(self._reports(state, previewer)[0], self.block_size, self.data), state)

        loaded = loader.read(outdated, EVERYTHING, None if is_automatic or change.baseline else preview)
        state = before.updated(items, outdated, loaded).tidied()
        self._names.refused = []
        report, baseline = self._reports(state, loader)
        data = Data(report, self.block_size, self.data)
        if previewed:
            self._publish(data, state)
            data = copy(data)  # what is being shown must not change under the requests
        loader.progress(-1, "Looking for missing symbols")
        data.complete(baseline)
        if not is_automatic and sum(len(t.names) for s in report.sources for t in s.findings.tables) > _MANY:
            self._publish(data, state)
            data = copy(data)
        data.add_host()
        loader.progress(-1, "Finishing")
        report.loader = None
        self._files = state
        self._publish(data, state)
        if not state.sources:
            self._names = Names()
        # During a rebuild a file is gone for a while. The list of sources says so, which is enough.
        present = [source for source in loaded if not is_automatic or os.path.lexists(source.path)]
        fresh = Report(present, names=self._names, loader=loader)
        note = f"Reloaded {', '.join(source.label for source in present)}." if is_automatic and present else ""
        return Finished(fresh.problems + briefly(fresh.unseen), " ".join([note, *remarks(fresh.sources)[:3]]).strip())

    def _reports(self, state: OpenFiles, loader: Loader) -> tuple[Report, Report | None]:
        old_paths = state.old_paths()
        new, old = (
            Report(
                [source for source in state.sources if (source.path in old_paths) == is_old],
                state.session.library_folders,
                loader,
                self._names,
            )
            for is_old in (False, True)
        )
        return new, old if old.sources else None

    def _publish(self, data: Data, state: OpenFiles) -> None:
        self.data = data
        old_paths = state.old_paths()
        infos = [
            SourceInfo(source.path, source.label, _description(source), _gaps(source), source.path in old_paths)
            for source in state.sources
        ]
        missing = len(data.trees[MISSING].table) if MISSING in data.trees else 0
        counts = len(data.report.functions), missing, len(data.unchecked or ())
        self._send(Overview(infos, *counts, data.changes is not None, data.has_host, state.session, data.first_look()))


def _gaps(source: Source) -> list[str]:
    return list(dict.fromkeys([*source.findings.problems, *map(str, source.findings.unseen)]))[:20]


def _description(source: Source) -> str:
    findings = source.findings
    if findings in _descriptions:
        return _descriptions[findings]
    host = [table.names for table in findings.tables if table.platform != "cuda"]
    functions = set(findings.functions.fields("symbol", "kind"))
    counts = {
        "member": len(set(findings.members)),
        "kernel": len({symbol for symbol, kind in functions if kind == "kernel"}),
        "function": len({symbol for symbol, kind in functions if kind != "kernel"}),
        "host symbol": len(set().union(*host)),
        "undefined symbol": len({reference.symbol for reference in findings.references}),
    }
    found = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    return _descriptions.setdefault(findings, f"{source.format}: {found or 'nothing found'}")
