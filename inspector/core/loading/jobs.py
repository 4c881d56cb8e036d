"""The worker's side of loading: read some parts, and hand back those better read elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from operator import attrgetter
from typing import BinaryIO, NamedTuple

from inspector.core.model.errors import InputError, describe
from inspector.core.model.records import Findings, Wanted
from inspector.core.readers import formats
from inspector.core.readers.reading import Item, Part, Reading, in_runs
from inspector.core.readers.span import Span
from inspector.core.readers.together import Postponed

_SHARED_FROM = 2 << 20  # fewer bytes than this are read on the spot
_BATCH_BYTES = 32 << 20
_PART_COST = 2 << 10  # what a part costs beyond its bytes


class Batch(NamedTuple):
    """Parts for some worker. They cross the parent unopened, which spares it importing their readers."""

    parts: bytes
    weight: int
    memory: int


class Outcome(NamedTuple):
    """What some parts of one file hold, and batches of its parts that are still to be read."""

    findings: Findings
    batches: list[Batch]


def read_batch(batch: Batch, wanted: Wanted, scratch: str) -> list[Outcome]:
    import pickle

    return read_files([pickle.loads(batch.parts)], wanted, scratch)


def read_files(parts_of_files: list[list[Part]], wanted: Wanted, scratch: str) -> list[Outcome]:
    postponed = Postponed()
    with _Files() as files:
        outcomes = [_read_parts(parts, files, postponed, wanted, scratch) for parts in parts_of_files]
    postponed.read()
    return outcomes


def _read_parts(parts: list[Part], files: "_Files", postponed: Postponed, wanted: Wanted, scratch: str) -> Outcome:
    """The findings are complete only when what is postponed has been read too."""
    findings = Findings()
    left: list[Part] = []
    pending = parts[::-1]
    while pending:
        part = pending.pop()
        try:
            span = Span.of_file(files.open(part.path), part.offset, part.size)
        except (OSError, InputError) as error:
            findings.problems.append(describe(error))
            continue
        reading = Reading(part, span, wanted, findings, scratch)
        with reading.contained():
            formats.read(reading)
        if reading.joint_reader:
            postponed.add(reading, reading.joint_reader)
        elif sum(child.weight + _PART_COST for child in reading.children) >= _SHARED_FROM:
            left += reading.children
        else:
            pending += reversed(reading.children)
    return Outcome(findings, _batches(left) if left else [])


def in_batches(items: list[Item], weigh: Callable[[Item], int]) -> Iterator[tuple[list[Item], int]]:
    """Neighbouring files or parts that are worth one call to a worker, and what they cost."""
    return in_runs(items, lambda item: weigh(item) + _PART_COST, (_SHARED_FROM, _BATCH_BYTES))


def warm_up() -> None:
    """Import the readers of binaries."""
    import inspector.core.readers.host.elf  # noqa: F401


class _Files(ExitStack):
    """Keeps the last file open, as neighbouring parts are mostly of one file."""

    _last: tuple[str, BinaryIO] | None = None

    def open(self, path: str) -> BinaryIO:
        if self._last is None or self._last[0] != path:
            self._last = None
            self.close()
            self._last = path, self.enter_context(open(path, "rb", buffering=0))  # noqa: SIM115
        return self._last[1]


def _batches(parts: list[Part]) -> list[Batch]:
    import pickle

    return [
        Batch(pickle.dumps(batch), weight, max(part.unpacked_size for part in batch))
        for batch, weight in in_batches(parts, attrgetter("weight"))
    ]
