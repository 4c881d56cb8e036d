"""Where the functions of some cubins lie: each in a text section of its own, or inside its kernel's."""

import re
from itertools import compress

import numpy as np

from inspector.core.readers.device.images import UNKNOWN, Images, Integers, Mask, Symbols
from inspector.core.readers.elf_tables import defined_functions
from inspector.core.table.columns import picked

STO_ENTRY = 0x10
HELPER = "__cuda_"  # begins the names of the assembler's own arithmetic routines
_NUMBERED = b"$__internal_"  # recent assemblers label them $__internal_7_$__cuda_...
_CALLEE = re.compile(r"\$.*?\$(?=\D)(.*)", re.DOTALL)  # $kernel$callee; either may end in a clone's $N


class Layout:
    """One element of each array for each function. After the owner of a section come the callees inside it."""

    def __init__(self, images: Images, symbols: Symbols, is_annotated: Mask) -> None:
        defined = defined_functions(symbols.all).nonzero()[0]
        texts = symbols.sections(defined)
        # A text section names its own function in sh_info; older code keeps the registers in its top byte.
        named = symbols.numbering.joint(symbols.numbering.image[defined], images.sections["info"][texts] & 0xFFFFFF)
        is_owner = named == defined
        is_owned = np.zeros(len(images.sections), bool)
        is_owned[texts[is_owner]] = True
        inner = (~is_owner & is_owned[texts]).nonzero()[0]
        # Helpers can outnumber the functions. Most are known by their first bytes, and spared the making of a name.
        heads = symbols.heads(defined[inner], len(_NUMBERED) + 1)
        is_helper = (heads >= _NUMBERED + b"0") & (heads <= _NUMBERED + b"9")
        inner = inner[is_annotated[texts[inner]] | ~is_helper]
        callees = _callee_names(symbols.names(defined[inner]), is_annotated[texts[inner]].tolist())
        listed = np.concatenate([is_owner.nonzero()[0], inner[np.array(list(map(bool, callees)), bool)]])
        names = symbols.names(defined[is_owner]) + list(compress(callees, callees))
        offsets = symbols.all["value"][defined[listed]] * ~is_owner[listed]
        order = np.lexsort((offsets, named[listed]))
        listed, offsets = listed[order], offsets[order]

        self.names: list[str] = picked(names, order)
        self.symbols, self.texts, self.is_owner = defined[listed], texts[listed], is_owner[listed]
        self.images = symbols.numbering.image[self.symbols]
        self.owners = self.is_owner.nonzero()[0][self.is_owner.cumsum() - 1]
        self.is_kernel = self.is_owner & (symbols.all["other"][self.symbols] & STO_ENTRY != 0)
        self.text_starts, self.text_sizes = images.places(self.texts)
        self.sizes = np.where(self.is_owner, self.text_sizes, symbols.all["size"][self.symbols].astype(np.int64))
        # A callee's stated size can reach over the callees after it.
        self.starts = self.text_starts + np.minimum(offsets, self.text_sizes.astype(np.uint64)).astype(np.int64)
        self.ends = self.text_starts + self.text_sizes
        self.ends[:-1] = np.where(self.is_owner[1:], self.ends[:-1], self.starts[1:])
        # The owner of each section. The last place is for UNKNOWN.
        self.by_text = np.full(len(images.sections) + 1, UNKNOWN)
        self.by_text[self.texts[self.is_owner]] = self.is_owner.nonzero()[0]

    def section_totals(self, values: Integers | Mask) -> Integers:
        """For each function, the sum over all those in its section."""
        return np.asarray(np.bincount(self.owners, values, len(values))[self.owners], np.int64)


def _callee_names(labels: list[str], may_spill: list[bool]) -> list[str]:
    """Empty for those to leave out. Helpers matter only where there are spills to share out."""
    helper = "$" + HELPER
    return [
        match[1] if (is_wanted or helper not in label) and (match := _CALLEE.match(label)) else ""
        for label, is_wanted in zip(labels, may_spill, strict=True)
    ]
