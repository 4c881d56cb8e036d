"""The open sources, and the jobs that change them. Jobs run one after another on a thread of their own."""

import gc
import os
import threading
import time
from collections.abc import Callable, Sequence
from copy import copy
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from inspector.core.address import MISSING
from inspector.core.analysis.advice import counted, remarks
from inspector.core.errors import Cancelled, describe
from inspector.core.loading import inputs
from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Names
from inspector.core.records import EVERYTHING, Findings, Source
from inspector.core.report import Report
from inspector.engine.data import Data
from inspector.engine.messages import Finished, Overview, Progress, SourceInfo

_WATCH_SECONDS = 0.7
_PREVIEW_AFTER = 0.3  # seconds of loading after which what has been read is shown
_MANY = 100_000  # symbols, whose naming the rest should not wait for

_descriptions: WeakKeyDictionary[Findings, str] = WeakKeyDictionary()


class _State(NamedTuple):
    sources: dict[str, Source]  # by real path
    baseline: frozenset[str] = frozenset()
    folders: tuple[str, ...] = ()


class Change(NamedTuple):
    """What a job is to do. All paths are absolute."""

    open: Sequence[str] = ()
    close: Sequence[str] = ()
    baseline: Sequence[str] | None = None  # the files or folders that hold the old build
    folders: Sequence[str] | None = None
    paste: bytes | None = None
    is_automatic: bool = False


class Workspace:
    def __init__(self, send: Callable[[Any], None]) -> None:
        self._send = send
        self._state = _State({})
        self._names = Names()
        self._signatures: dict[str, Any] = {}
        self._jobs: SimpleQueue[tuple[int, Change]] = SimpleQueue()
        self._epoch = 0  # cancelling raises it, and so voids the jobs that wait
        self._loaders: list[Loader] = []
        self._keeper = Loader()  # its scratch folder holds pasted text
        self._pasted: list[str] = []
        self.block_size = 256
        self.last_request = 0.0  # idle work waits for a pause in the requests
        self.data = Data(Report([]), self.block_size)
        self.data.complete(None)
        self.data.add_host()
        threading.Thread(target=self._work, daemon=True).start()

    @property
    def sources(self) -> list[Source]:
        return list(self._state.sources.values())

    def change(self, fields: dict[str, Any]) -> None:
        self._jobs.put((self._epoch, Change(**fields)))

    def cancel(self) -> None:
        self._epoch += 1
        for loader in self._loaders:
            loader.pool.close()

    def close(self) -> None:
        self.cancel()
        for loader in self._loaders:
            loader.close()
        self._keeper.close()

    def _work(self) -> None:
        seen: dict[str, Any] = {}
        while True:
            try:
                self._do(*self._jobs.get(timeout=_WATCH_SECONDS))
            except Empty:
                # A file is read again once it has changed and then stayed the same: the linker has finished.
                earlier, seen = seen, {path: inputs.signature(path) for path in self._state.sources}
                rebuilt = [
                    p for p, now in seen.items() if now and now == earlier.get(p) and now != self._signatures.get(p)
                ]
                if rebuilt:
                    self._signatures.update({path: seen[path] for path in rebuilt})
                    self._do(self._epoch, Change(rebuilt, is_automatic=True))

    def _run(self, epoch: int, change: Change) -> None:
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
                progress(-1, "Reading")
                finished = self._apply(change, loader, previewer)
        except (Cancelled, Exception) as error:
            if self.data is not shown:
                self._publish(shown, self._state)
            finished = Finished([describe(error)]) if isinstance(error, Exception) else Finished([], "Cancelled.")
        self._send(finished._replace(was_requested=not change.is_automatic))

    def _do(self, epoch: int, change: Change) -> None:
        """Run a job, then use the pause after it."""
        self._run(epoch, change)
        for _ in self.data.preparations():
            while time.monotonic() < self.last_request + _WATCH_SECONDS and self._jobs.empty():
                time.sleep(0.1)
            if not self._jobs.empty():
                break
        gc.collect()  # automatic collection is off, and replaced trees and views are cycles through their caches

    def _apply(self, change: Change, loader: Loader, previewer: Loader) -> Finished:
        due = time.monotonic() + _PREVIEW_AFTER
        paths = [*change.open, *([self._save(change.paste)] if change.paste is not None else [])]
        previewed = False

        def preview(so_far: Callable[[], list[Source]]) -> None:
            nonlocal previewed
            sources = so_far() if not previewed and time.monotonic() > due else []
            if any(source.findings.functions for source in sources):
                previewed = True
                state = self._changed(change, sources)
                self._publish(Data(self._reports(state, previewer)[0], self.block_size, self.data), state)

        signatures = {os.path.realpath(path): inputs.signature(path) for path in paths}
        loaded = loader.load(paths, EVERYTHING, None if change.is_automatic or change.baseline else preview)
        state = self._changed(change, loaded)
        self._names.refused = []
        report, baseline = self._reports(state, loader)
        data = Data(report, self.block_size, self.data)
        if previewed:
            self._publish(data, state)
            data = copy(data)  # what is being shown must not change under the requests
        loader.progress(-1, "Looking for missing symbols")
        data.complete(baseline)
        if not change.is_automatic and sum(len(t.names) for s in report.sources for t in s.findings.tables) > _MANY:
            self._publish(data, state)
            data = copy(data)
        data.add_host()
        loader.progress(-1, "Finishing")
        report.loader = None
        for source in loaded:
            path = os.path.realpath(source.path)
            self._signatures[path] = signatures.get(path) or inputs.signature(path)
        self._state = state
        self._publish(data, state)
        if not state.sources:
            self._names = Names()
        fresh = Report(loaded, names=self._names, loader=loader)
        note = f"Reloaded {', '.join(source.label for source in loaded)}." if change.is_automatic else ""
        return Finished(fresh.problems, " ".join([note, *remarks(fresh.sources)[:3]]).strip())

    def _save(self, text: bytes) -> str:
        path = os.path.realpath(os.path.join(self._keeper.scratch(), f"Pasted text {len(self._pasted) + 1}"))
        self._pasted.append(path)
        with open(path, "wb") as file:
            file.write(text)
        return path

    def _changed(self, change: Change, loaded: list[Source]) -> _State:
        closed = set(map(os.path.realpath, change.close))
        sources = {path: source for path, source in self._state.sources.items() if path not in closed}
        for source in loaded:
            path = os.path.realpath(source.path)
            if source.findings.formats:  # a file that has become unreadable keeps what was read before
                sources[path] = source._replace(label=sources[path].label) if path in sources else source
        baseline = self._state.baseline
        if change.baseline is not None:
            roots = tuple(os.path.realpath(path) + os.sep for path in change.baseline)
            baseline = frozenset(path for path in sources if (path + os.sep).startswith(roots))
        folders = self._state.folders if change.folders is None else tuple(change.folders)
        return _State(sources, baseline & sources.keys() if sources.keys() - baseline else frozenset(), folders)

    def _reports(self, state: _State, loader: Loader) -> tuple[Report, Report | None]:
        new, old = (
            Report(
                [s for path, s in _labelled(state).items() if (path in state.baseline) == is_old],
                state.folders,
                loader,
                self._names,
            )
            for is_old in (False, True)
        )
        return new, old if old.sources else None

    def _publish(self, data: Data, state: _State) -> None:
        self.data = data
        infos = [
            SourceInfo(
                path, source.label, _description(source), list(dict.fromkeys(source.findings.problems))[:20],
                path in state.baseline, path in self._pasted,
            )
            for path, source in _labelled(state).items()
        ]  # fmt: skip
        missing = len(data.trees[MISSING].table) if MISSING in data.trees else 0
        counts = len(data.report.functions), missing, len(data.unchecked or ())
        self._send(Overview(infos, *counts, data.changes is not None, data.has_host, state.folders, data.first_look()))


def _labelled(state: _State) -> dict[str, Source]:
    return dict(zip(state.sources, inputs.with_distinct_labels(list(state.sources.values())), strict=True))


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
