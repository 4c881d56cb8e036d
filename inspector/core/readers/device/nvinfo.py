"""The attributes in cubins' .nv.info sections.

A record is a format byte, an attribute byte and a 16-bit value or payload length, and is a whole number
of 32-bit words. Walking the millions of records of a large library would take seconds, so they are found
by their first word. No payload can hold such a word: code offsets are multiples of 8, and the other
values (frame sizes, symbol indexes, parameter ordinals) never grow that large.
"""

from functools import reduce
from operator import ior

import numpy as np

from inspector.core.model.errors import InputError
from inspector.core.readers.device.images import UNKNOWN, Images, Integers, Mask, Symbols, starts_run

_SHT_NV_INFO = 0x70000000
_REGISTERS, _FRAME, _TOTAL_STACK = 0x082F04, 0x081104, 0x081204
_TOOLKIT, _MAX_THREADS, _REQUIRED_THREADS = 0x043704, 0x0C0504, 0x0C1004
_BARRIERS, _ANNOTATIONS = 0x4C02, 0x5504  # the upper half varies
_CLUSTER, _REGISTER_CAP, _BRANCH_TARGETS = 0x0C3D04, 0x1B03, 0x3404
_SPILL_ANNOTATION = 1
_WANTED = (
    _REGISTERS, _FRAME, _TOTAL_STACK, _TOOLKIT, _MAX_THREADS, _REQUIRED_THREADS, _BARRIERS, _ANNOTATIONS, _CLUSTER,
    _REGISTER_CAP, _BRANCH_TARGETS,
)  # fmt: skip


class Attributes:
    """Each figure is an array, by symbol or by the function's text section. It has one more place, for UNKNOWN."""

    def __init__(self, images: Images, symbols: Symbols) -> None:
        sections, starts, ends, words = _joined(images)
        halves = words.astype(np.uint16)
        hits = reduce(ior, (halves == tag & 0xFFFF for tag in _WANTED)).nonzero()[0]
        section = starts.searchsorted(hits, "right") - 1
        inside = hits < ends[section]
        hits, section = hits[inside], section[inside]
        tags, room = words[hits], ends[section] - hits - 1
        image = images.numbering.image[sections]
        texts, image = images.numbering.joint(image, images.sections["info"][sections])[section], image[section]

        def having(*wanted: int) -> Integers:
            is_chosen: Mask = reduce(ior, (tags == tag for tag in wanted))
            return np.flatnonzero(is_chosen & (room >= wanted[0] >> 18))  # with all its payload

        def by_symbol(tag: int) -> Integers:
            chosen, figures = having(tag), np.full(len(symbols.all) + 1, UNKNOWN)
            figures[symbols.numbering.joint(image[chosen], words[hits[chosen] + 1])] = words[hits[chosen] + 2]
            return figures

        def by_text(chosen: Integers, values: Integers) -> Integers:
            figures = np.full(len(images.sections) + 1, UNKNOWN)
            figures[texts[chosen]] = values
            return figures

        self.registers, self.frames, self.total_stacks = map(by_symbol, (_REGISTERS, _FRAME, _TOTAL_STACK))
        self.total_stacks[self.total_stacks == 0xFFFFFFFF] = UNKNOWN
        chosen = having(_TOOLKIT)
        self.toolkits = by_text(chosen, words[hits[chosen] + 1])

        def volume(*wanted: int) -> Integers:
            chosen = having(*wanted)
            return by_text(chosen, words[hits[chosen] + 1] * words[hits[chosen] + 2] * words[hits[chosen] + 3])

        self.max_threads, self.required_threads = volume(_MAX_THREADS, _REQUIRED_THREADS), volume(_REQUIRED_THREADS)
        self.cluster_blocks = volume(_CLUSTER)
        attributes, values = tags & 0xFFFF, tags >> 16
        chosen = ((attributes == _BARRIERS) & (values != 0)).nonzero()[0]
        self.barriers = by_text(chosen, values[chosen])
        chosen = ((attributes == _REGISTER_CAP) & (values != 0) & (values < 256)).nonzero()[0]
        self.register_caps = by_text(chosen, values[chosen])
        chosen = ((attributes == _BRANCH_TARGETS) & (values != 0) & (values >> 2 <= room)).nonzero()[0]
        payloads = map(slice, (hits[chosen] + 1).tolist(), (hits[chosen] + 1 + (values[chosen] >> 2)).tolist())
        self._branch_records = dict(zip(texts[chosen].tolist(), map(words.__getitem__, payloads), strict=True))
        chosen = ((attributes == _ANNOTATIONS) & (values != 0)).nonzero()[0]
        self.is_annotated = by_text(chosen, chosen) >= 0
        counts = (values[chosen] >> 3).astype(np.int64)  # pairs of a kind and an offset
        if (counts * 2 > room[chosen]).any() or counts.sum() * 2 > len(words):
            raise InputError("damaged: a record of spills is longer than its .nv.info section")
        payloads = map(slice, (hits[chosen] + 1).tolist(), (hits[chosen] + 1 + counts * 2).tolist())
        pairs = np.concatenate([words[:0], *map(words.__getitem__, payloads)]).reshape(-1, 2)
        is_spill = pairs[:, 0] == _SPILL_ANNOTATION
        others = np.bincount(counts.cumsum().searchsorted((~is_spill).nonzero()[0], "right"), minlength=len(counts))
        # Each record's text section and number of marks, and the offsets of all marks in their sections.
        self.marked_texts, self.mark_counts, self.marks = texts[chosen], counts - others, pairs[:, 1][is_spill]

    def branch_targets(self, text: int) -> dict[int, list[int]]:
        """Where each indirect branch of a section can lead. An entry is its offset, a word, a count and the targets."""
        words: list[int] = self._branch_records[text].tolist() if text in self._branch_records else []
        targets, at = {}, 0
        while at + 3 <= len(words):
            targets[words[at]] = words[at + 3 : at + 3 + words[at + 2]]
            at += 3 + words[at + 2]
        return targets


def _joined(images: Images) -> tuple[Integers, Integers, Integers, Integers]:
    """The .nv.info sections, where each starts and ends among some words, and the words. An image's lie together."""
    sections = (images.types == _SHT_NV_INFO).nonzero()[0]
    offsets, sizes = images.places(sections)
    order = offsets.argsort(kind="stable")
    sections, offsets, sizes = sections[order], offsets[order], sizes[order]
    is_first = starts_run(images.numbering.image[sections])
    run = is_first.cumsum() - 1
    starts = offsets - offsets[is_first][run] >> 2
    ends = starts + (sizes >> 2)
    lengths = np.maximum.reduceat(ends, is_first.nonzero()[0])
    bases = (lengths.cumsum() - lengths)[run]
    return sections, starts + bases, ends + bases, np.frombuffer(images.joined(offsets[is_first], lengths * 4), "<u4")
