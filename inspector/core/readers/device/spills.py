"""Spill bytes from machine code: ptxas marks each spill and refill, and the instruction gives its width."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FIRST_TOOLKIT = 126  # earlier assemblers leave no marks
_WIDTHS = np.array([1, 1, 2, 2, 4, 8, 16, 16])


class Spills(NamedTuple):
    """One element for each marked instruction."""

    offsets: NDArray[Any]
    stores: NDArray[Any]
    loads: NDArray[Any]

    def within(self, start: int, end: int) -> tuple[int, int]:
        chosen = (self.offsets >= start) & (self.offsets < end)
        return int(self.stores[chosen].sum()), int(self.loads[chosen].sum())


def decode(code: memoryview, offsets: NDArray[Any], sm: int) -> Spills | None:
    """None if a marked instruction is not one that we know."""
    words = np.frombuffer(code, "<u8", len(code) // 8)
    index = offsets >> 3
    if sm >= 70:
        opcodes, width_fields = words[index] & 0xFFF, words[index + 1] >> 9
        is_store, is_load = opcodes == 0x387, opcodes == 0x983
    else:
        width_fields = words[index] >> 48
        is_store, is_load = width_fields & 0xFFF8 == 0xEF50, width_fields & 0xFFF8 == 0xEF40
    if not (is_store | is_load).all():
        return None
    widths = _WIDTHS[width_fields & 7]
    return Spills(offsets, widths * is_store, widths * is_load)
