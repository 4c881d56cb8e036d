"""Gives a cubin's functions their spills, and finds the callees that lie inside a kernel's code."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from inspector.core.readers.device import spills
from inspector.core.readers.device.nvinfo import Attributes
from inspector.core.readers.elf_tables import ET_REL, Elf, Records
from inspector.core.readers.reading import Reading
from inspector.core.records import Function, SpillLine

_NO_MARKS = "ptxas before 12.6 does not record spills in the binary; rebuild, or open the `ptxas -v` log beside it"
_STRANGE_MARKS = "the instructions marked as spills are of a kind that this release does not know"
_LOST_MARKS = "it has more spills than the binary can record; open the `ptxas -v` log beside it"
_SPILLS = Function._fields.index("spill_store_bytes")  # stores, loads and callees' bytes follow each other


class Callee(NamedTuple):
    """A function that was not inlined, but lies inside its kernel's text section."""

    symbol: str
    index_in_table: int
    start: int
    size: int


class _Body(NamedTuple):
    """A function whose code must be looked at."""

    position: int  # among the rows
    text: int
    start: int
    end: int


class CubinSpills:
    def __init__(self, reading: Reading, elf: Elf, symbols: Records, attributes: Attributes, sm: int) -> None:
        self._reading, self._elf, self._symbols, self._attributes, self._sm = reading, elf, symbols, attributes, sm
        self._bodies: list[_Body] = []
        self._marked: list[spills.Integers] = []

    def completed(self, rows: list[Function], texts: list[int], callees: dict[int, list[Callee]]) -> list[Function]:
        """`rows` has one function for each text section, so far with no spills."""
        attributes = self._attributes
        special = callees.keys() | attributes.spill_offsets.keys()
        is_old = min(attributes.toolkits.values(), default=0) < spills.FIRST_TOOLKIT or len(attributes.toolkits) < len(
            rows
        )
        chosen = [
            position
            for position, (row, text) in enumerate(zip(rows, texts, strict=True))
            if text in special or (row.stack_bytes and row.kind == "device") or is_old
        ]
        if not chosen:
            return rows
        self._rows, self._code = rows, spills.Code(self._elf.span.whole(), self._sm)
        self._offsets: list[int] = self._elf.sections["offset"].tolist()
        for position in chosen:
            self._add_section(position, texts[position], callees.get(texts[position], []))
        if self._bodies:
            self._measure()
        # The assembler's arithmetic helpers are listed only where they have a share of the spills.
        inner = rows[len(texts) :]
        return rows[: len(texts)] + [
            r for r in inner if not r.symbol.startswith("__cuda_") or r.spill_store_bytes or r.spill_load_bytes
        ]

    def _add_section(self, position: int, text: int, callees: list[Callee]) -> None:
        rows, attributes, row = self._rows, self._attributes, self._rows[position]
        start, size = self._offsets[text], row.code_bytes or 0
        self._elf.span.check(start, size, "a function's code")
        callees = sorted(callees, key=lambda callee: callee.start)
        positions = [position, *range(len(rows), len(rows) + len(callees))]
        rows += [self._callee_row(callee, row, start) for callee in callees]
        marked = attributes.spill_offsets.get(text)
        if marked is None and attributes.toolkits.get(text, 0) < spills.FIRST_TOOLKIT:
            # Spills live on the stack: code that has none cannot spill.
            recursive = row.kind == "kernel" and self._elf.type != ET_REL and row.total_stack_bytes is None
            if (
                row.total_stack_bytes
                or any(rows[at].stack_bytes for at in positions)
                or row.stack_bytes != 0
                or recursive
            ):
                self._give_up(positions, _NO_MARKS)
        elif marked is not None and self._code.may_have_lost_marks(start, start + size, len(marked)):
            self._give_up(positions, _LOST_MARKS)
        else:
            # A callee's stated size can reach over the callees after it.
            bounds = [start, *(start + min(callee.start, size) for callee in callees), start + size]
            self._bodies += [_Body(at, text, *span) for at, span in zip(positions, pairwise(bounds), strict=True)]
            if marked is not None:
                self._marked.append(marked.astype(np.int64) + start)

    def _callee_row(self, callee: Callee, kernel: Function, section_start: int) -> Function:
        frame = self._attributes.frames.get(callee.index_in_table)
        # Recent assemblers record the kernel's frame for each callee. ptxas prints 0 for one that works in it.
        if frame and frame == kernel.stack_bytes:
            frame = None if self._sm < 50 or self._code.has_own_frame(section_start + callee.start) else 0
        return Function(
            callee.symbol, kernel.arch, "device", None, frame, None, 0, 0, code_bytes=callee.size, member=kernel.member
        )

    def _give_up(self, positions: list[int], why: str) -> None:
        for at in positions:
            self._rows[at] = self._rows[at]._replace(
                spill_store_bytes=None, spill_load_bytes=None, callee_spill_bytes=None, note=why
            )

    def _measure(self) -> None:
        rows, bodies = self._rows, self._bodies
        _, _, starts, ends = np.array(bodies, np.int64).T
        has_frame = np.array(
            [rows[body.position].kind == "device" and rows[body.position].stack_bytes != 0 for body in bodies]
        )
        found = self._code.spills(starts, ends, has_frame, np.concatenate([*self._marked, starts[:0]]))
        stores, loads, strange = (
            np.bincount(found.bodies, values, len(bodies)).astype(int).tolist() for values in found[2:]
        )
        by_text: Counter[int] = Counter()
        for body, stored, loaded in zip(bodies, stores, loads, strict=True):
            by_text[body.text] += stored + loaded
        for body, stored, loaded, is_strange in zip(bodies, stores, loads, strange, strict=True):
            row = rows[body.position]
            others = None if row.callee_spill_bytes is None else by_text[body.text] - stored - loaded
            rows[body.position] = Function._make((*row[:_SPILLS], stored, loaded, others, *row[_SPILLS + 3 :]))
            if is_strange:
                self._give_up([body.position], _STRANGE_MARKS)
        if by_text.total() and self._elf.named(".debug_line") is not None:
            self._reading.findings.archs_with_lines.append(rows[0].arch or "")
        if self._reading.wanted.spill_lines:
            self._add_lines(found)

    def _add_lines(self, found: spills.Spills) -> None:
        from inspector.core.readers.device.lines import LineTable

        table, only = LineTable(self._elf, self._symbols), self._reading.wanted.only
        order = found.bodies.argsort(kind="stable")
        bounds = found.bodies[order].searchsorted(np.arange(len(self._bodies) + 1)).tolist()
        for body, (first, last) in zip(self._bodies, pairwise(bounds), strict=True):
            row, own = self._rows[body.position], order[first:last]
            if (row.spill_store_bytes or row.spill_load_bytes) and (only is None or only[0] == row.symbol):
                totals: dict[tuple[str | None, int | None], list[int]] = {}
                places = table.places(body.text, (found.offsets[own] - self._offsets[body.text]).tolist())
                for place, stored, loaded in zip(
                    places, found.stores[own].tolist(), found.loads[own].tolist(), strict=True
                ):
                    total = totals.setdefault(place, [0, 0])
                    total[0] += stored
                    total[1] += loaded
                lines = [
                    SpillLine(row.symbol, row.arch or "", *place, total[0], total[1])
                    for place, total in totals.items()
                    if any(total)
                ]
                self._reading.findings.spill_lines.append(tuple(lines))
