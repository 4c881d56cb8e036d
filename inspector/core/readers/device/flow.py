"""The flow of control in NVIDIA machine code from sm_70 on, whose instructions have 128 bits."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from inspector.core.model.records import Loop
from inspector.core.readers.device.images import Integers
from inspector.core.readers.device.natural_loops import natural_loops, outlines

INSTRUCTION_BYTES = 16
OPCODE_MASK = 0x1FF  # The bits above it give the kind of the operands.
CALL_ABSOLUTE, CALL_RELATIVE, BRANCH, EXIT, RETURN, TRAP = 0x143, 0x144, 0x147, 0x14D, 0x150, 0x15C
_INDIRECT = 0x149, 0x158  # BRX and BRXU
_JUMPS = 0x14A, 0x14C, 0x159  # JMP, JMX and JMXU, whose targets are absolute
_IS_CONTROL = np.zeros(OPCODE_MASK + 1, bool)
_IS_CONTROL[[CALL_RELATIVE, BRANCH, EXIT, RETURN, TRAP, *_INDIRECT, *_JUMPS]] = True
_TRUE = 7  # the predicate that always holds
_MOST_BLOCKS = 50_000  # No real function comes near it, and a crafted graph could take quadratic time.


class Flow(NamedTuple):
    """Offsets count from the start of the function's section."""

    starts: Integers  # of its blocks, and then its end
    loops: dict[int, set[int]]
    depths: Integers  # of each block
    calls: list[tuple[int, int]]  # the offset of each call into the same section, and of its target

    def depths_at(self, offsets: Integers) -> Integers:
        return self.depths.take(self.starts.searchsorted(offsets, "right") - 1, mode="clip")

    def outline(self) -> list[Loop]:
        return outlines(self.loops, self.starts.tolist())


def flow_of(section: memoryview, start: int, end: int, sm: int, indirect: Mapping[int, list[int]]) -> Flow | None:
    """Of the function between two offsets. None if it cannot be followed. `indirect` has the targets of each BRX."""
    words = np.frombuffer(section[start:end], "<u8", (end - start) // INSTRUCTION_BYTES * 2).reshape(-1, 2)
    found = _IS_CONTROL.take(words.view("<u2")[:, 0] & OPCODE_MASK).nonzero()[0]
    if len(found) > _MOST_BLOCKS or not len(words):
        return None
    offsets, (low, high) = start + found * INSTRUCTION_BYTES, words[found].view(np.int64).T
    exits: dict[int, list[int]] = {}  # by the end of a block, where it leads
    calls = []
    for offset, opcode, target, is_certain in zip(
        offsets.tolist(),
        (low & OPCODE_MASK).tolist(),
        _targets(offsets, low, high, sm).tolist(),
        _is_certain(low, high).tolist(),
        strict=True,
    ):
        following = offset + INSTRUCTION_BYTES
        if opcode == CALL_RELATIVE and not start < target < end:  # ptxas also uses a call for a far branch.
            calls.append((offset, target))
            continue
        if opcode in _JUMPS or (opcode in _INDIRECT and offset not in indirect):
            return None
        leads_to = [target] if opcode in (BRANCH, CALL_RELATIVE) else indirect[offset] if opcode in _INDIRECT else []
        exits[following] = leads_to if is_certain or following >= end else [*leads_to, following]
    targets = {target for leads_to in exits.values() for target in leads_to}
    if targets and not (start <= min(targets) and max(targets) < end):
        return None
    starts = sorted({start, end, *targets, *exits})
    number = dict(zip(starts, range(len(starts)), strict=True))
    successors = [[number[target] for target in exits.get(stop, [stop]) if target < end] for stop in starts[1:]]
    loops = natural_loops(successors)
    depths = np.zeros(len(successors), np.int64)
    for blocks in loops.values():
        depths[list(blocks)] += 1
    return Flow(np.array(starts, np.int64), loops, depths, calls)


def _targets(offsets: Integers, low: Integers, high: Integers, sm: int) -> Integers:
    """Bits 34 to 81 count words from the next instruction. From sm_90 on, bits 16 to 23 come below them."""
    distances = (high << 46 >> 16) | (low >> 34 & (1 << 30) - 1)
    if sm >= 90:
        distances = distances << 8 | low >> 16 & 0xFF
    return offsets + INSTRUCTION_BYTES + 4 * distances


def _is_certain(low: Integers, high: Integers) -> Integers:
    """Whether control never goes on to the next instruction. A branch may also test a predicate, or divergence."""
    opcodes, is_unguarded = low & OPCODE_MASK, low >> 12 & 0xF == _TRUE
    has_condition = (high >> 23 & 0xF != _TRUE) & (opcodes != TRAP)
    has_condition |= (opcodes == BRANCH) & ((low >> 32 & 3 > 1) | (high >> 27 & 1 == 1))
    return np.asarray(is_unguarded & ~has_condition)
