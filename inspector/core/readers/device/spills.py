"""Spill bytes from machine code.

ptxas marks each spill and refill, and the instruction gives its width. It also counts as spills, but does not
mark, the saving and restoring of registers that the calling convention makes a device function preserve.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FIRST_TOOLKIT = 126  # earlier assemblers leave no marks
_WIDTHS = np.array([1, 1, 2, 2, 4, 8, 16, 16])
_WORD = 4  # in _WIDTHS
_STACK_POINTER, _ALWAYS = 1, 7
_MOST_MARKS = 8192
_REACH = 320  # instructions: a prologue or an epilogue that moves all registers is shorter


class _Encoding(NamedTuple):
    """Where the fields lie in an instruction's first 64 bits."""

    size: int
    opcode_mask: int
    store: int
    load: int
    predicate: int
    base: int
    displacement: int
    stored_register: int
    written_register: int
    width: int  # counted over all its bits
    shared: tuple[int, ...] = ()  # opcodes


_VOLTA = _Encoding(16, 0xFFF, 0x387, 0x983, 12, 24, 40, 32, 16, 73, shared=(0x388, 0x984, 0x988))
_MAXWELL = _Encoding(8, 0xFFF8 << 48, 0xEF50 << 48, 0xEF40 << 48, 16, 8, 20, 0, 0, 48)


class Spills(NamedTuple):
    """One element for each instruction that spills or refills."""

    offsets: NDArray[Any]
    stores: NDArray[Any]
    loads: NDArray[Any]

    def within(self, start: int, end: int) -> "Spills":
        chosen = (self.offsets >= start) & (self.offsets < end)
        return Spills(self.offsets[chosen], self.stores[chosen], self.loads[chosen])


class Code:
    """One text section."""

    def __init__(self, data: memoryview, sm: int) -> None:
        self._encoding = encoding = _VOLTA if sm >= 70 else _MAXWELL
        words = np.frombuffer(data, "<u8", len(data) // encoding.size * (encoding.size // 8))
        self._first, self._last = words[:: encoding.size // 8], words[encoding.size // 8 - 1 :: encoding.size // 8]

    def decode(self, offsets: NDArray[Any]) -> Spills | None:
        """None if one of the instructions is not of a kind that we know."""
        encoding, index = self._encoding, offsets // self._encoding.size
        opcodes = self._first[index] & encoding.opcode_mask
        is_store, is_load = opcodes == encoding.store, opcodes == encoding.load
        is_local = is_store | is_load
        # Spills to shared memory are marked too, and ptxas leaves them out of its figures.
        if not is_local.all() and not np.isin(opcodes[~is_local], encoding.shared).all():
            return None
        widths = _WIDTHS[self._last[index] >> encoding.width % 64 & 7]
        return Spills(offsets, widths * is_store, widths * is_load)

    def may_have_lost_marks(self, marks: int) -> bool:
        """The record's length has 16 bits, so past 8,191 marks it silently wraps around."""

        def moves(words: NDArray[Any]) -> int:
            opcodes = words & self._encoding.opcode_mask
            return int(np.count_nonzero((opcodes == self._encoding.store) | (opcodes == self._encoding.load)))

        # A sample rules out nearly all code without touching most of it.
        return (
            len(self._first) >= marks + _MOST_MARKS
            and moves(self._first[::13]) * 13 >= _MOST_MARKS // 2
            and moves(self._first) >= marks + _MOST_MARKS
        )

    def has_own_frame(self, start: int) -> bool:
        """Whether the function at this offset begins by subtracting from the stack pointer."""
        encoding, first = self._encoding, start // self._encoding.size
        return any(
            word >> encoding.written_register & 0xFF == _STACK_POINTER == word >> encoding.base & 0xFF
            for word in self._first[first : first + 16].tolist()
        )

    def preserved(self, start: int, end: int, marked: NDArray[Any]) -> list[int]:
        """The offsets at which a function with its own frame saves its caller's registers, and restores them.

        The saves are its first unmarked stores. Each puts R2, or a register from R16 up, into a word of the frame,
        and that word is loaded back into the same register.
        """
        size = self._encoding.size
        first, last = start // size, min(end // size, len(self._first))
        head = min(first + _REACH, last)
        skipped = set((marked[marked < head * size] // size).tolist())
        saves: dict[int, tuple[int, int]] = {}  # by register: displacement and instruction
        for index, register, displacement in self._moves(first, head, is_store=True):
            if index not in skipped:
                if register in saves or not (register == 2 or 16 <= register < 255):
                    break
                saves[register] = displacement, index
        if not saves:
            return []
        # The last load of each slot is the restore. Seldom-used code may follow it.
        slots = {(register, displacement) for register, (displacement, _) in saves.items()}
        for low in (max(last - _REACH, first), first):
            restores = {(register, at): index for index, register, at in self._moves(low, last, is_store=False)}
            if slots <= restores.keys():
                break
        return [index * size for slot in slots & restores.keys() for index in (saves[slot[0]][1], restores[slot])]

    def _moves(self, first: int, last: int, is_store: bool) -> "zip[tuple[int, int, int]]":
        """Stores or loads: instruction, register and displacement. Unless it is one word of the frame, register 0."""
        encoding = self._encoding
        opcode = encoding.store if is_store else encoding.load
        indexes = first + (self._first[first:last] & encoding.opcode_mask == opcode).nonzero()[0]
        words = self._first[indexes]
        mask = 0xF << encoding.predicate | 0xFF << encoding.base
        is_plain = words & mask == _ALWAYS << encoding.predicate | _STACK_POINTER << encoding.base
        is_plain &= self._last[indexes] >> encoding.width % 64 & 7 == _WORD
        registers = (words >> (encoding.stored_register if is_store else encoding.written_register) & 0xFF) * is_plain
        return zip(
            indexes.tolist(), registers.tolist(), (words >> encoding.displacement & 0xFFFFFF).tolist(), strict=True
        )
