"""Reads files on a pool of workers and gathers each file's findings in a fixed order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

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


class _Place(NamedTuple):
    """Where the findings of a call belong."""

    number: int  # of the file
    position: tuple[int, ...]  # among the file's batches, and their own
    share: float  # of the file's bytes, for the progress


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
        for places, outcomes in self.pool.results():
            if places is None:
                continue
            if isinstance(outcomes, Crash) and len(places) > 1:  # It must cost only the file that is to blame.
                for place in places:
                    self._submit_files([place.number], items, wanted, self.scratch())
                continue
            if isinstance(outcomes, Crash):
                outcomes = [jobs.Outcome(_failed(str(outcomes)), [])]
            for place, (findings, batches) in zip(places, outcomes, strict=True):
                gathered[place.number][place.position] = findings
                self._submit_batches(place, batches, wanted)
                done += 0 if batches else place.share
            self.progress(min(done / total, 1), f"Reading {items[places[-1].number].label}")
            if on_batch:
                on_batch(lambda: _sources(items, gathered))
        for item, pieces in zip(items, gathered, strict=True):
            if not item.problem and inputs.signature(item.path) != item.signature:
                pieces.clear()
                pieces[()] = _failed("the file changed while it was being read; open it again")
        return _sources(items, gathered)

    def _start(self, items: list[Input], wanted: Wanted) -> None:
        numbers = [number for number, item in enumerate(items) if not item.problem]
        total = sum(item.size for item in items)
        only_logs = all(_reader_of(items[number].path) == formats.LOG for number in numbers)
        # No native code parses a log, and one log keeps only one process busy.
        in_process = not self.isolated and (total < _IN_PROCESS_BYTES or (only_logs and len(items) == 1))
        # A large log will need workers for its names, and they are best made while this process is small.
        if numbers and (not in_process or total > _LARGE_LOG_BYTES):
            count = len(numbers) + total // _LARGE_LOG_BYTES if only_logs else 1 + total // _BYTES_PER_WORKER
            self.pool.prepare(count, None if only_logs else jobs.warm_up)
        scratch = "" if only_logs else self.scratch()
        for neighbours, _ in jobs.in_batches(numbers, lambda number: items[number].size):
            self._submit_files(neighbours, items, wanted, scratch, in_process)

    def _submit_files(
        self, numbers: list[int], items: list[Input], wanted: Wanted, scratch: str, in_process: bool = False
    ) -> None:
        places = [_Place(number, (), items[number].size) for number in numbers]
        parts = [[_whole(items[number])] for number in numbers]
        self.pool.submit(Call(places, jobs.read_files, (parts, wanted, scratch), in_process))

    def _submit_batches(self, parent: _Place, batches: list[jobs.Batch], wanted: Wanted) -> None:
        weight = sum(batch.weight for batch in batches)
        # Large images must take turns, so they start first; and the largest first, so that one buffer serves all.
        for index, batch in sorted(enumerate(batches), key=lambda item: -max(item[1].memory, HEAVY_BYTES - 1)):
            place = _Place(parent.number, (*parent.position, index), parent.share * batch.weight / weight)
            self.pool.submit(Call([place], jobs.read_batch, (batch, wanted, self.scratch()), memory=batch.memory))


def _whole(item: Input) -> Part:
    allowance = min(max(item.size * _EXPANSION, limits.IMAGE_BYTES), limits.UNPACKED_BYTES)
    return Part(item.path, 0, item.size, allowance, origin=item.path, incidental=item.incidental)


def _reader_of(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return formats.recognise(file.read(formats.HEAD_BYTES))
    except OSError:
        return formats.LOG  # That reader reports the error.


def _is_binary(path: str) -> bool:
    return (_reader_of(path) or "").startswith(("host.", "device.", "containers.ar", "containers.fatbin"))


def _failed(problem: str) -> Findings:
    findings = Findings()
    findings.problems.append(problem)
    return findings


def _add_binaries(findings: Findings) -> None:
    """A package is many binaries, whose rows stay apart. Its logs are none of them."""
    binary_of, rows = findings.binary_finder(), findings.functions
    rows.stored["binary"] = [None if line else binary_of(member) for member, line in rows.fields("member", "log_line")]


def _sources(items: list[Input], gathered: list[dict[tuple[int, ...], Findings]]) -> list[Source]:
    sources = []
    for item, pieces in zip(items, gathered, strict=True):
        findings = _failed(item.problem) if item.problem else Findings()
        for position in sorted(pieces):
            findings.extend(pieces[position])
        if findings.packed and "member" in findings.functions.stored:
            _add_binaries(findings)
        source = Source(item.label, item.path, item.size, findings, item.incidental)
        # A package that came with a folder and holds nothing of interest is no source.
        if (source.contents if item.incidental else findings.formats) or findings.problems or findings.unseen:
            sources.append(source)
    return sources
