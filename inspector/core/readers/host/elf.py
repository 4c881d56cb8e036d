"""ELF objects, shared libraries and executables."""

import numpy as np

from inspector.core.model import records
from inspector.core.model.errors import InputError
from inspector.core.model.records import SymbolTable, Version
from inspector.core.readers import debug_info, elf_tables
from inspector.core.readers.elf_tables import Elf, named_entities, symbol_flags
from inspector.core.readers.host import embedded, gcc_lto
from inspector.core.readers.reading import Reading
from inspector.core.readers.strings import packed_strings, strings_at
from inspector.core.table import name_blocks

_SHT_VERDEF, _SHT_VERNEED, _SHT_VERSYM = 0x6FFFFFFD, 0x6FFFFFFE, 0x6FFFFFFF
_DT_NEEDED, _DT_SONAME, _DT_RPATH, _DT_RUNPATH = 1, 14, 15, 29
# By machine: PowerPC, s390, Arm, AArch64, RISC-V, LoongArch and MIPS. On x86 it is 5.
_COPY_RELOCATIONS = {20: 19, 21: 19, 22: 9, 40: 20, 183: 1024, 243: 4, 258: 4, 8: 126}
_FORMATS = {"object": "ELF object", "library": "ELF shared library", "program": "ELF executable"}


def read(reading: Reading) -> None:
    try:
        elf = Elf(reading.span)
        sections = elf.stored_sections(embedded.SMALLEST_SECTION)
    except InputError as error:
        reading.recognised("damaged ELF")
        reading.problem(str(error))
        embedded.salvage(reading)
        return
    dynamic = {} if elf.type == elf_tables.ET_REL else _dynamic(elf)
    is_program = elf.type == elf_tables.ET_EXEC or (elf.named(".interp") is not None and _DT_SONAME not in dynamic)
    role = "object" if elf.type == elf_tables.ET_REL else "program" if is_program else "library"
    reading.recognised(_FORMATS[role])
    has_both_kinds = {"__nv_relfatbin", ".nv_fatbin"} <= {name for name, _, _ in sections}
    embedded.read_sections(reading, sections, has_both_kinds and _awaits_device_link(elf))
    if reading.wanted.sizes or reading.wanted.host_symbols or reading.wanted.trials is not None:
        reading.child(reading.span, reader="host.elf_sizes:read_sizes")
    if elf.named(".debug_info") is not None:
        debug_info.read(reading, elf, None)
    if reading.wanted.symbols:
        reading.child(reading.span, reader="host.elf:read_symbols", detail=(role, dynamic, reading.own_path))


def _awaits_device_link(elf: Elf) -> bool:
    for index in elf.of_type(elf_tables.SHT_DYNSYM) or elf.of_type(elf_tables.SHT_SYMTAB):
        symbols = elf.symbols(index)
        undefined = strings_at(elf.linked_strings(index), symbols["name"][symbols["section"] == 0])
        return any(name.startswith("__cudaRegisterLinkedBinary") for name in undefined)
    return False


def _dynamic(elf: Elf) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for index in elf.of_type(elf_tables.SHT_DYNAMIC)[:1]:
        width = 8 if elf.wide else 4
        entries = elf.numbers(index, width, elf.section(index).size // (2 * width) * 2).reshape(-1, 2)
        entries = entries[np.isin(entries[:, 0], (_DT_NEEDED, _DT_SONAME, _DT_RPATH, _DT_RUNPATH))]
        texts = strings_at(elf.linked_strings(index), entries[:, 1])
        for tag, text in zip(entries[:, 0].tolist(), texts, strict=True):
            found.setdefault(tag, []).extend(text.split(":") if tag in (_DT_RPATH, _DT_RUNPATH) else [text])
    return found


def read_symbols(reading: Reading) -> None:
    """A part of its own, so that one process reads a large table while others read the device code."""
    role, dynamic, path = reading.part.detail
    elf = Elf(reading.span)
    table = SymbolTable(
        role, "elf", [], b"", reading.member, f"{elf.machine}/{64 if elf.wide else 32}", path,
        soname=dynamic.get(_DT_SONAME, [None])[0], needed=tuple(dynamic.get(_DT_NEEDED, ())),
        rpath=tuple(dynamic.get(_DT_RPATH, ())), runpath=tuple(dynamic.get(_DT_RUNPATH, ())),
        is_stripped=not elf.of_type(elf_tables.SHT_SYMTAB),
    )  # fmt: skip
    blocks: list[tuple[int, bytes]] = []
    for index in elf.of_type(elf_tables.SHT_DYNSYM)[:1]:
        table = _with_dynamic_symbols(table, blocks, elf, index)
    if reading.wanted.private_symbols or role == "object":
        for index in elf.of_type(elf_tables.SHT_SYMTAB)[:1]:
            table = _with_static_symbols(table, blocks, elf, index)
    table = table._replace(names=name_blocks.Packed(blocks))
    if role == "object" and elf.named(".gnu.lto_.opts") is not None:
        table = gcc_lto.with_symbols(table, elf)
    reading.findings.tables.append(table)


def _with_dynamic_symbols(table: SymbolTable, blocks: list[tuple[int, bytes]], elf: Elf, index: int) -> SymbolTable:
    symbols, strings = elf.symbols(index), elf.linked_strings(index)
    chosen = named_entities(symbols)
    offsets = symbols["name"][chosen]
    blocks += packed_strings(strings, offsets)
    imports: dict[str, list[tuple[str | None, str]]] = {}
    versions: dict[str, list[Version]] = {}
    defined, needed = _version_definitions(elf, strings), _version_needs(elf, strings)
    for versym in elf.of_type(_SHT_VERSYM)[:1]:
        numbers = elf.numbers(versym, 2, len(symbols))[chosen]
        is_versioned = numbers & 0x7FFF > 1
        names = strings_at(strings, offsets[is_versioned])
        for name, stated in zip(names, numbers[is_versioned].tolist(), strict=True):
            hidden, number = divmod(stated, 0x8000)
            if number in needed:
                imports.setdefault(name, []).append(needed[number])
            elif number in defined:
                versions.setdefault(name, []).append(Version(defined[number], not hidden))
    return table._replace(
        flags=symbol_flags(symbols)[chosen].tobytes(),
        imports=imports,
        versions=versions,
        defined_versions=tuple(name for number, name in sorted(defined.items()) if number > 1),
        needed_versions=tuple((library, version or "") for version, library in needed.values()),
        copied=tuple(strings_at(strings, symbols["name"][_copied(elf, index, len(symbols))]))
        if table.role == "program"
        else (),
    )


def _copied(elf: Elf, symbol_table: int, count: int) -> list[int]:
    """The symbols that have copy relocations."""
    width, found = 8 if elf.wide else 4, []
    for section_type, fields in ((elf_tables.SHT_REL, 2), (elf_tables.SHT_RELA, 3)):
        for index in elf.of_type(section_type):
            if elf.sections["link"][index] == symbol_table:
                infos = elf.numbers(index, width, elf.section(index).size // width)[1::fields]
                symbols, kinds = np.divmod(infos, 1 << 32 if elf.wide else 1 << 8)
                found += symbols[(kinds == _COPY_RELOCATIONS.get(elf.machine, 5)) & (symbols < count)].tolist()
    return found


def _with_static_symbols(table: SymbolTable, blocks: list[tuple[int, bytes]], elf: Elf, index: int) -> SymbolTable:
    symbols, strings = elf.symbols(index), elf.linked_section(index).whole()
    if not strings:
        raise InputError("damaged: the symbols' string table is empty")
    flags = symbol_flags(symbols)
    first, second = (np.frombuffer(strings, np.uint8).take(symbols["name"] + at, mode="clip") for at in (0, 1))
    # `$x` and `.L1` are the assembler's marks.
    keep = named_entities(symbols) & (first != ord("$")) & ((first != ord(".")) | (second != ord("L")))
    if table.role != "object":  # what the dynamic table lacks is not exported
        keep &= flags & records.DEFINED != 0
        if table.role == "library":
            keep &= flags & (records.LOCAL | records.HIDDEN) != 0
        flags |= records.HIDDEN
    if table.role == "program":
        exported = set(name_blocks.Packed(blocks))
        names = name_blocks.Packed(packed_strings(strings, symbols["name"][keep]))
        keep[keep] = [name.partition("@")[0] not in exported for name in names]
    blocks += packed_strings(strings, symbols["name"][keep])
    return table._replace(flags=table.flags + flags[keep].tobytes())


def _version_definitions(elf: Elf, strings: bytes) -> dict[int, str]:
    found = {}
    for index in elf.of_type(_SHT_VERDEF)[:1]:
        span, offset, step = elf.section(index), 0, 1
        while step:
            number, first, step = span.unpack(f"{elf.order}4xH6xII", offset, "a version definition")
            found[number] = strings_at(strings, [*span.unpack(f"{elf.order}I", offset + first, "a version")])[0]
            offset += step
    return found


def _version_needs(elf: Elf, strings: bytes) -> dict[int, tuple[str | None, str]]:
    found: dict[int, tuple[str | None, str]] = {}
    for index in elf.of_type(_SHT_VERNEED)[:1]:
        span, offset, step = elf.section(index), 0, 1
        while step:
            library, inner_step, step = span.unpack(f"{elf.order}4xIII", offset, "a needed version")
            inner = offset
            while inner_step:
                inner += inner_step
                number, name, inner_step = span.unpack(f"{elf.order}6xHII", inner, "a needed version")
                if number & 0x7FFF in found:
                    raise InputError("damaged: two needed versions share a number")
                version, file = strings_at(strings, [name, library])
                found[number & 0x7FFF] = version, file
            offset += step
    return found
