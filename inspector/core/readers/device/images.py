"""Several ELF images with their tables joined, so that one numpy call serves them all.

A library has thousands of small images, and a call costs as much as a thousand elements.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.core.model.errors import InputError
from inspector.core.readers.elf_tables import SHT_SYMTAB, Elf, Records
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span
from inspector.core.readers.strings import strings_at
from inspector.core.table import columns

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
UNKNOWN = columns.UNKNOWN  # a figure that is not stated, or an index that leads nowhere


class Image(NamedTuple):
    elf: Elf  # over a part of the buffer
    arch: str
    stored: int  # bytes in the file
    reading: Reading  # of the file or member that holds it
    offset: int = -1  # in the file, if it is one of several there


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """The numbers of several ranges, one after another."""
    ends = lengths.cumsum()
    return np.asarray(np.arange(ends[-1] if len(ends) else 0) + (starts - ends + lengths).repeat(lengths))


def starts_run(values: Integers) -> Mask:
    """Which values differ from the one before."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


class Numbering:
    """Numbers the entries of one table in each image from 0 through all of them."""

    def __init__(self, counts: Sequence[int] | Integers) -> None:
        self.counts = np.array(counts, np.int64)
        self.firsts = self.counts.cumsum() - self.counts
        self.image = np.arange(len(counts)).repeat(self.counts)  # of each entry

    def joint(self, images: Integers, own: NDArray[Any]) -> Integers:
        """The numbers of entries that images name by their own indexes."""
        return np.where(own < self.counts.take(images), self.firsts.take(images) + own, UNKNOWN)


class Images:
    """Offsets count from the start of the buffer, in which the images lie in order."""

    def __init__(self, buffer: Span, images: Sequence[Image]) -> None:
        self.data = buffer.whole()
        self.bytes = np.frombuffer(self.data, np.uint8)
        self.elves, self.archs = [image.elf for image in images], [image.arch for image in images]
        self.readings = [image.reading for image in images]
        self.offsets = np.array([image.offset for image in images], np.int64)
        places = [(elf.span.offset - buffer.offset, elf.span.size, stored) for elf, _, stored, *_ in images]
        self.starts, self.sizes, self.stored = np.array(places, np.int64).T
        if len({(elf.wide, elf.order) for elf in self.elves}) > 1:
            raise InputError("images of different word sizes must be read apart")
        self.layout = layout = self.elves[0].layout
        self.sections: Records = np.frombuffer(b"".join([elf.section_table for elf in self.elves]), layout.section)
        self.numbering = Numbering([len(elf.section_table) // layout.section.itemsize for elf in self.elves])
        self.types = self.sections["type"].copy()

    def section_numbers(self, images: Integers, own: NDArray[Any]) -> Integers:
        """Of sections that images name by their own indexes, and that must exist."""
        numbers = self.numbering.joint(images, own)
        if (numbers < 0).any():
            raise InputError(f"damaged: ELF section {own[numbers.argmin()]} does not exist")
        return numbers

    def places(self, sections: Integers) -> tuple[Integers, Integers]:
        """The offset and size of sections, each of which must lie inside its image."""
        images = self.numbering.image[sections]
        offsets, sizes = (self.sections[field][sections].astype(np.int64) for field in ("offset", "size"))
        is_outside = ((offsets | sizes) < 0) | (sizes > self.sizes[images] - offsets)
        for at in is_outside.nonzero()[0][:1].tolist():  # the image's own check says what is wrong
            self.elves[images[at]].section(int(sections[at] - self.numbering.firsts[images[at]]))
        return self.starts[images] + offsets, sizes

    def joined(self, offsets: Integers, sizes: Integers) -> bytes:
        return b"".join(map(self.data.__getitem__, map(slice, offsets.tolist(), (offsets + sizes).tolist())))

    def named_like(self, sections: Integers, prefix: bytes) -> Mask:
        """Which of the sections have names that begin so."""
        indexes = np.array([elf.names_index for elf in self.elves])
        offsets, sizes = self.places(self.section_numbers(np.arange(len(indexes)), indexes))
        images, names = self.numbering.image[sections], self.sections["name"][sections].astype(np.int64)
        return np.asarray(self.heads(offsets[images] + names, sizes[images] - names, len(prefix)) == prefix)

    def heads(self, offsets: Integers, room: Integers, size: int) -> NDArray[np.bytes_]:
        """So many bytes at each offset, or none where there is less room than that."""
        everywhere = np.ndarray(len(self.data) - size + 1, f"S{size}", self.data, strides=(1,))
        heads: NDArray[np.bytes_] = everywhere[np.where(room < size, 0, offsets)]
        heads[room < size] = b""
        return heads


class Symbols:
    """The first symbol table of each image."""

    def __init__(self, images: Images) -> None:
        self._images, everyone = images, np.arange(len(images.elves))
        tables = (images.types == SHT_SYMTAB).nonzero()[0]
        tables = tables[starts_run(images.numbering.image[tables])]
        if len(tables) < len(everyone):
            raise InputError("damaged: the image has no symbol table")
        offsets, sizes = images.places(tables)
        record = images.layout.symbol
        self.numbering = Numbering(sizes // record.itemsize)
        self.all: Records = np.frombuffer(images.joined(offsets, self.numbering.counts * record.itemsize), record)
        offsets, sizes = images.places(images.section_numbers(everyone, images.sections["link"][tables]))
        if images.bytes[offsets + sizes - 1].any():
            raise InputError("truncated or damaged: a string table does not end")
        self._string_starts, self._string_sizes = offsets, sizes

    def of_image(self, image: int) -> Records:
        return self.all[self.numbering.firsts[image] :][: self.numbering.counts[image]]

    def names(self, symbols: Integers) -> list[str]:
        images, offsets = self.numbering.image[symbols], self.all["name"][symbols]
        if (offsets >= self._string_sizes[images]).any():
            raise InputError("truncated or damaged: a name lies outside its string table")
        return strings_at(self._images.data, self._string_starts[images] + offsets, int(self._string_sizes.sum()))

    def heads(self, symbols: Integers, size: int) -> NDArray[np.bytes_]:
        """What the string table has where each name begins."""
        images, offsets = self.numbering.image[symbols], self.all["name"][symbols]
        return self._images.heads(self._string_starts[images] + offsets, self._string_sizes[images] - offsets, size)

    def sections(self, symbols: Integers) -> Integers:
        images, own = self.numbering.image[symbols], self.all["section"][symbols].astype(np.int64)
        for image in (self._images.numbering.counts >= Elf.MANY_SECTIONS).nonzero()[0].tolist():
            extended = self._images.elves[image].symbol_sections(self.of_image(image))
            own[images == image] = extended[symbols[images == image] - self.numbering.firsts[image]]
        return self._images.section_numbers(images, own)

    def by_image(self, symbols: Integers) -> list[slice]:
        """For each image, where its own are among some symbols, which are in order."""
        bounds = [*symbols.searchsorted(self.numbering.firsts).tolist(), len(symbols)]
        return [slice(*pair) for pair in pairwise(bounds)]
