"""Listings of SASS and of PTX."""

import re
from bisect import bisect_right

from inspector.core.analysis.code import disassemblers
from inspector.core.analysis.code.instructions import Instruction
from inspector.core.model.records import Code

_INSTRUCTION = re.compile(r"^(?:\s+/\*([\da-f]+)\*/ +([^;\n]*);(?:[^|\n]*\| *(\d+))?|((?:\.L|\$)\S+):)", re.MULTILINE)
_LABEL = re.compile(r"`\(([^()]+)\)")
_ANNOTATION = re.compile(r' *\(\*"[^"]*"\*\)')
_NO_DISASSEMBLER = "nvdisasm was not found; NVIDIA's package nvidia-cuda-nvdisasm has it for Linux and Windows"


def sass(code: Code) -> list[Instruction]:
    """Raises InputError if it cannot be disassembled."""
    plain = ["-c", "-fun", str(code.symbol_index)]
    options = [*plain, "-plr", "-lrm", "count"], plain  # Live registers cannot be had for all code.
    output = disassemblers.disassemble(disassemblers.nvdisasm(), options, code.image, _NO_DISASSEMBLER)
    found: dict[int, tuple[str, int | None]] = {}
    labels: dict[str, str] = {}
    waiting = []  # labels, until their instruction comes
    for offset, text, live, label in _INSTRUCTION.findall(output):
        if label:
            waiting.append(label)
            continue
        labels.update(dict.fromkeys(waiting, f"0x{offset}"))
        waiting.clear()
        found.setdefault(int(offset, 16), (" ".join(_ANNOTATION.sub("", text).split()), int(live) if live else None))
    listed = [
        Instruction(offset, _LABEL.sub(lambda label: labels.get(label[1], label[0]), text), live_registers=live)
        for offset, (text, live) in found.items()
        if code.start <= offset < code.end
    ]
    while listed and listed[-1].instruction == "NOP":
        listed.pop()
    return _annotated(listed, code)


def outline(code: Code) -> list[Instruction]:
    """What can be shown without a disassembler: the accesses to local memory, and where loops and lines begin."""
    edges = {offset for loop in code.loops or () for start, end in loop.ranges for offset in (start, end - 16)}
    texts = dict.fromkeys({code.start, *edges, *(row[0] for row in code.lines if code.start <= row[0] < code.end)}, "…")
    texts.update({offset: f"({width} bytes of local memory)" for offset, _, width in code.marks})
    return _annotated([Instruction(offset, texts[offset]) for offset in sorted(texts)], code)


def _annotated(instructions: list[Instruction], code: Code) -> list[Instruction]:
    marks = {offset: (kind, width) for offset, kind, width in code.marks}
    starts = [row[0] for row in code.lines]
    result = []
    for own in instructions:
        row = bisect_right(starts, own.offset or 0)
        file, line = code.lines[row - 1][1:] if row else (None, None)
        mark, width = marks.get(own.offset or 0, (None, None))
        result.append(own._replace(file=file, line=line, mark=mark, mark_bytes=width))
    return result


def ptx(code: Code) -> list[Instruction]:
    files = dict(re.findall(r'\.file\s+(\d+)\s+"([^"\n]*)"', code.image.decode(errors="replace")))
    place: tuple[str | None, int | None] = None, None
    result = []
    for text in map(str.strip, code.image[code.start : code.end].decode(errors="replace").split("\n")):
        if location := re.match(r"\.loc\s+(\d+)\s+(\d{1,9})", text):
            place = files.get(location[1]), int(location[2])
        elif text:
            mark = "array" if re.search(r"\b(?:ld|st)\.local", text) else None
            result.append(Instruction(None, " ".join(text.split()), *place, mark))
    return result
