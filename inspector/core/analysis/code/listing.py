"""Reads functions' images again, and lists them beside their source."""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from inspector.core.analysis.build import Build
from inspector.core.analysis.code import amd, nvidia
from inspector.core.analysis.code.instructions import SPILL_MARKS, Instruction, LoopFacts, in_loops
from inspector.core.analysis.code.source_files import SourceFile, source_file
from inspector.core.loading.loader import Loader
from inspector.core.model.errors import InputError
from inspector.core.model.figures import WHOLE_SPILLS
from inspector.core.model.labels import Label
from inspector.core.model.records import Code, Loop, SpillLine, Wanted
from inspector.core.table.table import Row

NO_LINES = "Compile with -lineinfo (AMD: -gline-tables-only) to see the source."


class Listing(NamedTuple):
    instructions: list[Instruction]
    loops: list[LoopFacts]
    files: dict[str, SourceFile]  # by the names in the instructions
    notes: list[str]


class Found(NamedTuple):
    row: Row
    code: Code
    path: str  # of the binary


def fetch(build: Build, rows: Sequence[Row], loader: Loader) -> list[Found]:
    """Of rows of the function table. Those that are in no open binary are left out."""
    found: dict[int, Found] = {}
    for source in build.sources:
        own = {at: row for at, row in enumerate(rows) if at not in found and source.label in row["sources"]}
        if not own or not source.is_binary or build.is_outdated:
            continue
        offsets = frozenset(row["image_offset"] for row in own.values())
        labels = [Label("arch", "|".join({(row["arch"] or "").lower() for row in own.values()}))]
        if all(row["member"] for row in own.values()):
            labels.append(Label("member", "|".join({row["member"].lower() for row in own.values()})))
        only = frozenset((row["symbol"], row["arch"]) for row in own.values())
        wanted = Wanted(functions=False, code=True, only=only, offsets=None if None in offsets else offsets)
        codes: dict[tuple[str, str], list[Code]] = {}
        for again in loader.load([source.path], wanted._replace(labels=tuple(labels))):
            for code in again.findings.code:
                codes.setdefault((code.symbol, code.arch), []).append(code)
        for at, row in own.items():
            if fitting := codes.get((row["symbol"], row["arch"])):
                found[at] = Found(row, max(fitting, key=lambda code: _likeness(code, row)), source.path)
    return [found[at] for at in sorted(found)]


def _likeness(code: Code, row: Row) -> tuple[bool, bool]:
    """A function may be in an image several times over: as a callee, once in each kernel."""
    spilled = sum(width for _, kind, width in code.marks if kind in SPILL_MARKS)
    return spilled == sum(row[column] or 0 for column in WHOLE_SPILLS), code.offset == row["image_offset"]


def listing(found: Found, is_draft: bool = False) -> Listing:
    """A draft of NVIDIA's machine code does without the disassembler."""
    row, code, binary = found
    notes: list[str] = []
    loops: list[Loop] | None = code.loops
    is_whole = not is_draft
    try:
        if is_draft:
            instructions = nvidia.outline(code)
        elif code.arch.startswith("compute"):
            instructions = nvidia.ptx(code)
        elif code.arch.startswith("gfx"):
            instructions, loops = amd.listing(code, bool(row["vgpr_spills"]))
        else:
            instructions = nvidia.sass(code)
    except InputError as error:
        instructions, is_whole = [] if code.arch.startswith("gfx") else nvidia.outline(code), False
        notes.append(f"There is no disassembly: {error}.")
    facts: list[LoopFacts] = []
    if loops is not None:
        instructions, facts = in_loops(instructions, loops)
    elif instructions and instructions[0].offset is not None:
        notes.append("Its loops are unknown, as its flow of control cannot be followed.")
    if not is_whole:
        facts = [loop._replace(instructions=0, mix={}) for loop in facts]
    names = dict.fromkeys(own.file for own in instructions if own.file)
    files = {name: source_file(name, binary, (code.files or {}).get(name)) for name in names}
    notes += [f"{os.path.basename(name)} {file.doubt}." for name, file in files.items() if file.doubt][:5]
    if instructions and not files:
        notes.append(NO_LINES)
    return Listing(instructions, facts, files, notes)


def telling_line(found: Found) -> tuple[str, int] | None:
    """The source line that spills most, or else the function's first."""
    code = found.code
    rows = [row for row in code.lines if row[0] < code.end and row[2]]
    if not rows:
        return None
    starts, spilled = [row[0] for row in rows], Counter[tuple[str, int]]()
    for offset, kind, width in code.marks:
        if kind in SPILL_MARKS:
            spilled[rows[max(bisect_right(starts, offset) - 1, 0)][1:]] += width
    file, line = max(spilled, key=spilled.__getitem__, default=rows[max(bisect_right(starts, code.start) - 1, 0)][1:])
    return source_file(file, found.path, None).path, line


def spill_lines_of(found: Found) -> tuple[SpillLine, ...]:
    """With those of its callees. AMD's spills show only in a listing; NVIDIA's need no disassembler."""
    code = found.code
    if code.arch.startswith("gfx"):
        instructions = listing(found).instructions
    else:
        instructions = nvidia.outline(code) if code.loops is None else in_loops(nvidia.outline(code), code.loops)[0]
    totals: dict[tuple[str | None, int | None], list[Instruction]] = {}
    for own in instructions:
        if own.mark in SPILL_MARKS:
            totals.setdefault((own.file, own.line), []).append(own)
    lines = []
    for place, marked in totals.items():
        stores, loads = (
            sum(own.mark_bytes or 0 for own in marked if own.mark in kinds)
            for kinds in (("spill", "save"), ("refill", "restore"))
        )
        depth = None if marked[0].loop_depth is None else max(own.loop_depth or 0 for own in marked)
        looped = None if depth is None else sum(own.mark_bytes or 0 for own in marked if own.loop_depth)
        lines.append(SpillLine(found.code.symbol, found.code.arch, *place, stores, loads, looped, depth))
    return tuple(lines)
