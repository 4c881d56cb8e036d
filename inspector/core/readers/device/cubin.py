"""NVIDIA machine code: each function's resources, spills and size."""

import re
from collections.abc import Sequence
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np

from inspector.core.model import drivers, records
from inspector.core.model.arch import own_shared_bytes, reserved_shared_bytes, target
from inspector.core.model.errors import InputError
from inspector.core.model.functions import Functions
from inspector.core.model.records import SymbolTable
from inspector.core.names.demangle import is_assembler_label
from inspector.core.readers.containers.compression import buffer_for
from inspector.core.readers.device import image_sizes, triton
from inspector.core.readers.device.bodies import BODIES, bodies
from inspector.core.readers.device.code_hashes import as_texts, code_hashes
from inspector.core.readers.device.cubin_layout import HELPER, STO_ENTRY, Layout
from inspector.core.readers.device.cubin_loops import CallGraph, Loops
from inspector.core.readers.device.cubin_spills import NOTES, CubinSpills
from inspector.core.readers.device.images import UNKNOWN, Image, Images, Integers, Mask, Symbols
from inspector.core.readers.device.nvinfo import Attributes
from inspector.core.readers.device.register_caps import REASONS, cap_reasons
from inspector.core.readers.device.relocations import Relocations
from inspector.core.readers.elf_tables import (
    ET_REL,
    SHF_WRITE,
    SHT_PROGBITS,
    Elf,
    defined_functions,
    named_entities,
    symbol_flags,
)
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span
from inspector.core.readers.together import read_together
from inspector.core.table.columns import Column, of_figures, picked

_STO_SHARED, _STO_SPACE = 0x40, 0xE0
_KINDS = "device", "kernel"


class _Loose(NamedTuple):
    """A cubin that is in no fat binary."""

    reading: Reading
    what: str = ""


def read(reading: Reading) -> None:
    reading.recognised("cubin")
    reading.postpone(_read_loose)


def _read_loose(readings: list[Reading]) -> None:
    read_together([_Loose(reading) for reading in readings], _read_side_by_side)


def _read_side_by_side(cubins: Sequence[_Loose]) -> None:
    readings = [one.reading for one in cubins]
    if len(readings) == 1:
        data, starts = readings[0].span.whole(), [0]
    else:
        data, starts = buffer_for([reading.span.size for reading in readings])
        for reading, start in zip(readings, starts, strict=True):
            reading.span.copy_to(data[start : start + reading.span.size], 0)
    images = []
    for reading, start in zip(readings, starts, strict=True):
        elf = Elf(Span(data, start, reading.span.size))
        images.append(Image(elf, _arch_of(elf), reading.span.size, reading))
    read_images(Span.over(data), images)
    for reading in readings:
        triton.complete(reading)


def read_images(buffer: Span, images: Sequence[Image]) -> None:
    """What each image holds goes to the findings of its own reading."""
    cubins = _Cubins(Images(buffer, images))
    cubins.add_functions()
    if images[0].reading.wanted.symbols:
        cubins.add_symbols()


def _arch_of(elf: Elf) -> str:
    if elf.abi_version < 8:
        return f"sm_{elf.flags & 0xFF}{'a' if elf.flags & 0x800 else ''}"
    arch = f"sm_{elf.flags >> 8 & 0xFF}"
    for _, _, content in elf.notes():  # an `f` target shows only in the recorded command line
        if match := re.search(rb"-arch (sm_\d+[af])", content):
            return arch + match[1].decode()[-1]
    compat = elf.named(".nv.compat")
    is_specific = compat is not None and b"\x02\x09\x01\x00" in elf.strings(compat)
    return f"{arch}a" if is_specific else arch


def _sm(arch: str) -> int:
    gpu = target(arch)
    if gpu is None:
        raise InputError("damaged: the cubin has no valid architecture")
    return gpu.major * 10 + gpu.minor


def _listed(layout: Layout, spilling: Mask) -> Integers:
    """The functions that get a row, image by image. The assembler's helpers get one only for a share of the spills."""
    is_listed = layout.is_owner | spilling
    doubtful = compress(layout.names, (~is_listed).tolist())
    is_listed[~is_listed] = [not name.startswith(HELPER) for name in doubtful]
    order = np.lexsort((~layout.is_owner, layout.images))
    return np.asarray(order[is_listed[order]])


class _Cubins:
    def __init__(self, images: Images) -> None:
        self._wanted, self._images = images.readings[0].wanted, images
        self._symbols = Symbols(images)
        self._is_linked = np.array([elf.type != ET_REL for elf in images.elves])

    def add_functions(self) -> None:
        wanted, images = self._wanted, self._images
        attributes = Attributes(images, self._symbols)
        layout = Layout(images, self._symbols, attributes.is_annotated)
        sms = np.array(list(map(_sm, images.archs)))[layout.images]
        spills = CubinSpills(images, layout, attributes, sms, self._is_linked[layout.images])
        old_registers = (images.sections["info"][layout.texts] >> 24).astype(np.int64)
        old_barriers = (images.sections["flags"][layout.texts] >> 20 & 0x1F).astype(np.int64)
        registers, barriers = attributes.registers[layout.symbols], attributes.barriers[layout.texts]
        of_owners = {
            "registers": np.where((registers < 0) & (old_registers > 0), old_registers, registers),
            "shared_bytes": self._shared_bytes(layout),
            "max_threads": attributes.max_threads[layout.texts],
            "barriers": np.where(barriers < 0, old_barriers, barriers),
            "required_threads": attributes.required_threads[layout.texts],
            "cluster_blocks": attributes.cluster_blocks[layout.texts],
            "register_cap": attributes.register_caps[layout.texts],
        }
        relocations = Relocations(images, self._symbols, layout)
        graph, loops = (
            CallGraph(layout, relocations, spills),
            Loops(images, layout, attributes, relocations, spills, sms),
        )
        if wanted.ptx:
            for image, toolkit in set(
                zip(layout.images.tolist(), attributes.toolkits[layout.texts].tolist(), strict=True)
            ):
                if toolkit > 0:
                    images.readings[image].requires(images.archs[image], *drivers.for_machine_code(toolkit))
        if wanted.sizes:
            pieces = image_sizes.cubin_pieces(images, layout.by_text)
            of_owners["size_bytes"], of_owners["stored_bytes"] = image_sizes.account(images, pieces, len(sms))
        figures = {
            **{name: np.where(layout.is_owner, values, UNKNOWN) for name, values in of_owners.items()},
            "stack_bytes": spills.frames,
            "total_stack_bytes": spills.total_stacks,
            "spill_store_bytes": spills.stores,
            "spill_load_bytes": spills.loads,
            "callee_spill_bytes": graph.callee_spills(),
            "saved_register_bytes": spills.saves,
            "code_bytes": layout.sizes,
            "image_offset": images.offsets[layout.images],
        }
        spilling = (spills.stores > 0) | (spills.loads > 0)
        self._add_lines(layout, spills, loops, spilling.nonzero()[0])
        if not wanted.functions:
            return
        if wanted.loops:
            figures.update(loops.figures(graph))
        reasons = cap_reasons(images, layout.images, figures["register_cap"], figures["max_threads"])
        labels: dict[str, tuple[Sequence[str | None], Integers]] = {
            "note": (NOTES, spills.notes),
            "cap_reason": (REASONS, reasons),
            "body": (BODIES, bodies(images, self._symbols, layout, relocations, sms)),
            "code_hash": (as_texts(code_hashes(images, self._symbols, layout, relocations, sms)), np.arange(len(sms))),
        }
        order = _listed(layout, spilling)
        self._hand_out(self._rows(layout, order, figures, labels), layout.images[order])
        for user, callees in graph.spilling_callees.items():
            arch, findings = images.archs[layout.images[user]], images.readings[layout.images[user]].findings
            findings.calls += [(layout.names[user], arch, layout.names[at]) for at in callees if spilling[at]]

    def _rows(
        self,
        layout: Layout,
        order: Integers,
        figures: dict[str, Integers],
        labels: dict[str, tuple[Sequence[str | None], Integers]],
    ) -> Functions:
        figures = {name: values for name, values in figures.items() if values.max(initial=UNKNOWN) >= 0}
        matrix = (
            np.array(list(figures.values()))
            .reshape(len(figures), -1 if figures else len(layout.names))
            .take(order, axis=1)
        )
        columns: dict[str, Column] = dict(zip(figures, map(of_figures, matrix), strict=True))
        columns["symbol"] = picked(layout.names, order)
        columns["arch"] = picked(self._images.archs, layout.images[order])
        columns["kind"] = picked(_KINDS, layout.is_kernel[order].astype(np.int64))
        for name, (texts, indexes) in labels.items():
            if indexes.any() or texts[:1] != (None,):
                columns[name] = picked(texts, indexes[order])
        if any(members := [reading.member for reading in self._images.readings]):
            columns["member"] = picked(members, layout.images[order])
        return Functions(columns)

    def _hand_out(self, rows: Functions, of_image: Integers) -> None:
        """Gives each file its own rows. They are in the order of their images."""
        start = images_done = 0
        for findings, own in groupby(reading.findings for reading in self._images.readings):
            images_done += len(list(own))
            end = int(of_image.searchsorted(images_done))
            findings.functions.extend(rows.between(start, end))
            start = end

    def _shared_bytes(self, layout: Layout) -> Integers:
        """The section's type varies: cuBLAS's hand-assembled kernels even store its bytes."""
        images = self._images
        sections = (images.sections["flags"] & SHF_WRITE != 0).nonzero()[0]
        sections = sections[images.named_like(sections, b".nv.shared.")]
        image = images.numbering.image[sections]
        reserved = np.array(list(map(reserved_shared_bytes, images.archs))) * self._is_linked
        sizes = np.zeros(len(layout.texts) + 1, np.int64)
        users = layout.by_text[images.numbering.joint(image, images.sections["info"][sections])]
        sizes[users] = own_shared_bytes(images.sections["size"][sections].astype(np.int64), reserved[image])
        return sizes[:-1]

    def _add_lines(self, layout: Layout, spills: CubinSpills, loops: Loops, spilling: Integers) -> None:
        wanted, images = self._wanted, self._images
        sections = ((images.types == SHT_PROGBITS) & (images.sections["flags"] == 0)).nonzero()[0]
        for image in images.numbering.image[sections[images.named_like(sections, b".debug_line\0")]].tolist():
            reading = images.readings[image]
            reading.has_debug_info(images.archs[image])
            if wanted.declarations:
                from inspector.core.readers.device.lines import LineTable

                reading.findings.source_files += LineTable(images.elves[image], self._symbols.of_image(image)).files()
        if not (wanted.spill_lines or wanted.code):
            return
        from inspector.core.readers.device.cubin_code import CubinCode

        def is_wanted(at: int) -> bool:
            return wanted.only is None or (layout.names[at], images.archs[layout.images[at]]) in wanted.only

        code = CubinCode(images, self._symbols, layout, spills, loops)
        if wanted.spill_lines:
            for at in filter(is_wanted, spilling.tolist()):
                images.readings[layout.images[at]].findings.spill_lines.append(code.spill_lines(at))
        if wanted.code:
            for at in filter(is_wanted, range(len(layout.names))):
                images.readings[layout.images[at]].findings.code.append(code.code(at))

    def add_symbols(self) -> None:
        table, symbols = self._symbols, self._symbols.all
        # Shared memory has no symbol to link. A linked image's functions are known from their rows.
        is_chosen = named_entities(symbols) & (symbols["other"] & _STO_SPACE != _STO_SHARED)
        is_row = defined_functions(symbols) & self._is_linked[table.numbering.image]
        chosen = (is_chosen & ~is_row).nonzero()[0]
        names = table.names(chosen)
        is_listed = [not is_assembler_label(name) for name in names]
        names, chosen = list(compress(names, is_listed)), chosen[np.array(is_listed, bool)]
        symbols = symbols.take(chosen)
        flags = symbol_flags(symbols) | np.where(symbols["other"] & STO_ENTRY, records.KERNEL, 0).astype(np.uint8)
        for image, own in enumerate(table.by_image(chosen)):
            if own.start < own.stop:
                role = "library" if self._is_linked[image] else "object"
                reading, arch = self._images.readings[image], self._images.archs[image]
                listed = SymbolTable(role, "cuda", names[own], flags[own].tobytes(), reading.member, arch)
                reading.findings.tables.append(listed)
