"""Decides whose figures an unnamed line holds, when several compilers write to one log at once."""

from typing import Any

INTERLEAVED = (
    "several compilers wrote to the log at once, so it cannot tell which figures are whose; "
    "build with Ninja or `make -O`, or open the binary"
)
_CLEAR_RUN = 4  # orderly pairs after which a line that never came counts as lost

Slot = dict[str, Any]  # the fields of a Function under construction


class Waiting:
    """Functions that wait for one kind of line.

    While more than one waits, a line may be for any of them. Until all are served they form a group,
    whose members get only the figures on which all the group's lines agree.
    """

    def __init__(self) -> None:
        self._events: list[tuple[bool, dict[str, Any]]] = []  # (True, slot) or (False, figures)
        self.count = 0
        self.was_ambiguous = False

    def add(self, slot: Slot) -> None:
        self._events.append((True, slot))
        self.count += 1

    def serve(self, figures: dict[str, Any]) -> None:
        if not self.count:
            return
        self.count -= 1
        if len(self._events) == 1:
            self._events.pop()[1].update(figures)
            return
        self._events.append((False, figures))
        if not self.count:
            self._share(complete=True)

    def finish(self) -> None:
        """Some line never came. Where the log went on in strict turns to its end, those turns still count."""
        events = self._events
        start = len(events)
        while start >= 2 and events[start - 2][0] and not events[start - 1][0]:
            start -= 2
        if len(events) - start >= 2 * _CLEAR_RUN:
            for (_, slot), (_, figures) in zip(events[start + 2 :: 2], events[start + 3 :: 2], strict=True):
                slot.update(figures)
            del events[start + 2 :]
        self._share(complete=False)

    def _share(self, complete: bool) -> None:
        lines = [figures for is_slot, figures in self._events if not is_slot]
        if lines:
            self.was_ambiguous = True
            agreed = {key: value for key, value in lines[0].items() if all(line[key] == value for line in lines)}
            for is_slot, slot in self._events:
                if is_slot:
                    slot.update(agreed if complete else {})
                    if not complete or len(agreed) < len(lines[0]):
                        slot["note"] = INTERLEAVED
        self._events, self.count = [], 0
