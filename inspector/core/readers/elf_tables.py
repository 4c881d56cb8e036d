"""ELF section and symbol tables as numpy records, for host binaries, cubins and AMD code objects."""

import struct
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inspector.core.model import records
from inspector.core.model.errors import InputError
from inspector.core.readers.span import Span
from inspector.core.readers.strings import strings_at

Records = NDArray[Any]

ET_REL, ET_EXEC = 1, 2
SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_DYNAMIC, SHT_NOTE, SHT_NOBITS, SHT_REL, SHT_DYNSYM = 2, 3, 4, 6, 7, 8, 9, 11
SHT_PROGBITS, SHF_WRITE = 1, 1
STT_FUNC, STT_SECTION, STT_FILE = 2, 3, 4
_NOT_CONTENT = frozenset((SHT_NOBITS, SHT_SYMTAB, SHT_STRTAB, SHT_REL, SHT_RELA))
_SHN_XINDEX, _SHT_SYMTAB_SHNDX = 0xFFFF, 18


class Layout(NamedTuple):
    header: str
    place: struct.Struct  # of a section: its name, type, offset and size
    section: np.dtype[Any]
    symbol: np.dtype[Any]


@cache
def _layout(wide: bool, order: str) -> Layout:
    word, half, address = f"{order}u4", f"{order}u2", f"{order}u{8 if wide else 4}"
    section = [
        ("name", word), ("type", word), ("flags", address), ("address", address), ("offset", address),
        ("size", address), ("link", word), ("info", word), ("align", address), ("entry_size", address),
    ]  # fmt: skip
    place, kind = [("value", address), ("size", address)], [("info", "u1"), ("other", "u1"), ("section", half)]
    symbol = [("name", word), *(kind + place if wide else place + kind)]
    header, section_place = ("HH20xQI8xHH", "II16xQQ24x") if wide else ("HH12xII8xHH", "II8xII16x")
    return Layout(order + header, struct.Struct(order + section_place), np.dtype(section), np.dtype(symbol))


class Elf:
    MANY_SECTIONS = 0xFF00  # from here on, a symbol's section is kept in a table of its own

    def __init__(self, span: Span) -> None:
        self.span = span
        magic, word_size, byte_order, self.abi_version = span.unpack("4sBB2xB", 0, "the ELF header")
        if magic != b"\x7fELF" or word_size not in (1, 2) or byte_order not in (1, 2):
            raise InputError("damaged: not a valid ELF header")
        self.wide, self.order = word_size == 2, "<>"[byte_order - 1]
        self.layout = header, _, section, _ = _layout(self.wide, self.order)
        self.type, self.machine, table, self.flags, count, self.names_index = span.unpack(header, 16, "the ELF header")
        if not table:
            raise InputError("the ELF section table has been stripped")
        if count == 0 or self.names_index == _SHN_XINDEX:  # too large for the header: section 0 holds them
            first = np.frombuffer(span.view(table, section.itemsize, "the ELF section table"), section)[0]
            count = count or int(first["size"])
            self.names_index = int(first["link"]) if self.names_index == _SHN_XINDEX else self.names_index
        self.section_table = span.view(table, count * section.itemsize, "the ELF section table")

    @cached_property
    def sections(self) -> Records:
        return np.frombuffer(self.section_table, self.layout.section)

    @property
    def types(self) -> Records:
        return self.sections["type"]

    def of_type(self, section_type: int) -> list[int]:
        indexes: list[int] = (self.types == section_type).nonzero()[0].tolist()
        return indexes

    def section(self, index: int) -> Span:
        place = self.layout.place
        if not 0 <= index * place.size < len(self.section_table):
            raise InputError(f"damaged: ELF section {index} does not exist")
        _, _, offset, size = place.unpack_from(self.section_table, index * place.size)
        return self.span.part(offset, size, f"ELF section {index}")

    def strings(self, index: int) -> bytes:
        return self.section(index).whole().tobytes()

    def linked_section(self, index: int) -> Span:
        return self.section(int(self.sections["link"][index]))

    def linked_strings(self, index: int) -> bytes:
        return self.linked_section(index).whole().tobytes()

    @cached_property
    def _section_strings(self) -> bytes:
        return self.strings(self.names_index)

    def section_names(self) -> list[str]:
        return strings_at(self._section_strings, self.sections["name"])

    def stored_sections(self, smallest: int) -> list[tuple[str, int, int]]:
        """The name, offset and size of each section with at least so many bytes of content in the file."""
        chosen = [
            (name, offset, size)
            for name, section_type, offset, size in self.layout.place.iter_unpack(self.section_table)
            if size >= smallest and section_type not in _NOT_CONTENT
        ]
        names = strings_at(self._section_strings, [name for name, _, _ in chosen])
        return [(name, offset, size) for name, (_, offset, size) in zip(names, chosen, strict=True)]

    def named(self, name: str) -> int | None:
        needle, position = name.encode() + b"\0", -1
        while (position := self._section_strings.find(needle, position + 1)) >= 0:
            for index in (self.sections["name"] == position).nonzero()[0].tolist():
                return int(index)
        return None

    def symbols(self, index: int) -> Records:
        data = self.section(index).whole()
        return np.frombuffer(data, self.layout.symbol, len(data) // self.layout.symbol.itemsize)

    def numbers(self, index: int, width: int, count: int) -> Records:
        """The first so many unsigned numbers of a section."""
        return np.frombuffer(
            self.section(index).view(0, width * count, f"ELF section {index}"), f"{self.order}u{width}"
        )

    def symbol_sections(self, symbols: Records) -> Records:
        sections = symbols["section"].astype(np.intp)
        if len(self.sections) >= self.MANY_SECTIONS:
            for index in self.of_type(_SHT_SYMTAB_SHNDX)[:1]:
                extended = self.numbers(index, 4, len(symbols))
                sections = np.where(sections == _SHN_XINDEX, extended, sections)
        return sections

    def notes(self) -> Iterator[tuple[bytes, int, bytes]]:
        """The owner, type and content of each note."""
        for index in self.of_type(SHT_NOTE):
            span, offset = self.section(index), 0
            while offset + 12 <= span.size:
                name_size, size, note_type = span.unpack(f"{self.order}III", offset, "an ELF note")
                content = offset + 12 + (name_size + 3 & ~3)
                owner = span.read(offset + 12, name_size, "an ELF note").rstrip(b"\0")
                yield owner, note_type, span.read(content, size, "an ELF note")
                offset = content + (size + 3 & ~3)


def named_entities(symbols: Records) -> NDArray[np.bool_]:
    """Which symbols are functions or data, as against files, sections and placeholders."""
    kind = symbols["info"] & 0xF
    return np.asarray((symbols["name"] != 0) & (kind != STT_SECTION) & (kind != STT_FILE))


def defined_functions(symbols: Records) -> NDArray[np.bool_]:
    return np.asarray((symbols["info"] & 0xF == STT_FUNC) & (symbols["section"] != 0))


def symbol_flags(symbols: Records) -> NDArray[np.uint8]:
    binding, kind, visibility = symbols["info"] >> 4, symbols["info"] & 0xF, symbols["other"] & 3
    flags = (
        (symbols["section"] != 0) * records.DEFINED
        | (binding == 2) * records.WEAK
        | (binding == 0) * records.LOCAL
        | ((visibility == 1) | (visibility == 2)) * records.HIDDEN
        | ((kind == STT_FUNC) | (kind == 10)) * records.CODE  # 10: an indirect function
    )
    return np.asarray(flags, np.uint8)
