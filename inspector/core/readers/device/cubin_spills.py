"""Gives cubins' functions their frames and spills, or the reason why those cannot be known."""

import numpy as np

from inspector.core.model.errors import InputError
from inspector.core.model.figures import UNDETERMINED_STACK
from inspector.core.readers.device import spills
from inspector.core.readers.device.cubin_layout import Layout
from inspector.core.readers.device.images import UNKNOWN, Images, Integers, Mask
from inspector.core.readers.device.nvinfo import Attributes

NOTES = (
    None,
    "ptxas before 12.6 does not record spills in the binary; rebuild, or open the `ptxas -v` log beside it",
    "it has more spills than the binary can record; open the `ptxas -v` log beside it",
    "the instructions marked as spills are of a kind that this release does not know",
    UNDETERMINED_STACK,
)
_NO_MARKS, _LOST_MARKS, _STRANGE_MARKS, _RECURSIVE = 1, 2, 3, 4


class CubinSpills:
    """One element of each array for each function of the layout. `sms` and `is_linked` are given likewise."""

    def __init__(self, images: Images, layout: Layout, attributes: Attributes, sms: Integers, is_linked: Mask) -> None:
        self._layout = layout
        self.frames = attributes.frames[layout.symbols]
        self.total_stacks = np.where(layout.is_owner, attributes.total_stacks[layout.symbols], UNKNOWN)
        self.stores, self.loads, self.saves, self.notes = np.zeros((4, len(sms)), np.int64)
        self.instructions: list[spills.Spills] = []
        self.codes = codes = [
            (spills.Code(images.data, int(sms[members][0])), members)
            for members in (sms < spills.VOLTA, sms >= spills.VOLTA)
            if members.any()
        ]
        # Recent assemblers record the kernel's frame for each callee. ptxas prints 0 for one that works in it.
        is_doubtful = ~layout.is_owner & (self.frames > 0) & (self.frames == self.frames[layout.owners])
        for code, members in codes if is_doubtful.any() else ():
            chosen = is_doubtful & members
            self.frames[chosen] = np.where(code.have_own_frames(layout.starts[chosen]) | (sms[chosen] < 50), UNKNOWN, 0)

        is_old = ~attributes.is_annotated[layout.texts] & (attributes.toolkits[layout.texts] < spills.FIRST_TOOLKIT)
        is_recursive = layout.is_kernel & is_linked & (self.total_stacks < 0)
        if is_old.any():  # spills live on the stack: code that has none cannot spill
            has_stack = (self.frames > 0) | (self.total_stacks > 0) | (layout.is_owner & (self.frames < 0))
            self.notes[is_old & (layout.section_totals(has_stack | is_recursive) > 0)] = _NO_MARKS

        for code, members in codes:
            self._measure(code, members & ~is_old, attributes)
        totals = self.stores + self.loads
        self.of_callees = np.where(layout.is_owner, layout.section_totals(totals) - totals, UNKNOWN)
        for figures in (self.stores, self.loads, self.saves, self.of_callees):
            figures[self.notes > 0] = UNKNOWN
        self.notes[is_recursive & (self.notes == 0)] = _RECURSIVE

    def own_instructions(self, at: int) -> spills.Spills:
        """Those of one function."""
        parts = []
        for found in self.instructions:
            own = slice(*found.offsets.searchsorted([self._layout.starts[at], self._layout.ends[at]]))
            parts.append([values[own] for values in found])
        if not parts:
            return spills.Spills._make([np.zeros(0, np.int64)] * len(spills.Spills._fields))
        return spills.Spills._make(map(np.concatenate, zip(*parts, strict=True)))

    def code_of(self, at: int) -> spills.Code:
        return next(code for code, members in self.codes if members[at])

    def _measure(self, code: spills.Code, members: Mask, attributes: Attributes) -> None:
        layout, counts = self._layout, attributes.mark_counts
        holders = layout.by_text[attributes.marked_texts]
        if (holders < 0).any():
            raise InputError("damaged: spills are marked in a section that holds no function")
        marks = np.bincount(holders, counts, len(members))
        for at in (members & layout.is_owner & (layout.text_sizes >= code.crowded_size)).nonzero()[0].tolist():
            start = int(layout.text_starts[at])
            if code.may_have_lost_marks(start, start + int(layout.text_sizes[at]), int(marks[at])):
                self.notes[layout.owners == at] = _LOST_MARKS
        members = members & (self.notes == 0)
        has_frame = members & ~layout.is_kernel & (self.frames != 0)
        if not (marks[members].any() or has_frame.any()):
            return
        if (attributes.marks >= layout.text_sizes[holders].repeat(counts)).any():
            raise InputError("damaged: a spill is marked outside its function's code")
        marked = (layout.text_starts[holders].repeat(counts) + attributes.marks)[members[holders].repeat(counts)]
        found = code.spills(marked, layout.starts[has_frame], layout.ends[has_frame])
        stores, loads, strange, self.saves[members] = found.totals(layout.starts[members], layout.ends[members])
        self.stores[members], self.loads[members], self.notes[members] = stores, loads, (strange > 0) * _STRANGE_MARKS
        self.instructions.append(found)
