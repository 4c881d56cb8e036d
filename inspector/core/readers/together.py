"""Reads small images in one pass, even those of different files. A pass costs as much as three megabytes of code."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from inspector.core.model.errors import EXPECTED, is_debugging
from inspector.core.model.records import Findings
from inspector.core.readers.reading import RUN_BYTES, JointReader, Reading


class Piece(Protocol):
    @property
    def reading(self) -> Reading: ...

    @property
    def what(self) -> str:
        """What a problem with it calls it."""


AnyPiece = TypeVar("AnyPiece", bound=Piece)


class Postponed:
    """The readings that wait, by their joint reader."""

    def __init__(self) -> None:
        self._waiting: dict[JointReader, list[Reading]] = {}
        self._weight = 0

    def add(self, reading: Reading, joint_reader: JointReader) -> None:
        weight = max(reading.part.weight, reading.span.size)  # This also bounds the number of files that stay mapped.
        if self._weight + weight > RUN_BYTES[0]:
            self.read()
        self._waiting.setdefault(joint_reader, []).append(reading)
        self._weight += weight

    def read(self) -> None:
        waiting, self._waiting, self._weight = self._waiting, {}, 0
        for joint_reader, readings in waiting.items():
            joint_reader(readings)


def read_together(pieces: Sequence[AnyPiece], read: Callable[[Sequence[AnyPiece]], None]) -> None:
    """If one of them is damaged, each is read again on its own."""
    if len(pieces) > 1 and _succeeds(pieces, read):
        return
    for piece in pieces:
        with piece.reading.contained(piece.what):
            read([piece])


def _succeeds(pieces: Sequence[AnyPiece], read: Callable[[Sequence[AnyPiece]], None]) -> bool:
    """If it does not, nothing that was found is kept."""
    kept = {piece.reading: piece.reading.findings for piece in pieces}
    trials = {findings: Findings() for findings in set(kept.values())}
    try:
        for reading, findings in kept.items():
            reading.findings = trials[findings]
        read(pieces)
    except Exception as error:
        if is_debugging() and not isinstance(error, EXPECTED):
            raise
        return False
    finally:
        for reading, findings in kept.items():
            reading.findings = findings
    for findings, found in trials.items():
        findings.extend(found)
    return True
