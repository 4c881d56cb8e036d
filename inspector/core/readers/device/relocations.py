"""What the functions of some cubins refer to outside their own sections."""

from functools import cached_property

import numpy as np

from inspector.core.readers.device.cubin_layout import Layout
from inspector.core.readers.device.images import UNKNOWN, Images, Integers, Symbols
from inspector.core.readers.elf_tables import SHT_REL, SHT_RELA, STT_FUNC


class Relocations:
    """One element of each array for each relocation of a function's code."""

    def __init__(self, images: Images, symbols: Symbols, layout: Layout) -> None:
        self._symbols, self._layout = symbols, layout
        parts = [self._of_type(images, SHT_REL, 2), self._of_type(images, SHT_RELA, 3)]
        # The function of the layout that owns the section, the offset in that, the kind, the symbol and the addend.
        self.users, self.offsets, self.kinds, self.symbols, self.addends = np.concatenate(parts, axis=1)

    def _of_type(self, images: Images, section_type: int, width: int) -> Integers:
        sections = ((images.types == section_type) & (images.sections["size"] > 0)).nonzero()[0]
        image = images.numbering.image[sections]
        users = self._layout.by_text[images.numbering.joint(image, images.sections["info"][sections])]
        sections, image, users = (values[users >= 0] for values in (sections, image, users))
        if not len(sections) or not images.elves[0].wide:
            return np.zeros((5, 0), np.int64)
        offsets, sizes = images.places(sections)
        counts = sizes // (8 * width)
        entries = np.frombuffer(images.joined(offsets, counts * 8 * width), "<i8").reshape(-1, width)
        symbols = self._symbols.numbering.joint(image.repeat(counts), entries[:, 1] >> 32 & 0xFFFFFFFF)
        rows = np.array(
            [users.repeat(counts), entries[:, 0], entries[:, 1] & 0xFFFFFFFF, symbols, entries[:, 2:].sum(axis=1)]
        )
        return rows[:, symbols >= 0]

    @cached_property
    def callees(self) -> Integers:
        """The function of the layout that each one names, or UNKNOWN."""
        by_symbol = np.full(len(self._symbols.all), UNKNOWN)
        by_symbol[self._layout.symbols] = np.arange(len(self._layout.symbols))
        return np.asarray(by_symbol[self.symbols])

    @cached_property
    def names_function(self) -> Integers:
        return np.asarray(self._symbols.all["info"][self.symbols] & 0xF == STT_FUNC)

    @cached_property
    def calls(self) -> dict[int, list[tuple[int, int]]]:
        """By the owner of a section: the offset of each use of a device function in another, and that function."""
        callees = self.callees
        chosen = (
            (callees >= 0) & (self._layout.owners[callees] != self.users) & ~self._layout.is_kernel[callees]
        ).nonzero()[0]
        found: dict[int, list[tuple[int, int]]] = {}
        for user, offset, callee in zip(
            *(values[chosen].tolist() for values in (self.users, self.offsets, callees)), strict=True
        ):
            found.setdefault(user, []).append((offset, callee))
        return found
