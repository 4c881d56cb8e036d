"""Tells the kernels that do nothing, as happens when `#if __CUDA_ARCH__` compiles a body out."""

import numpy as np

from inspector.core.readers.device import flow, spills
from inspector.core.readers.device.cubin_layout import Layout
from inspector.core.readers.device.images import Images, Integers, Symbols, ranges
from inspector.core.readers.device.relocations import Relocations

BODIES = None, "code", "empty", "trap"
_UNKNOWN, _CODE, _EMPTY, _TRAP = range(4)
_LONGEST_STUB = 1024  # bytes
_COMPLAINTS = "vprintf", "__assertfail"
# Opcodes from 0x160 on reach memory or other threads, but for LDC, STL, LDCU and S2UR, which only prepare a call.
_EFFECT = np.zeros(flow.OPCODE_MASK + 1, np.int64)
_EFFECT[0x160:] = 1 << 20
_EFFECT[[0x182, 0x187, 0x1AC, 0x1C3]] = 0
_EFFECT[[flow.TRAP, flow.CALL_ABSOLUTE]] = 1
_NEVER = 0xF  # the guard @!PT, as on the shuffle with which sm_70 begins each kernel
# The top bits of MOV from a constant, NOP, EXIT and BRA. Each fourth word only schedules the next three.
_IDLE_BEFORE_VOLTA = {0x4C98, 0x50B0, 0xE300, 0xE240, 0xE24F}


def bodies(images: Images, symbols: Symbols, layout: Layout, relocations: Relocations, sms: Integers) -> Integers:
    """For each function, an index into BODIES."""
    is_short = layout.is_kernel & (layout.text_sizes <= _LONGEST_STUB)
    found = np.where(layout.is_kernel & ~is_short, _CODE, _UNKNOWN)
    chosen = (is_short & (sms >= spills.VOLTA) & (layout.text_starts % 2 == 0)).nonzero()[0]
    lengths = layout.text_sizes[chosen] // flow.INSTRUCTION_BYTES
    places = (layout.text_starts[chosen] // 2).repeat(lengths) + 8 * ranges(np.zeros_like(lengths), lengths)
    heads = np.frombuffer(images.data, "<u2", len(images.data) // 2)[places]
    weights = np.where(heads >> 12 == _NEVER, 0, _EFFECT[heads & flow.OPCODE_MASK])
    effects = np.bincount(np.arange(len(chosen)).repeat(lengths), weights, len(chosen))
    found[chosen] = np.select([effects >= 1 << 20, effects > 0], [_CODE, _TRAP], _EMPTY)
    for at in (is_short & (sms >= 50) & (sms < spills.VOLTA) & (layout.text_sizes <= 128)).nonzero()[0].tolist():
        words = np.frombuffer(images.data[layout.text_starts[at] :][: layout.text_sizes[at] // 32 * 32], "<u2")
        if _IDLE_BEFORE_VOLTA.issuperset(words.reshape(-1, 4, 4)[:, 1:, 3].ravel().tolist()):
            found[at] = _EMPTY
    calls = ((found[relocations.users] == _TRAP) & relocations.names_function).nonzero()[0]
    for user, name in zip(relocations.users[calls].tolist(), symbols.names(relocations.symbols[calls]), strict=True):
        if name not in (*_COMPLAINTS, layout.names[user]):
            found[user] = _CODE
    return found
