"""Spill bytes from machine code.

ptxas marks each spill and refill, and the instruction gives its width. It also counts as spills, but does not
mark, the saving and restoring of registers that the calling convention makes a device function preserve.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.core.readers.device.images import Integers, ranges

VOLTA = 70  # instructions have 128 bits from this architecture on
FIRST_TOOLKIT = 126  # earlier assemblers leave no marks
_WIDTHS = np.array([1, 1, 2, 2, 4, 8, 16, 16], np.uint8)
_WORD = 4  # in _WIDTHS
_STACK_POINTER, _ALWAYS = 1, 7
_MOST_MARKS = 8192
_REACH = 320  # instructions: a prologue or an epilogue that moves all registers is shorter


class _Encoding(NamedTuple):
    """Where the fields lie in an instruction's first 64 bits."""

    size: int
    opcode_at: int  # the 16 bits that hold it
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


_VOLTA = _Encoding(16, 0, 0xFFF, 0x387, 0x983, 12, 24, 40, 32, 16, 73, shared=(0x388, 0x984, 0x988))
_MAXWELL = _Encoding(8, 48, 0xFFF8, 0xEF50, 0xEF40, 16, 8, 20, 0, 0, 48)


class Spills(NamedTuple):
    """One element for each instruction that spills or refills, in the order of their offsets."""

    offsets: Integers
    stores: NDArray[np.uint8]
    loads: NDArray[np.uint8]
    is_strange: NDArray[np.bool_]  # marked, but of a kind that we do not know
    saves: NDArray[np.uint8]  # the bytes again, if it saves or restores a register of the caller's

    def totals(self, starts: Integers, ends: Integers) -> list[Integers]:
        """The sums of the other fields over some ranges of offsets."""
        bounds = self.offsets.searchsorted(np.stack([starts, ends], axis=1).ravel())
        edges = np.concatenate([[0], np.sort(bounds)])
        is_filled, places = edges[:-1] < edges[1:], edges.searchsorted(bounds)
        sums = np.zeros((len(self) - 1, len(edges)), np.int64)  # up to each edge
        for row, values in zip(sums, self[1:], strict=True):
            row[1:][is_filled] = np.add.reduceat(values[: edges[-1]], edges[:-1][is_filled], dtype=np.int64)
        return list(np.diff(sums.cumsum(axis=1)[:, places])[:, ::2])


def _last_places(values: Integers, among: Integers) -> Integers:
    """The last index of each value, or -1. numpy's set routines take ten times as long."""
    if not len(among):
        return np.full(len(values), -1)
    order = among.argsort(kind="stable")
    places = order[among[order].searchsorted(values, "right") - 1]
    return np.where(among[places] == values, places, -1)


class Code:
    """A buffer of images, taken as instructions of one architecture. Offsets count from its start."""

    def __init__(self, image: memoryview, sm: int) -> None:
        self._encoding = encoding = _VOLTA if sm >= VOLTA else _MAXWELL
        self.crowded_size = _MOST_MARKS * encoding.size  # of code that can have more marks than are recorded
        step = encoding.size // 8
        self._words = np.frombuffer(image, "<u8", len(image) // encoding.size * step).reshape(-1, step)
        self._first, self._last = self._words[:, 0], self._words[:, -1]
        self._opcodes = self._words.view("<u2")[:, encoding.opcode_at // 16]

    def spills(self, marked: Integers, starts: Integers, ends: Integers) -> Spills:
        """The marked instructions, and those with which the functions in some ranges preserve registers."""
        encoding = self._encoding
        index = marked // encoding.size
        index.sort(kind="stable")  # the quickest on what is nearly in order
        is_save = np.zeros(len(index), bool)
        if len(starts):
            both = np.concatenate([index, self._preserved(starts // encoding.size, ends // encoding.size, index)])
            order = both.argsort(kind="stable")
            index, is_save = both[order], order >= len(index)
        words = self._words.take(index, axis=0)
        opcodes = words.view("<u2")[:, encoding.opcode_at // 16] & encoding.opcode_mask
        is_store, is_load = opcodes == encoding.store, opcodes == encoding.load
        is_strange = ~(is_store | is_load)
        if is_strange.any():  # spills to shared memory are marked too, and ptxas leaves them out of its figures
            is_strange &= ~(opcodes[:, None] == np.array(encoding.shared, np.uint16)).any(axis=1)
        widths = _WIDTHS.take(words.view(np.uint8)[:, encoding.width // 8] >> encoding.width % 8 & 7)
        return Spills(index * encoding.size, widths * is_store, widths * is_load, is_strange, widths * is_save)

    def local_accesses(self, start: int, end: int) -> tuple[Integers, Integers]:
        """The offset and width of each load and store of local memory in a range, be it a spill or not."""
        encoding = self._encoding
        first = start // encoding.size
        opcodes = self._opcodes[first : end // encoding.size] & encoding.opcode_mask
        index = first + ((opcodes == encoding.store) | (opcodes == encoding.load)).nonzero()[0]
        widths = _WIDTHS.take(self._last[index] >> encoding.width % 64 & 7)
        return index * encoding.size, widths.astype(np.int64)

    def may_have_lost_marks(self, start: int, end: int, marks: int) -> bool:
        """The record's length has 16 bits, so past 8,191 marks it silently wraps around."""
        encoding = self._encoding
        first, last = start // encoding.size, end // encoding.size

        def moves(step: int) -> int:
            opcodes = self._opcodes[first:last:step] & encoding.opcode_mask
            return int(np.count_nonzero((opcodes == encoding.store) | (opcodes == encoding.load))) * step

        # A sample rules out nearly all code without touching most of it.
        least = marks + _MOST_MARKS
        return last - first >= least and moves(61) >= least // 2 and moves(1) >= least

    def have_own_frames(self, starts: Integers) -> NDArray[np.bool_]:
        """Which of the functions at these offsets begin by subtracting from the stack pointer."""
        encoding = self._encoding
        words = self._first[np.minimum(starts[:, None] // encoding.size + np.arange(16), len(self._first) - 1)]
        written, base = words >> encoding.written_register & 0xFF, words >> encoding.base & 0xFF
        return np.asarray(((written == _STACK_POINTER) & (base == _STACK_POINTER)).any(axis=1))

    def _preserved(self, firsts: Integers, lasts: Integers, marked: Integers) -> Integers:
        """The instructions with which functions save their callers' registers, and restore them.

        The saves are a function's first unmarked stores. Each puts R2, or a register from R16 up, into a word
        of the frame, and the last load of that word puts it back into the same register.
        """
        index, slots = self._moves(firsts, np.minimum(firsts + _REACH, lasts), is_store=True)
        unmarked = marked.take(marked.searchsorted(index), mode="clip") != index if len(marked) else index >= 0
        index, slots = index[unmarked], slots[unmarked]
        functions, registers = slots >> 32, slots >> 24 & 0xFF
        # Each register is saved once: later stores of it are something else.
        is_save = _last_places(slots >> 24, slots[::-1] >> 24) == np.arange(len(slots))[::-1]
        is_save &= (registers == 2) | ((registers >= 16) & (registers < 255))
        stops = lasts.copy()
        np.minimum.at(stops, functions[~is_save], index[~is_save])
        is_save = index < stops[functions]
        saves, slots = index[is_save], slots[is_save]
        # The restores are nearly always at a function's end, but seldom-used code may follow the epilogue.
        tails = np.maximum(lasts - _REACH, firsts)
        restores = self._restores(slots, tails, lasts)
        is_open = restores < 0
        restores[is_open] = self._restores(slots[is_open], firsts, tails)
        return np.concatenate([saves[restores >= 0], restores[restores >= 0]])

    def _restores(self, slots: Integers, firsts: Integers, lasts: Integers) -> Integers:
        """For each saved slot, the last load of it in its function's range, or -1."""
        has_saves = np.bincount(slots >> 32, minlength=len(firsts)) > 0
        loads, loaded = self._moves(np.where(has_saves, firsts, lasts), lasts, is_store=False)
        return np.append(loads, -1)[_last_places(slots, loaded)]

    def _moves(self, firsts: Integers, lasts: Integers, is_store: bool) -> tuple[Integers, Integers]:
        """The stores or loads in some ranges, and for each its range, register and displacement in one number.

        Unless it moves one word of the frame unconditionally, the register is given as 0.
        """
        encoding, lengths = self._encoding, np.maximum(lasts - firsts, 0)
        index = ranges(firsts, lengths)
        opcode = encoding.store if is_store else encoding.load
        hits = (self._opcodes[index] & encoding.opcode_mask == opcode).nonzero()[0]
        index = index[hits]
        words = self._first[index]
        mask = 0xF << encoding.predicate | 0xFF << encoding.base
        is_plain = words & mask == _ALWAYS << encoding.predicate | _STACK_POINTER << encoding.base
        is_plain &= self._last[index] >> encoding.width % 64 & 7 == _WORD
        registers = (words >> (encoding.stored_register if is_store else encoding.written_register) & 0xFF) * is_plain
        slots = (registers << 24 | words >> encoding.displacement & 0xFFFFFF).astype(np.int64)
        return index, slots | lengths.cumsum().searchsorted(hits, "right") << 32
