"""Gives each byte of a device image one category and, where it has one, an owning function."""

from typing import NamedTuple

import numpy as np

from inspector.core.readers.device.images import UNKNOWN, Images, Integers
from inspector.core.readers.elf_tables import (
    SHF_WRITE,
    SHT_DYNSYM,
    SHT_NOBITS,
    SHT_PROGBITS,
    SHT_REL,
    SHT_RELA,
    SHT_STRTAB,
    SHT_SYMTAB,
)
from inspector.core.table.columns import factorize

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
_WITHOUT_BYTES = 0, SHT_NOBITS, 0x70000007, 0x70000009, 0x7000000A, 0x70000015
_BY_TYPE = np.full(32, _ATTRIBUTES)  # notes, and the vendors' own types
_BY_TYPE[[SHT_SYMTAB, SHT_STRTAB, SHT_DYNSYM]] = _SYMBOLS
_BY_TYPE[[SHT_REL, SHT_RELA]] = _RELOCATIONS
_BY_TYPE[SHT_PROGBITS] = _DEBUG  # unless it is loaded


class Pieces(NamedTuple):
    images: Integers
    sizes: Integers
    categories: Integers
    owners: Integers  # the position of a function, or UNKNOWN


def _categories(images: Images) -> Integers:
    flags = images.sections["flags"].copy()
    categories: Integers = _BY_TYPE.take(images.types, mode="clip")
    is_loaded = (flags & _SHF_ALLOC != 0) & ((categories == _DEBUG) | (images.types >= len(_BY_TYPE)))
    categories[is_loaded] = np.where(flags[is_loaded] & SHF_WRITE, _VARIABLES, _DATA)
    categories[flags & _SHF_EXECINSTR != 0] = _CODE
    categories[flags & _SHF_MERCURY != 0] = _MERCURY
    return categories


def _sizes(images: Images) -> Integers:
    """Bytes in the file. The Mercury twin of a section may share its bytes, which then count once."""
    room = images.sizes[images.numbering.image].astype(np.uint64)
    offsets = np.minimum(images.sections["offset"], room)
    sizes: Integers = np.minimum(images.sections["size"], room - offsets).astype(np.int64)
    sizes[np.logical_or.reduce([images.types == kind for kind in _WITHOUT_BYTES])] = 0
    starts = images.starts[images.numbering.image] + offsets.astype(np.int64)
    order = starts.argsort(kind="stable")
    starts = starts[order]
    covered = np.maximum.accumulate(np.where(sizes[order], starts + sizes[order], 0))
    sizes[order] = np.maximum(covered - np.maximum(starts, np.concatenate([[0], covered[:-1]])), 0)
    return sizes


def cubin_pieces(images: Images, text_owners: Integers) -> Pieces:
    """A section belongs to the function whose text section it serves."""
    numbering, owners = images.numbering, text_owners.copy()
    twins = ((images.types == _SHT_MERCURY_TEXT) & (images.sections["size"] >= 4)).nonzero()[0]
    # A twin's first word is the index of its text section.
    texts = images.bytes[images.places(twins)[0][:, None] + np.arange(4)].view("<u4")[:, 0]
    owners[twins] = owners[numbering.joint(numbering.image[twins], texts)]
    linked = (images.sections["flags"] & _SHF_INFO_LINK != 0).nonzero()[0]
    owners[linked] = owners[numbering.joint(numbering.image[linked], images.sections["info"][linked])]
    return Pieces(numbering.image, _sizes(images), _categories(images), owners[:-1])


def carved_pieces(image: Images, code_sizes: list[int]) -> Pieces:
    """Of one image whose functions share a text section."""
    sizes, categories = _sizes(image), _categories(image)
    is_code = categories == _CODE
    rest = max(int(sizes[is_code].sum()) - sum(code_sizes), 0)
    sizes = np.concatenate([sizes[~is_code], [rest], code_sizes]).astype(np.int64)
    return Pieces(
        np.zeros_like(sizes),
        sizes,
        np.concatenate([categories[~is_code], np.full(len(code_sizes) + 1, _CODE)]),
        np.concatenate([np.full((~is_code).sum() + 1, UNKNOWN), np.arange(len(code_sizes))]),
    )


def account(images: Images, pieces: Pieces, functions: int) -> tuple[Integers, Integers]:
    """Record the images' extents, and return each function's bytes and its share of the stored bytes.

    Stored bytes are shared out in proportion.
    """
    shares = pieces.sizes * images.stored[pieces.images] // images.sizes[pieces.images]
    width = len(_CATEGORIES) * 2
    groups = pieces.images * width + pieces.categories * 2 + (pieces.owners >= 0)
    totals = np.empty((len(images.archs), width, 2), np.int64)
    for side, (values, wholes) in enumerate(((pieces.sizes, images.sizes), (shares, images.stored))):
        totals[..., side] = np.bincount(groups, values, len(wholes) * width).reshape(-1, width)
        totals[:, _OVERHEAD * 2, side] += wholes - totals[..., side].sum(axis=1)
    places = list(zip(images.archs, images.readings, strict=True))
    for arch, reading in places:
        reading.findings.images.append((arch, reading.member))
    distinct, numbers = factorize(places)
    by_place = np.zeros((len(distinct), width, 2), np.int64)
    np.add.at(by_place, numbers, totals)
    for (arch, reading), rows in zip(distinct, by_place.tolist(), strict=True):
        for group, (size, stored) in enumerate(rows):
            if size or stored:
                extent = _CATEGORIES[group >> 1], arch, reading.member, bool(group & 1)
                reading.findings.extents.add(extent, size, stored)
    own, shared = (np.bincount(pieces.owners + 1, values, functions + 1)[1:] for values in (pieces.sizes, shares))
    return own.astype(np.int64), shared.astype(np.int64)
