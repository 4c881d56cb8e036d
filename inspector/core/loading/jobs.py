"""The worker's side of loading: read some parts, and hand back those better read elsewhere."""

from inspector.core.errors import describe
from inspector.core.readers import formats
from inspector.core.readers.reading import Part, Reading
from inspector.core.readers.span import Span
from inspector.core.records import Findings, Wanted

_SHARED_FROM = 2 << 20  # fewer bytes than this are read on the spot
_BATCH_BYTES = 48 << 20
_PART_COST = 64 << 10  # what a part costs beyond its bytes


def read_parts(parts: list[Part], wanted: Wanted, scratch: str) -> tuple[Findings, list[list[Part]]]:
    """What the parts hold, and batches of parts that are still to be read."""
    findings = Findings()
    left: list[Part] = []
    pending = parts[::-1]
    while pending:
        children = _read(pending.pop(), wanted, findings, scratch)
        if weight(children) < _SHARED_FROM:
            pending += reversed(children)
        else:
            left += children
    return findings, _batches(left)


def weight(parts: list[Part]) -> int:
    return sum(part.weight + _PART_COST for part in parts)


def warm_up() -> None:
    """Import the readers of binaries while another worker is still finding the parts."""
    import inspector.core.readers.host.elf  # noqa: F401


def _read(part: Part, wanted: Wanted, findings: Findings, scratch: str) -> list[Part]:
    try:
        with open(part.path, "rb", buffering=0) as file:
            reading = Reading(part, Span(file, part.offset, part.size), wanted, findings, scratch)
            with reading.surviving():
                formats.read(reading)
    except OSError as error:
        findings.problems.append(describe(error))
        return []
    return reading.children


def _batches(parts: list[Part]) -> list[list[Part]]:
    # The batches do not depend on the number of workers, so neither does the order of the results.
    limit = min(_BATCH_BYTES, max(weight(parts) // 32, _SHARED_FROM))
    batches: list[list[Part]] = []
    size = limit
    for part in parts:
        if size + part.weight >= limit:
            batches.append([])
            size = 0
        batches[-1].append(part)
        size += part.weight + _PART_COST
    return batches
