"""NVIDIA machine code: each function's resources, spills and size."""

import re
from collections import Counter
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from inspector.core import records
from inspector.core.arch import own_shared_bytes, target
from inspector.core.errors import InputError
from inspector.core.names.demangle import is_assembler_label
from inspector.core.readers.device import image_sizes, spills
from inspector.core.readers.device.nvinfo import Attributes
from inspector.core.readers.elf_tables import ET_REL, SHT_SYMTAB, STT_FUNC, Elf, named_entities, symbol_flags
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span, strings_at
from inspector.core.records import Function, SpillLine, SymbolTable

_STO_ENTRY, _STO_SHARED, _STO_SPACE = 0x10, 0x40, 0xE0
_NO_MARKS = "ptxas before 12.6 does not record spills in the binary; rebuild, or open the `ptxas -v` log beside it"
_UNKNOWN_MARKS = "the instructions marked as spills are of a kind that this release does not know"
_LOST_MARKS = "it has more spills than the binary can record; open the `ptxas -v` log beside it"
_NO_OFFSETS = np.zeros(0, np.uint32)
_CALLEE = re.compile(r"\$.*?\$(?=\D)(.*)", re.DOTALL)  # $kernel$callee; either may end in a clone's $N


class _Callee(NamedTuple):
    """A function that was not inlined, but lies inside its kernel's text section."""

    symbol: str
    index_in_table: int
    start: int
    size: int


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
    if image.has_spills and image.elf.named(".debug_line") is not None:
        reading.findings.archs_with_lines.append(image.arch)


def _arch_of(elf: Elf) -> str:
    if elf.abi_version < 8:
        return f"sm_{elf.flags & 0xFF}{'a' * bool(elf.flags & 0x800)}"
    arch = f"sm_{elf.flags >> 8 & 0xFF}"
    for _, _, content in elf.notes():  # an `f` target shows only in the recorded command line
        if match := re.search(rb"-arch (sm_\d+[af])", content):
            return arch + match[1].decode()[-1]
    compat = elf.named(".nv.compat")
    return arch + "a" * (compat is not None and b"\x02\x09\x01\x00" in elf.strings(compat))


def _unknown(rows: list[Function], why: str) -> list[Function]:
    return [
        row._replace(spill_store_bytes=None, spill_load_bytes=None, callee_spill_bytes=None, note=why) for row in rows
    ]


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
        self.lines: Any = None
        self.has_spills = False

    def functions(self, stored: int) -> list[Function]:
        """Built a column at a time, as nearly all functions need nothing more."""
        symbols, sections, attributes = self.symbols, self.elf.sections, self.attributes
        defined = ((symbols["info"] & 0xF == STT_FUNC) & (symbols["section"] != 0)).nonzero()[0]
        homes = self.elf.symbol_sections(symbols)[defined]
        # A text section names its own function in sh_info; older code keeps the registers in its top byte.
        is_own = sections["info"][homes] & 0xFFFFFF == defined
        own, texts = symbols[defined[is_own]], sections[homes[is_own]]
        indexes, text_indexes = defined[is_own].tolist(), homes[is_own].tolist()
        names = strings_at(self.strings, own["name"].tolist())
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
                map(self._shared_bytes().get, text_indexes, zeros), texts["size"].tolist(), unknown, unknown, unknown,
                map(attributes.max_threads.get, text_indexes),
                map(attributes.barriers.get, text_indexes, (texts["flags"] >> 20 & 0x1F).tolist()),
                unknown, unknown, repeat(1), repeat(self.reading.member), unknown, *sizes, strict=False,
            )
        )  # fmt: skip
        callees = self._callees(defined[~is_own], homes[~is_own])
        unmarked = min(map(attributes.toolkits.get, text_indexes, zeros), default=0) < spills.FIRST_TOOLKIT
        special = callees.keys() | attributes.spill_offsets.keys()
        for position, text in enumerate(text_indexes):
            if unmarked or text in special or (frames[position] and not is_kernel[position]):
                rows[position], *inner = self._with_spills(rows[position], text, callees.get(text, []))
                rows += inner
        return rows

    def _shared_bytes(self) -> dict[int, int]:
        sections = self.elf.sections
        is_variable = (self.elf.types == 8) | (self.elf.types == 0x7000000A)
        chosen = (is_variable & (sections["info"] != 0)).nonzero()[0]
        if not len(chosen):
            return {}
        linked = self.arch if self.elf.type != ET_REL else None
        return {
            text: own_shared_bytes(size, linked)
            for name, text, size in zip(
                self.elf.section_names(chosen), sections["info"][chosen].tolist(), sections["size"][chosen].tolist(),
                strict=True,
            )
            if name.startswith(".nv.shared.")
        }  # fmt: skip

    def _callees(self, indexes: Any, homes: Any) -> dict[int, list[_Callee]]:
        """By text section. The assembler's arithmetic helpers matter only where there are spills to share out."""
        symbols = self.symbols[indexes]
        callees: dict[int, list[_Callee]] = {}
        for name, index, home, start, size in zip(
            strings_at(self.strings, symbols["name"].tolist()), indexes.tolist(), homes.tolist(),
            symbols["value"].tolist(), symbols["size"].tolist(), strict=True,
        ):  # fmt: skip
            if ("$__cuda_" not in name or home in self.attributes.spill_offsets) and (match := _CALLEE.match(name)):
                callees.setdefault(home, []).append(_Callee(match[1], index, start, size))
        return callees

    def _with_spills(self, row: Function, text: int, callees: list[_Callee]) -> list[Function]:
        """The function's row with its spills, then a row for each callee inside it."""
        attributes, code = self.attributes, spills.Code(self.elf.section(text).whole(), self.sm)
        rows = [row]
        for callee in callees:
            frame = attributes.frames.get(callee.index_in_table)
            # Recent assemblers record the kernel's frame for each callee. ptxas prints 0 for one that works in it.
            if frame and frame == row.stack_bytes:
                frame = None if self.sm < 50 or code.has_own_frame(callee.start) else 0
            rows.append(
                Function(
                    callee.symbol, self.arch, "device", stack_bytes=frame, code_bytes=callee.size, member=row.member
                )
            )
        marked = attributes.spill_offsets.get(text, _NO_OFFSETS)
        if not len(marked) and attributes.toolkits.get(text, 0) < spills.FIRST_TOOLKIT:
            # Spills live on the stack: code that has none cannot spill.
            recursive = row.kind == "kernel" and self.elf.type != ET_REL and row.total_stack_bytes is None
            if row.stack_bytes != 0 or row.total_stack_bytes or any(f.stack_bytes for f in rows) or recursive:
                return _unknown(rows, _NO_MARKS)
        if len(marked) and code.may_have_lost_marks(len(marked)):
            return _unknown(rows, _LOST_MARKS)
        # A callee's stated size can reach over the callees after it.
        starts = [*sorted(callee.start for callee in callees), 1 << 32]
        ends = dict(pairwise(starts))
        ranges = [(0, starts[0]), *((callee.start, ends[callee.start]) for callee in callees)]
        preserved = [
            offset
            for function, (start, end) in zip(rows, ranges, strict=True)
            if function.kind == "device" and function.stack_bytes != 0
            for offset in code.preserved(start, end, marked)
        ]
        found = code.decode(np.concatenate([marked, np.array(preserved, marked.dtype)]) if preserved else marked)
        return _unknown(rows, _UNKNOWN_MARKS) if found is None else self._share_out(found, text, rows, ranges)

    def _share_out(
        self, found: spills.Spills, text: int, functions: list[Function], ranges: list[tuple[int, int]]
    ) -> list[Function]:
        rows: list[Function] = []
        total, wanted = int((found.stores + found.loads).sum()), self.reading.wanted
        self.has_spills |= total > 0
        for function, (start, end) in zip(functions, ranges, strict=True):
            own = found.within(start, end) if len(functions) > 1 else found
            stores, loads = int(own.stores.sum()), int(own.loads.sum())
            if rows and function.symbol.startswith("__cuda_") and not stores + loads:
                continue
            others = None if rows else total - stores - loads
            rows.append(function._replace(spill_store_bytes=stores, spill_load_bytes=loads, callee_spill_bytes=others))
            if wanted.spill_lines and stores + loads and (wanted.only is None or wanted.only[0] == function.symbol):
                self._add_lines(function.symbol, text, own)
        return rows

    def _add_lines(self, symbol: str, text: int, found: spills.Spills) -> None:
        from inspector.core.readers.device.lines import LineTable

        self.lines = self.lines or LineTable(self.elf, self.symbols)
        stores: Counter[tuple[str | None, int | None]] = Counter()
        loads: Counter[tuple[str | None, int | None]] = Counter()
        places = self.lines.places(text, found.offsets.tolist())
        for place, stored, loaded in zip(places, found.stores.tolist(), found.loads.tolist(), strict=True):
            stores[place] += stored
            loads[place] += loaded
        lines = [SpillLine(symbol, self.arch, *place, stores[place], loads[place]) for place in stores]
        self.reading.findings.spill_lines.append(tuple(lines))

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
