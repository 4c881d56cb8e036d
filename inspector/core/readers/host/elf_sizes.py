"""Where the bytes of a host ELF file go: by section, and by symbol."""

import numpy as np

from inspector.core.model import host_categories as categories
from inspector.core.model.records import HostSection, HostSymbols, Measured
from inspector.core.readers import elf_tables
from inspector.core.readers.elf_tables import Elf
from inspector.core.readers.reading import Reading
from inspector.core.readers.strings import strings_at

_SHF_ALLOC, _SHF_EXECINSTR, _SHF_LARGE = 2, 4, 0x10000000
_MOST_SYMBOLS = 40_000  # Naming the many small ones would take seconds, and tell little.


def _category(name: str, section_type: int, flags: int, is_linked: bool) -> str:
    if name.startswith((".nv_fatb", "__nv_relfatbin", ".hip_fat", ".llvm.offloading", "__CLANG_OFFLOAD")):
        return categories.DEVICE
    if name.removeprefix(".rela").startswith((".debug", ".zdebug", ".gdb_index")):
        return categories.DEBUG
    if is_linked and name in (".symtab", ".strtab"):
        return categories.STRIPPABLE
    if flags & _SHF_EXECINSTR:
        return categories.CODE
    if name.startswith((".eh_frame", ".gcc_except_table")):
        return categories.UNWINDING
    is_data = flags & _SHF_ALLOC and section_type in (elf_tables.SHT_PROGBITS, elf_tables.SHT_NOBITS)
    return categories.DATA if is_data else categories.LINKING


def read_sizes(reading: Reading) -> None:
    elf = Elf(reading.span)
    is_linked = elf.type != elf_tables.ET_REL
    sections, kinds = [], []
    fields = elf.sections[["type", "flags", "address", "offset", "size"]].tolist()
    for name, (section_type, flags, address, offset, size) in zip(elf.section_names(), fields, strict=True):
        kinds.append(_category(name, section_type, flags, is_linked))
        stored = 0 if section_type == elf_tables.SHT_NOBITS else max(min(size, elf.span.size - offset), 0)
        # Tables that a tool such as patchelf has moved to the end are not reached by 32-bit offsets.
        is_near = is_linked and flags & _SHF_ALLOC and not flags & _SHF_LARGE and kinds[-1] != categories.LINKING
        sections.append(
            HostSection(reading.member, elf.span.offset + offset, stored, kinds[-1], address + size if is_near else 0)
        )
    if reading.wanted.sizes:
        reading.findings.host_sections += [one for one in sections if one.size or one.end_address]
    if reading.wanted.trials is not None:
        from inspector.core.readers.device.trials import zipped_size

        for one in (one for one in sections if one.size and one.category in (categories.DEBUG, categories.STRIPPABLE)):
            zipped = zipped_size(elf.span.part(one.offset - elf.span.offset, one.size, "a section"))
            reading.findings.measured.append(Measured(reading.member, one.offset, zipped))
    if reading.wanted.host_symbols:
        _add_symbols(reading, elf, kinds)


def _add_symbols(reading: Reading, elf: Elf, kinds: list[str]) -> None:
    for index in (elf.of_type(elf_tables.SHT_SYMTAB) or elf.of_type(elf_tables.SHT_DYNSYM))[:1]:
        symbols = elf.symbols(index)
        is_stored = np.isin(kinds, (categories.CODE, categories.DATA)) & (elf.types != elf_tables.SHT_NOBITS)
        symbols = symbols[np.append(is_stored, False).take(symbols["section"], mode="clip") & (symbols["size"] > 0)]
        symbols = symbols[np.unique(symbols[["section", "value"]], return_index=True)[1]]  # Aliases count once.
        symbols = symbols[np.sort(symbols["size"].argsort()[-_MOST_SYMBOLS:])]
        names = strings_at(elf.linked_strings(index), symbols["name"])
        is_strippable = kinds[index] == categories.STRIPPABLE
        entries = [symbols.itemsize + len(name) + 1 if is_strippable else 0 for name in names]
        own = [kinds[section] for section in symbols["section"].tolist()]
        reading.findings.host_symbols.append(HostSymbols(reading.member, names, own, symbols["size"].tolist(), entries))
