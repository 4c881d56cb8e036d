"""The attributes in a cubin's .nv.info sections.

A record is a format byte, an attribute byte and a 16-bit value or payload length, and is a whole number
of 32-bit words. Walking the millions of records of a large library would take seconds, so they are found
by their first word. No payload can hold such a word: code offsets are multiples of 8, and the other
values (frame sizes, symbol indexes, parameter ordinals) never grow that large.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.core.readers.elf_tables import Elf

_SHT_NV_INFO = 0x70000000
_REGISTERS, _FRAME, _TOTAL_STACK = 0x082F04, 0x081104, 0x081204
_TOOLKIT, _MAX_THREADS, _REQUIRED_THREADS = 0x043704, 0x0C0504, 0x0C1004
_BARRIERS, _ANNOTATIONS = 0x4C02, 0x5504  # the upper half varies
_SPILL_ANNOTATION = 1
_IS_WANTED = np.zeros(1 << 16, bool)
_IS_WANTED[[tag & 0xFFFF for tag in (_REGISTERS, _FRAME, _TOTAL_STACK, _TOOLKIT, _MAX_THREADS)]] = True
_IS_WANTED[[_REQUIRED_THREADS & 0xFFFF, _BARRIERS, _ANNOTATIONS]] = True


class Attributes:
    def __init__(self, elf: Elf) -> None:
        # By symbol index:
        self.registers: dict[int, int] = {}
        self.frames: dict[int, int] = {}
        self.total_stacks: dict[int, int] = {}
        # By the index of the function's text section:
        self.toolkits: dict[int, int] = {}
        self.max_threads: dict[int, int] = {}
        self.barriers: dict[int, int] = {}
        self.spill_offsets: dict[int, NDArray[Any]] = {}
        chosen = (elf.types == _SHT_NV_INFO).nonzero()[0]
        if len(chosen):
            self._read(elf, elf.sections.take(chosen[elf.sections["offset"][chosen].argsort()]))

    def _read(self, elf: Elf, sections: NDArray[Any]) -> None:
        first = int(sections["offset"][0])
        starts = ((sections["offset"] - first) >> 2).astype(np.intp)
        ends = starts + (sections["size"] >> 2).astype(np.intp)
        words = np.frombuffer(elf.span.view(first, int(ends.max()) * 4, "the .nv.info sections"), "<u4")
        hits = _IS_WANTED.take(words.view("<u2")[::2]).nonzero()[0]
        section = starts.searchsorted(hits, "right") - 1
        inside = hits < ends[section]
        hits, owners = hits[inside], sections["info"][section[inside]]
        tags = words[hits]
        first_values, second_values = words.take(hits + 1, mode="clip"), words.take(hits + 2, mode="clip")

        def pairs(chosen: NDArray[np.bool_], keys: NDArray[Any], values: NDArray[Any]) -> dict[int, int]:
            return dict(zip(keys[chosen].tolist(), values[chosen].tolist(), strict=True))

        self.registers = pairs(tags == _REGISTERS, first_values, second_values)
        self.frames = pairs(tags == _FRAME, first_values, second_values)
        self.total_stacks = pairs((tags == _TOTAL_STACK) & (second_values != 0xFFFFFFFF), first_values, second_values)
        self.toolkits = pairs(tags == _TOOLKIT, owners, first_values)
        threads = first_values * second_values * words.take(hits + 3, mode="clip")
        self.max_threads = pairs((tags == _MAX_THREADS) | (tags == _REQUIRED_THREADS), owners, threads)
        attributes, values = tags & 0xFFFF, tags >> 16
        self.barriers = pairs((attributes == _BARRIERS) & (values != 0), owners, values)
        for hit, owner in pairs((attributes == _ANNOTATIONS) & (values != 0), hits, owners).items():
            payload = words[hit + 1 : hit + 1 + (int(words[hit]) >> 19) * 2].reshape(-1, 2)
            offsets = payload[payload[:, 0] == _SPILL_ANNOTATION, 1]
            earlier = self.spill_offsets.get(owner)
            self.spill_offsets[owner] = offsets if earlier is None else np.concatenate([earlier, offsets])
