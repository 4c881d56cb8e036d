"""NVIDIA machine code: each function's resources, spills and size."""

import re
import sys
from itertools import repeat
from typing import Any

import numpy as np

from inspector.core import records
from inspector.core.arch import own_shared_bytes, target
from inspector.core.errors import InputError
from inspector.core.names.demangle import is_assembler_label
from inspector.core.readers.device import image_sizes
from inspector.core.readers.device.cubin_spills import Callee, CubinSpills
from inspector.core.readers.device.nvinfo import Attributes
from inspector.core.readers.elf_tables import (
    ET_REL,
    SHF_WRITE,
    SHT_SYMTAB,
    STT_FUNC,
    Elf,
    named_entities,
    symbol_flags,
)
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span, strings_at
from inspector.core.records import Function, SymbolTable

_STO_ENTRY, _STO_SHARED, _STO_SPACE = 0x10, 0x40, 0xE0
_SHARED = ".nv.shared."
_CALLEE = re.compile(r"\$.*?\$(?=\D)(.*)", re.DOTALL)  # $kernel$callee; either may end in a clone's $N


def read(reading: Reading) -> None:
    reading.recognised("cubin")
    read_image(reading, Span.over(reading.span.whole()), None, reading.span.size)


def read_image(reading: Reading, span: Span, arch: str | None, stored: int) -> None:
    image = _Image(reading, Elf(span), arch)
    functions = image.functions(stored)
    if reading.wanted.functions:
        reading.findings.functions += functions
    if reading.wanted.symbols:
        image.add_symbols()


def _arch_of(elf: Elf) -> str:
    if elf.abi_version < 8:
        return f"sm_{elf.flags & 0xFF}{'a' * bool(elf.flags & 0x800)}"
    arch = f"sm_{elf.flags >> 8 & 0xFF}"
    for _, _, content in elf.notes():  # an `f` target shows only in the recorded command line
        if match := re.search(rb"-arch (sm_\d+[af])", content):
            return arch + match[1].decode()[-1]
    compat = elf.named(".nv.compat")
    return arch + "a" * (compat is not None and b"\x02\x09\x01\x00" in elf.strings(compat))


class _Image:
    def __init__(self, reading: Reading, elf: Elf, arch: str | None) -> None:
        self.reading, self.elf = reading, elf
        self.arch = arch or _arch_of(elf)
        gpu, tables = target(self.arch), elf.of_type(SHT_SYMTAB)
        if gpu is None or not tables:
            raise InputError("damaged: the cubin has no symbol table or no valid architecture")
        self.sm = gpu.major * 10 + gpu.minor
        self.symbols = elf.symbols(tables[0])
        self.strings = elf.linked_strings(tables[0])
        self.attributes = Attributes(elf)

    def functions(self, stored: int) -> list[Function]:
        """Built a column at a time, as nearly all functions need nothing more."""
        symbols, sections, attributes = self.symbols, self.elf.sections, self.attributes
        defined = ((symbols["info"] & 0xF == STT_FUNC) & (symbols["section"] != 0)).nonzero()[0]
        homes = self.elf.symbol_sections(symbols)[defined]
        # A text section names its own function in sh_info; older code keeps the registers in its top byte.
        is_own = sections["info"][homes] & 0xFFFFFF == defined
        own, texts = symbols.take(defined[is_own]), sections.take(homes[is_own])
        indexes, text_indexes = defined[is_own].tolist(), homes[is_own].tolist()
        # Interned, a name that many architectures share is sent, hashed and kept once.
        names = list(map(sys.intern, strings_at(self.strings, own["name"].tolist())))
        is_kernel = (own["other"] & _STO_ENTRY != 0).tolist()
        frames = list(map(attributes.frames.get, indexes))
        totals = list(map(attributes.total_stacks.get, indexes))
        old_registers = [count or None for count in (texts["info"] >> 24).tolist()]
        sizes: tuple[Any, Any] = repeat(None), repeat(None)
        if self.reading.wanted.sizes:
            owners = image_sizes.cubin_owners(self.elf, text_indexes)
            pieces = image_sizes.section_sizes(self.elf), image_sizes.section_categories(self.elf), owners
            sizes = image_sizes.account(self.reading, self.arch, self.elf.span.size, stored, pieces, len(names))
        zeros, unknown = repeat(0), repeat(None)
        rows = records.as_functions(
            zip(
                names, repeat(self.arch), ["kernel" if flag else "device" for flag in is_kernel],
                map(attributes.registers.get, indexes, old_registers), frames, totals, zeros, zeros, zeros,
                map(self._shared_bytes().get, names, zeros), texts["size"].tolist(), unknown, unknown, unknown,
                map(attributes.max_threads.get, text_indexes),
                map(attributes.barriers.get, text_indexes, (texts["flags"] >> 20 & 0x1F).tolist()),
                unknown, unknown, repeat(1), repeat(self.reading.member), unknown, *sizes, strict=False,
            )
        )  # fmt: skip
        spilling = CubinSpills(self.reading, self.elf, symbols, attributes, self.sm)
        return spilling.completed(rows, text_indexes, self._callees(defined[~is_own], homes[~is_own]))

    def _shared_bytes(self) -> dict[str, int]:
        """By the function's name. The section's type varies: cuBLAS's hand-assembled kernels even store its bytes."""
        chosen = (self.elf.sections["flags"] & SHF_WRITE).nonzero()[0]
        if not len(chosen):
            return {}
        linked = self.arch if self.elf.type != ET_REL else None
        sections = zip(self.elf.section_names(chosen), self.elf.sections["size"][chosen].tolist(), strict=True)
        return {
            name[len(_SHARED) :]: own_shared_bytes(size, linked) for name, size in sections if name.startswith(_SHARED)
        }

    def _callees(self, indexes: Any, homes: Any) -> dict[int, list[Callee]]:
        """By text section. The assembler's arithmetic helpers matter only where there are spills to share out."""
        if not len(indexes):
            return {}
        symbols = self.symbols.take(indexes)
        callees: dict[int, list[Callee]] = {}
        for name, index, home, start, size in zip(
            strings_at(self.strings, symbols["name"].tolist()), indexes.tolist(), homes.tolist(),
            symbols["value"].tolist(), symbols["size"].tolist(), strict=True,
        ):  # fmt: skip
            if ("$__cuda_" not in name or home in self.attributes.spill_offsets) and (match := _CALLEE.match(name)):
                callees.setdefault(home, []).append(Callee(match[1], index, start, size))
        return callees

    def add_symbols(self) -> None:
        symbols = self.symbols
        relocatable = self.elf.type == ET_REL
        # Shared memory has no symbol to link. A linked image's functions are known from their rows.
        chosen = named_entities(symbols) & (symbols["other"] & _STO_SPACE != _STO_SHARED)
        if not relocatable:
            chosen &= (symbols["info"] & 0xF != STT_FUNC) | (symbols["section"] == 0)
        symbols = symbols[chosen]
        names = strings_at(self.strings, symbols["name"].tolist())
        flags = symbol_flags(symbols) | np.where(symbols["other"] & _STO_ENTRY, records.KERNEL, 0).astype(np.uint8)
        listed = [index for index, name in enumerate(names) if not is_assembler_label(name)]
        if listed:
            role = "object" if relocatable else "library"
            names = [names[index] for index in listed]
            table = SymbolTable(role, "cuda", names, flags[listed].tobytes(), self.reading.member, self.arch)
            self.reading.findings.tables.append(table)
