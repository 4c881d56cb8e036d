"""COFF objects (ordinary and /bigobj), and the stubs in import libraries."""

import struct
from itertools import compress

from inspector.core.model import records
from inspector.core.model.errors import InputError
from inspector.core.model.records import SymbolTable
from inspector.core.readers.host import embedded
from inspector.core.readers.reading import Reading
from inspector.core.readers.strings import strings_at

_BIGOBJ = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
_EXTERNAL, _STATIC, _WEAK_EXTERNAL = 2, 3, 105
_TYPE_FUNCTION = 0x20


def read(reading: Reading) -> None:
    span = reading.span
    machine, section_count, table, count = span.unpack("<HH4xII", 0, "the COFF header")
    header, layout = 20, "<8sIhHBB"
    if (machine, section_count) == (0, 0xFFFF):
        version, machine = span.unpack("<HH", 4, "the COFF header")
        if version == 0:
            _read_import(reading, machine)
            return
        if span.head(16, 12) != _BIGOBJ:
            raise InputError("an object built with /GL holds no machine code yet: open the linked file")
        section_count, table, count = span.unpack("<III", 44, "the COFF header")
        header, layout = 56, "<8sIiHBB"
    reading.recognised("COFF object")
    size = count * struct.calcsize(layout)
    strings = b""
    if table:
        length = span.unpack("<I", table + size, "the COFF string table")[0]
        strings = span.read(table + size, length, "the COFF string table")
    headers = struct.iter_unpack("<8s8xII16x", span.view(header, section_count * 40, "the sections"))
    stored = [(raw.rstrip(b"\0"), offset, length) for raw, length, offset in headers if offset]
    names = _resolved([int(raw[1:]) if raw[1:].isdigit() else raw for raw, _, _ in stored], strings)
    sections = [(name, offset, length) for name, (_, offset, length) in zip(names, stored, strict=True)]
    embedded.read_sections(reading, sections, awaits_device_link=True)
    if reading.wanted.symbols:
        names, flags = _symbols(span.view(table, size, "the COFF symbol table"), layout, strings)
        reading.findings.tables.append(SymbolTable("object", "pe", names, flags, reading.member, str(machine)))


def _resolved(names: list[bytes | int], strings: bytes) -> list[str]:
    """A long name is given by its offset in the string table."""
    long_names = iter(strings_at(strings, [name for name in names if isinstance(name, int)]))
    return [next(long_names) if isinstance(name, int) else name.decode(errors="replace") for name in names]


def _symbols(table: memoryview, layout: str, strings: bytes) -> tuple[list[str], bytes]:
    raw_names: list[bytes | int] = []
    flags, auxiliary = bytearray(), 0
    for raw, value, section, symbol_type, storage, following in struct.iter_unpack(layout, table):
        if auxiliary:
            auxiliary -= 1
            continue
        auxiliary = following
        if storage in (_EXTERNAL, _STATIC, _WEAK_EXTERNAL):
            raw_names.append(int.from_bytes(raw[4:], "little") if raw[:4] == b"\0\0\0\0" else raw.rstrip(b"\0"))
            # Without a section, a value is the size of a common block, and a weak external has a default.
            is_weak = storage == _WEAK_EXTERNAL
            is_defined = bool(section or value or is_weak)
            flags.append(
                records.flags_of(is_defined, is_weak, storage == _STATIC, is_code=symbol_type == _TYPE_FUNCTION)
            )
    names = _resolved(raw_names, strings)
    is_listed = [name and not name.startswith((".", "$", "@feat", "@comp", "@vol")) for name in names]
    return list(compress(names, is_listed)), bytes(compress(flags, is_listed))


def _read_import(reading: Reading, machine: int) -> None:
    reading.recognised("COFF import")
    if reading.wanted.symbols:
        size, import_type = reading.span.unpack("<I2xH", 12, "the import header")
        name = strings_at(reading.span.read(20, size, "the import's names"), [0])[0]
        names = [f"__imp_{name}"]
        if import_type & 3 == 0:  # Only code has a thunk.
            names.append(name)
        flags = bytes([records.DEFINED]) * len(names)
        reading.findings.tables.append(SymbolTable("object", "pe", names, flags, None, str(machine)))
