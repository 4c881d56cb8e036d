"""Gives each byte of a device image one category and, where it has one, an owning function."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.core.readers.elf_tables import (
    SHF_WRITE,
    SHT_DYNSYM,
    SHT_NOBITS,
    SHT_REL,
    SHT_RELA,
    SHT_STRTAB,
    SHT_SYMTAB,
    Elf,
)
from inspector.core.readers.reading import Reading
from inspector.core.records import Extent

MACHINE_CODE = "machine code"
ELF_OVERHEAD = "ELF headers and padding"
_CATEGORIES = (
    "constants", "initialised variables", MACHINE_CODE, "kernel attributes", "symbol and string tables", "relocations",
    "debug information", "Mercury code", ELF_OVERHEAD,
)  # fmt: skip
_DATA, _VARIABLES, _CODE, _ATTRIBUTES, _SYMBOLS, _RELOCATIONS, _DEBUG, _MERCURY, _OVERHEAD = range(len(_CATEGORIES))
_SHF_ALLOC, _SHF_EXECINSTR, _SHF_INFO_LINK, _SHF_MERCURY = 2, 4, 0x40, 0x10000000
_SHT_MERCURY_TEXT = 0x70000016
# Relocatable cubins give their global, local and shared variables types of their own, with no bytes in the file.
_WITHOUT_BYTES = np.array([0, SHT_NOBITS, 0x70000007, 0x70000009, 0x7000000A, 0x70000015], np.uint32)
_BY_TYPE = np.full(32, _ATTRIBUTES)  # notes, and the vendors' own types
_BY_TYPE[[SHT_SYMTAB, SHT_STRTAB, SHT_DYNSYM]] = _SYMBOLS
_BY_TYPE[[SHT_REL, SHT_RELA]] = _RELOCATIONS
_BY_TYPE[1] = _DEBUG  # SHT_PROGBITS, unless it is loaded


def section_categories(elf: Elf) -> NDArray[np.intp]:
    flags = elf.sections["flags"]
    categories: NDArray[np.intp] = _BY_TYPE.take(elf.types, mode="clip")
    is_loaded = (flags & _SHF_ALLOC != 0) & ((categories == _DEBUG) | (elf.types >= len(_BY_TYPE)))
    categories[is_loaded] = np.where(flags[is_loaded] & SHF_WRITE, _VARIABLES, _DATA)
    categories[flags & _SHF_EXECINSTR != 0] = _CODE
    categories[flags & _SHF_MERCURY != 0] = _MERCURY
    return categories


def section_sizes(elf: Elf) -> NDArray[np.int64]:
    """Bytes in the file. The Mercury twin of a section may share its bytes, which then count once."""
    sizes: NDArray[np.int64] = np.minimum(elf.sections["size"], elf.span.size).astype(np.int64)
    sizes[(elf.types[:, None] == _WITHOUT_BYTES).any(axis=1)] = 0
    starts = np.minimum(elf.sections["offset"], elf.span.size).astype(np.int64)
    order = starts.argsort(kind="stable")
    starts = starts[order]
    covered = np.maximum.accumulate(np.where(sizes[order], np.minimum(starts + sizes[order], elf.span.size), 0))
    sizes[order] = np.maximum(covered - np.maximum(starts, np.concatenate([[0], covered[:-1]])), 0)
    return sizes


def cubin_owners(elf: Elf, text_sections: list[int]) -> NDArray[np.intp]:
    """For each section, the position in `text_sections` of the function that it serves, or -1."""
    count = len(elf.sections)
    owners = np.full(count + 1, -1)
    owners[text_sections] = np.arange(len(text_sections))
    twins = ((elf.types == _SHT_MERCURY_TEXT) & (elf.sections["size"] >= 4)).nonzero()[0]
    if len(twins):  # a twin's first word is the index of its text section
        data = np.frombuffer(elf.span.whole(), np.uint8)
        starts = elf.sections["offset"][twins].astype(np.intp)
        owners[twins] = owners[np.minimum(data[starts[:, None] + np.arange(4)].view("<u4")[:, 0], count)]
    linked = (elf.sections["flags"] & _SHF_INFO_LINK != 0).nonzero()[0]
    owners[linked] = owners[np.minimum(elf.sections["info"][linked], count)]
    return owners[:count]


def account(
    reading: Reading, arch: str, size: int, stored: int, pieces: tuple[NDArray[Any], ...], functions: int
) -> tuple[list[int], list[int]]:
    """Record an image's extents, and return each function's bytes and its share of the stored bytes.

    `pieces` holds the size, category and owner of each piece. Stored bytes are shared out in proportion.
    """
    sizes, categories, owners = pieces
    shares = sizes * stored // max(size, 1)
    groups = categories * 2 + (owners >= 0)
    totals = [np.bincount(groups, values, len(_CATEGORIES) * 2).astype(np.int64) for values in (sizes, shares)]
    totals[0][_OVERHEAD * 2] += size - totals[0].sum()
    totals[1][_OVERHEAD * 2] += stored - totals[1].sum()
    reading.findings.images.append((arch, reading.member))
    reading.findings.extents += [
        Extent(_CATEGORIES[group >> 1], arch, reading.member, total, share, bool(group & 1))
        for group, (total, share) in enumerate(zip(totals[0].tolist(), totals[1].tolist(), strict=True))
        if total or share
    ]
    by_owner = [np.bincount(owners + 1, values, functions + 1)[1:].astype(np.int64) for values in (sizes, shares)]
    return by_owner[0].tolist(), by_owner[1].tolist()


def carve_functions(elf: Elf, code_sizes: list[int]) -> tuple[NDArray[Any], ...]:
    """The pieces of an image whose functions share one text section."""
    sizes, categories = section_sizes(elf), section_categories(elf)
    is_code = categories == _CODE
    rest = max(int(sizes[is_code].sum()) - sum(code_sizes), 0)
    return (
        np.concatenate([sizes[~is_code], [rest], code_sizes]).astype(np.int64),
        np.concatenate([categories[~is_code], np.full(len(code_sizes) + 1, _CODE)]),
        np.concatenate([np.full((~is_code).sum() + 1, -1), np.arange(len(code_sizes))]),
    )
