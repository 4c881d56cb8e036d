"""The symbols of an object that GCC compiled with -flto, as its linker plugin (lto-plugin.c) reads them."""

import re

from inspector.core.model import records
from inspector.core.model.errors import InputError
from inspector.core.model.records import SymbolTable
from inspector.core.readers.elf_tables import Elf

_SLIM = "__gnu_lto_slim"  # It marks an object that has no machine code, and so no ordinary symbols.
# A name and a comdat group; then a kind, a visibility, a size and a slot.
_ENTRY = re.compile(rb"([^\0]*+)\0[^\0]*+\0([\0-\4])([\0-\3]).{12}", re.DOTALL)
# Defined, weakly defined, undefined, weakly undefined and common.
_KINDS = records.DEFINED, records.DEFINED | records.WEAK, 0, records.WEAK, records.DEFINED
_VISIBILITIES = 0, 0, records.HIDDEN, records.HIDDEN  # default, protected, internal and hidden


def with_symbols(table: SymbolTable, elf: Elf) -> SymbolTable:
    if _SLIM not in table.names:
        return table
    symbols: dict[str, int] = {}
    for index, section in enumerate(elf.section_names()):
        if not section.startswith(".gnu.lto_.symtab"):
            continue
        data, position = elf.strings(index), 0
        while position < len(data):
            entry = _ENTRY.match(data, position)
            if not entry:
                raise InputError("damaged: the table of its -flto symbols cannot be read")
            name = entry[1].decode(errors="replace")
            if not symbols.get(name, 0) & records.DEFINED:  # `ld -r` leaves one table for each of its inputs.
                symbols[name] = _KINDS[entry[2][0]] | _VISIBILITIES[entry[3][0]]
            position = entry.end()
    return table._replace(names=list(symbols), flags=bytes(symbols.values()))
