"""Mach-O objects, libraries and executables, alone or in a universal file."""

import struct

import numpy as np

from inspector.core.model import records
from inspector.core.model.errors import InputError
from inspector.core.model.records import SymbolTable
from inspector.core.readers.host import embedded
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span
from inspector.core.readers.strings import strings_at

_CPUS = {7: "i386", 0x01000007: "x86_64", 12: "arm", 0x0100000C: "arm64"}
_SEGMENT, _SYMTAB, _ID_DYLIB, _SEGMENT_64, _RPATH = 0x1, 0x2, 0xD, 0x19, 0x8000001C
_WEAK_DYLIB, _REEXPORTED_DYLIB = 0x80000018, 0x8000001F
_LOADS_DYLIB = (0xC, 0x20, _WEAK_DYLIB, _REEXPORTED_DYLIB, 0x80000023)  # The others are plain, lazy and upward.
_MH_TWOLEVEL = 0x80  # Each import names its library.
_N_WEAK_REF, _N_WEAK_DEF = 0x40, 0x80  # On an undefined symbol, the second means that its definition is weak.
_MH_OBJECT, _MH_EXECUTE = 1, 2
_FORMATS = {"object": "Mach-O object", "library": "Mach-O library", "program": "Mach-O executable"}


def read_universal(reading: Reading) -> None:
    reading.recognised("Mach-O universal")
    magic, count = reading.span.unpack(">II", 0, "the universal header")
    layout = ">I4xQQ8x" if magic & 1 else ">I4xII4x"
    total = 0
    for number in range(count):
        cpu, offset, size = reading.span.unpack(layout, 8 + number * struct.calcsize(layout), "the universal header")
        name = _CPUS.get(cpu, str(cpu))
        image = reading.span.part(offset, size, f"the {name} slice")
        if (total := total + size) > reading.span.size or not offset:
            raise InputError("damaged: the slices of the universal file overlap")
        reading.findings.members.append(name)
        reading.child(image, name, detail=reading.own_path)


def read(reading: Reading) -> None:
    span = reading.span
    magic, cpu, file_type, count, flags = span.unpack("<II4xII4xI", 0, "the Mach-O header")
    wide = magic == 0xFEEDFACF
    role = {_MH_OBJECT: "object", _MH_EXECUTE: "program"}.get(file_type, "library")
    reading.recognised(_FORMATS[role])
    path = reading.own_path or reading.part.detail
    table = SymbolTable(role, "macho", [], b"", reading.member, _CPUS.get(cpu, str(cpu)), path)
    sections: list[tuple[str, int, int]] = []
    symtab = None
    offset = 32 if wide else 28
    for _ in range(count):
        kind, size = span.unpack("<II", offset, "a load command")
        if size < 8:
            raise InputError(f"damaged: the load command at byte {offset:,} has no size")
        command = span.part(offset, size, "a load command")
        offset += size
        if kind in (_SEGMENT, _SEGMENT_64):
            sections += _sections(command, wide)
        elif kind == _SYMTAB:
            symtab = command.unpack("<IIII", 8, "the symbol table command")
        elif kind in _LOADS_DYLIB:
            table = table._replace(needed=(*table.needed, _text(command)))
            if kind == _WEAK_DYLIB:
                table = table._replace(optional=(*table.optional, _text(command)))
            elif kind == _REEXPORTED_DYLIB:
                table = table._replace(reexported=(*table.reexported, _text(command)))
        elif kind == _RPATH:
            table = table._replace(runpath=(*table.runpath, _text(command)))
        elif kind == _ID_DYLIB:
            table = table._replace(soname=_text(command))
    embedded.read_sections(reading, sections, awaits_device_link=role == "object")
    if symtab:
        span.check(symtab[2], symtab[3], "the string table")
        if reading.wanted.symbols:
            table = _with_symbols(table, span, wide, *symtab)
            reading.findings.tables.append(table if flags & _MH_TWOLEVEL else table._replace(imports=None))


def _text(command: Span) -> str:
    return strings_at(command.whole().tobytes(), [*command.unpack("<I", 8, "a load command")])[0]


def _sections(command: Span, wide: bool) -> list[tuple[str, int, int]]:
    start, layout = (72, "<16s24xQI28x") if wide else (56, "<16s20xII24x")
    count = command.unpack("<I", start - 8, "a segment")[0]
    rows = struct.iter_unpack(layout, command.view(start, count * struct.calcsize(layout), "a segment's sections"))
    return [(name.rstrip(b"\0").decode(errors="replace"), offset, size) for name, size, offset in rows if offset]


def _with_symbols(
    table: SymbolTable, span: Span, wide: bool, offset: int, count: int, strings: int, strings_size: int
) -> SymbolTable:
    layout = np.dtype(
        [("name", "<u4"), ("type", "u1"), ("section", "u1"), ("desc", "<u2"), ("value", "<u8" if wide else "<u4")]
    )
    symbols = np.frombuffer(span.view(offset, count * layout.itemsize, "the symbol table"), layout)
    symbols = symbols[(symbols["type"] & 0xE0 == 0) & (symbols["name"] != 0)]  # not debugging entries
    names = strings_at(span.read(strings, strings_size, "the string table"), symbols["name"])
    kinds = symbols["type"]
    defined = (kinds & 0x0E != 0) | (symbols["value"] != 0)
    flags = (
        defined * records.DEFINED
        | (symbols["desc"] & np.where(defined, _N_WEAK_DEF, _N_WEAK_REF) != 0) * records.WEAK
        | (kinds & 0x01 == 0) * records.LOCAL
        | (kinds & 0x10 != 0) * records.HIDDEN
    )
    imports: dict[str, list[tuple[str | None, str]]] = {}
    for position in (~defined).nonzero()[0].tolist():
        ordinal = int(symbols["desc"][position]) >> 8
        if 1 <= ordinal <= len(table.needed):
            imports[names[position]] = [(None, table.needed[ordinal - 1])]
    listed = [position for position, name in enumerate(names) if name and not name.startswith(("ltmp", "l_", "L"))]
    return table._replace(
        names=[names[position] for position in listed], flags=flags[listed].astype(np.uint8).tobytes(), imports=imports
    )
