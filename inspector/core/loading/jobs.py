"""The worker's side of loading: read some parts, and hand back those better read elsewhere."""

from contextlib import ExitStack
from typing import BinaryIO, NamedTuple

from inspector.core.model.errors import InputError, describe, is_debugging
from inspector.core.model.records import Findings, Wanted
from inspector.core.readers import formats
from inspector.core.readers.reading import Part, Reading, in_runs, joined
from inspector.core.readers.span import Span

_SHARED_FROM = 2 << 20  # fewer bytes than this are read on the spot
_BATCH_BYTES = 32 << 20
_PART_COST = 2 << 10  # what a part costs beyond its bytes


class Batch(NamedTuple):
    """Parts for some worker. They cross the parent unopened, which spares it importing their readers."""

    parts: bytes
    weight: int
    memory: int


def read_batch(batch: Batch, wanted: Wanted, scratch: str) -> tuple[Findings, list[Batch]]:
    import pickle

    return read_parts(pickle.loads(batch.parts), wanted, scratch)


def read_parts(parts: list[Part], wanted: Wanted, scratch: str) -> tuple[Findings, list[Batch]]:
    """What the parts hold, and batches of parts that are still to be read."""
    findings = Findings()
    left: list[Part] = []
    held: list[Part] = []
    pending = parts[::-1]
    with _Files() as files:
        while pending or held:
            if not pending:
                pending, held = list(joined(held))[::-1], []
            children = _read(pending.pop(), files, wanted, findings, scratch)
            if sum(map(_cost, children)) >= _SHARED_FROM:
                left += children
            elif children:
                held += [child for child in children if child.joinable]
                pending += [child for child in reversed(children) if not child.joinable]
    return findings, _batches(left) if left else []


def _cost(part: Part) -> int:
    return part.weight + _PART_COST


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


def _read(part: Part, files: _Files, wanted: Wanted, findings: Findings, scratch: str) -> list[Part]:
    try:
        reading = Reading(part, Span.of_file(files.open(part.path), part.offset, part.size), wanted, findings, scratch)
    except (OSError, InputError) as error:
        findings.problems.append(describe(error))
        return []
    try:
        with reading.surviving():
            formats.read(reading)
    except Exception as bug:  # It costs only this part, and is not called damage.
        if is_debugging():
            raise
        reading.problem(describe(bug))
    return reading.children


def _batches(parts: list[Part]) -> list[Batch]:
    import pickle

    return [
        Batch(pickle.dumps(batch), weight, max(part.unpacked_size for part in batch))
        for batch, weight in in_runs(parts, _cost, (_SHARED_FROM, _BATCH_BYTES))
    ]
