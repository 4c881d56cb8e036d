"""Reads files on a pool of workers and gathers each file's findings in a fixed order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from inspector.core.loading import inputs, jobs, streams
from inspector.core.loading.inputs import Input
from inspector.core.model import limits
from inspector.core.model.records import Findings, Source, Wanted
from inspector.core.readers import formats
from inspector.core.readers.reading import Part
from inspector.processes.pool import HEAVY_BYTES, Call, Pool
from inspector.processes.worker import Crash

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

Progress = Callable[[float, str], None]  # the fraction done and what is being done

_IN_PROCESS_BYTES = 512 << 10
_BYTES_PER_WORKER = 1 << 20
_LARGE_LOG_BYTES = 16 << 20
_EXPANSION = 200  # a file may unpack to this many times its size, or to the size of one image if that is more


class Loader:
    """With `isolated`, nothing is read in this process, however small."""

    def __init__(self, progress: Progress | None = None, isolated: bool = False, may_fork: bool = False) -> None:
        self.pool = Pool(may_fork)
        self.progress: Progress = progress or (lambda fraction, text: None)
        self.isolated = isolated
        self._scratch: TemporaryDirectory[str] | None = None
        self._spooler = streams.Spooler()

    def __enter__(self) -> Loader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.pool.close()
        if self._scratch:
            self._scratch.cleanup()

    def scratch(self) -> str:
        if self._scratch is None:
            import tempfile

            self._scratch = tempfile.TemporaryDirectory(prefix="kernel-inspector-", ignore_cleanup_errors=True)
        return self._scratch.name

    def _spool(self, path: str) -> Input:
        import tempfile

        handle, copy = tempfile.mkstemp(dir=self.scratch())
        with open(handle, "wb") as file:
            self._spooler.copy(path, file)
            return Input(streams.label(path), copy, file.tell())

    def expand(self, paths: Sequence[str]) -> list[Input]:
        return inputs.expand(paths, self._spool)

    def load(self, paths: Sequence[str], wanted: Wanted) -> list[Source]:
        items = self.expand(paths)
        labels = [label for label in wanted.labels if label.field == "source"]
        # A log takes figures from a binary beside it, and namesakes get longer labels, so then all must be read.
        if (
            labels
            and len({item.label for item in items}) == len(items)
            and all(_is_binary(item.path) for item in items)
        ):
            items = [item for item in items if all(label.admits(item.label) for label in labels)] or items
        return self.read(items, wanted)

    def read(
        self, items: list[Input], wanted: Wanted, on_batch: Callable[[Callable[[], list[Source]]], None] | None = None
    ) -> list[Source]:
        """`on_batch` is handed a function that returns what has been read so far."""
        gathered: list[dict[tuple[int, ...], Findings]] = [{} for _ in items]
        total, done = sum(item.size for item in items) or 1, 0.0
        self._start(items, wanted)
        for key, result in self.pool.results():
            if key is None:
                continue
            number, position, share = key
            findings, batches = _failed(str(result)) if isinstance(result, Crash) else result
            gathered[number][position] = findings
            weight = sum(batch.weight for batch in batches)
            # Large images must take turns, so they start first; and the largest first, so that one buffer serves all.
            for index, batch in sorted(enumerate(batches), key=lambda item: -max(item[1].memory, HEAVY_BYTES - 1)):
                self._submit((number, (*position, index), share * batch.weight / weight), batch, wanted)
            done += 0 if batches else share
            self.progress(min(done / total, 1), f"Reading {items[number].label}")
            if on_batch:
                on_batch(lambda: _sources(items, gathered))
        for item, pieces in zip(items, gathered, strict=True):
            if not item.problem and inputs.signature(item.path) != item.signature:
                pieces.clear()
                pieces[()] = _failed("the file changed while it was being read; open it again")[0]
        return _sources(items, gathered)

    def _start(self, items: list[Input], wanted: Wanted) -> None:
        are_logs = {
            number: _reader_of(item.path) == formats.LOG for number, item in enumerate(items) if not item.problem
        }
        total, only_logs = sum(item.size for item in items), all(are_logs.values())
        # No native code parses a log, and one log keeps only one process busy.
        in_process = not self.isolated and (total < _IN_PROCESS_BYTES or (only_logs and len(items) == 1))
        # A large log will need workers for its names, and they are best made while this process is small.
        if are_logs and (not in_process or total > _LARGE_LOG_BYTES):
            count = len(are_logs) + total // _LARGE_LOG_BYTES if only_logs else 1 + total // _BYTES_PER_WORKER
            self.pool.prepare(count, None if only_logs else jobs.warm_up)
        for number, is_log in are_logs.items():
            item = items[number]
            allowance = min(max(item.size * _EXPANSION, limits.IMAGE_BYTES), limits.UNPACKED_BYTES)
            part = Part(item.path, 0, item.size, allowance, incidental=item.incidental)
            arguments = [part], wanted, "" if is_log else self.scratch()
            self.pool.submit(Call((number, (), item.size), jobs.read_parts, arguments, in_process))

    def _submit(self, key: object, batch: jobs.Batch, wanted: Wanted) -> None:
        self.pool.submit(Call(key, jobs.read_batch, (batch, wanted, self.scratch()), memory=batch.memory))


def _reader_of(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return formats.recognise(file.read(formats.HEAD_BYTES))
    except OSError:
        return formats.LOG  # That reader reports the error.


def _is_binary(path: str) -> bool:
    return (_reader_of(path) or "").startswith(("host.", "device.", "containers.ar", "containers.fatbin"))


def _failed(problem: str) -> tuple[Findings, list[jobs.Batch]]:
    findings = Findings()
    findings.problems.append(problem)
    return findings, []


def _add_binaries(findings: Findings) -> None:
    """A package is many binaries, whose rows stay apart. Its logs are none of them."""
    binary_of, rows = findings.binary_finder(), findings.functions
    rows.stored["binary"] = [None if line else binary_of(member) for member, line in rows.fields("member", "log_line")]


def _sources(items: list[Input], gathered: list[dict[tuple[int, ...], Findings]]) -> list[Source]:
    sources = []
    for item, pieces in zip(items, gathered, strict=True):
        findings = _failed(item.problem)[0] if item.problem else Findings()
        for position in sorted(pieces):
            findings.extend(pieces[position])
        if findings.packed and "member" in findings.functions.stored:
            _add_binaries(findings)
        source = Source(item.label, item.path, item.size, findings, item.incidental)
        # A package that came with a folder and holds nothing of interest is no source.
        if (source.contents if item.incidental else findings.formats) or findings.problems or findings.unseen:
            sources.append(source)
    return sources
