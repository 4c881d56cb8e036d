"""The source lines of a cubin built with -lineinfo."""

import io
import posixpath
from bisect import bisect_right
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import numpy as np
from elftools.dwarf.lineprogram import LineProgram
from elftools.dwarf.structs import DWARFStructs

from inspector.core.model.errors import InputError, decoding
from inspector.core.readers.elf_tables import SHT_REL, SHT_RELA, Elf, Records

_WHAT = "the line table"
_SET_ADDRESS_BYTES = 3  # the opcode that precedes the relocated address


class LineTable:
    """There is one sequence for each function, and a relocation ties it to the function's symbol."""

    def __init__(self, elf: Elf, symbols: Records) -> None:
        self._sequences: dict[int, list[tuple[int, int, int]]] = {}  # text section: start, end, base address
        self._headers: dict[int, Any] = {}  # by the offset of their unit's end
        index = elf.named(".debug_line")
        if index is None:
            return
        data = elf.strings(index)
        self._stream = io.BytesIO(data)
        self._structs = DWARFStructs(little_endian=True, dwarf_format=32, address_size=8)
        position = 0
        while position < len(data):
            self._stream.seek(position)
            with decoding(_WHAT):
                header = self._structs.Dwarf_lineprog_header.parse_stream(self._stream)
            position += header["unit_length"] + 4
            self._headers[position] = header
        starts = sorted(_relocations(elf, index))
        sections = elf.symbol_sections(symbols)
        for (offset, symbol, addend), following in zip_longest(starts, starts[1:]):
            if not (0 <= symbol < len(symbols) and _SET_ADDRESS_BYTES <= offset < len(data)):
                raise InputError(f"damaged: a relocation of {_WHAT} leads nowhere")
            end = min(following[0] - _SET_ADDRESS_BYTES if following else len(data), self._unit_end(offset))
            base = int(symbols["value"][symbol]) + addend
            self._sequences.setdefault(int(sections[symbol]), []).append((offset - _SET_ADDRESS_BYTES, end, base))

    def _unit_end(self, offset: int) -> int:
        ends = list(self._headers)
        return ends[bisect_right(ends, offset)]

    def rows(self, section: int) -> list[tuple[int, str, int]]:
        """The offset, file and line at which each stretch of a text section begins, in order."""
        rows: list[tuple[int, str, int]] = []
        for start, end, base in self._sequences.get(section, ()):
            header = self._headers[self._unit_end(start)]
            with decoding(_WHAT):
                entries = LineProgram(header, self._stream, self._structs, start, end).get_entries()
            for entry in entries:
                if entry.state and not entry.state.end_sequence:
                    rows.append((base + entry.state.address, _file(header, entry.state.file), entry.state.line))
        return sorted(rows, key=lambda row: row[0])

    def files(self) -> dict[str, tuple[int, int]]:
        """Each source file's time of change and size, as they were at the build."""
        return {
            _file(header, number): (entry.mtime, entry.length)
            for header in self._headers.values()
            for number, entry in enumerate(header["file_entry"] or (), 1)
        }


def _relocations(elf: Elf, target: int) -> Iterable[tuple[int, int, int]]:
    for section_type, width in ((SHT_REL, 2), (SHT_RELA, 3)):
        for index in ((elf.types == section_type) & (elf.sections["info"] == target)).nonzero()[0].tolist():
            count = elf.section(index).size // (8 * width) * width
            for offset, info, *addend in elf.numbers(index, 8, count).view(np.int64).reshape(-1, width).tolist():
                yield offset, info >> 32, sum(addend)


def _file(header: Any, number: int) -> str:
    files, folders = header["file_entry"] or (), [b"", *(header["include_directory"] or ())]
    if not 1 <= number <= len(files) or files[number - 1].dir_index >= len(folders):
        raise InputError(f"damaged: {_WHAT} names a file that it does not list")
    entry = files[number - 1]
    folder = folders[entry.dir_index]
    return str(posixpath.join(folder, entry.name).decode(errors="replace"))
