"""What a listing is made of."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from inspector.core.model.records import Loop

SPILL_MARKS = "spill", "refill", "save", "restore"
_CLASSES = {
    "tensor": r"\w*MMA\w*|v_\w*(mfma|wmma|smfmac)\w*|w?mma|wgmma|tcgen05",
    "FP64": r"D(ADD|MUL|FMA|SETP|MNMX|SET)|v_\w*_f64\w*",
    "local": r"(LD|ST)L|scratch_\w+",
    "shared": r"(LD|ST)SM?|ATOMS|ds_\w+",
    "global": r"(LD|ST|ATOM|RED)G?|LDGSTS|UTMA\w+|UBLK\w+|T(EX|LD4?)S?|SU(LD|ST)|(global|flat|buffer|image)_\w+|ld|st",
}


class Instruction(NamedTuple):
    offset: int | None  # None in PTX
    instruction: str
    file: str | None = None
    line: int | None = None
    mark: str | None = None  # one of SPILL_MARKS; "array"; or "local" for an access that may be either
    mark_bytes: int | None = None
    loop_depth: int | None = None
    live_registers: int | None = None


class LoopFacts(NamedTuple):
    depth: int
    first: int  # the index of an instruction
    last: int
    instructions: int
    spill_bytes: int
    mix: dict[str, int]  # by class of instruction

    def __str__(self) -> str:
        parts = [f"{count:,} {name}" for name, count in self.mix.items()]
        parts += [f"{self.spill_bytes:,} bytes of spills"] if self.spill_bytes else []
        size = f", {self.instructions:,} instructions" if self.instructions else ""
        return f"loop of depth {self.depth}{size}" + (f": {', '.join(parts)}" if parts else "")


@cache
def _class_of(opcode: str) -> str | None:
    return next((name for name, pattern in _CLASSES.items() if re.fullmatch(pattern, opcode)), None)


def _classified(instruction: Instruction) -> str | None:
    if instruction.mark:
        return "local"
    opcode = re.match(r"(?:@\S+\s+)?(\w*)", instruction.instruction)
    return _class_of(opcode[1]) if opcode else None


def in_loops(instructions: list[Instruction], loops: Sequence[Loop]) -> tuple[list[Instruction], list[LoopFacts]]:
    """The instructions with their depths, and what each loop holds, its inner loops included."""
    offsets = [instruction.offset or 0 for instruction in instructions]
    classes = list(map(_classified, instructions))
    depths, facts = [0] * len(instructions), []
    for loop in loops:
        inside = [
            at for start, end in loop.ranges for at in range(bisect_left(offsets, start), bisect_left(offsets, end))
        ]
        for at in inside:
            depths[at] = max(depths[at], loop.depth)
        counts = Counter(map(classes.__getitem__, inside))
        spilled = sum(instructions[at].mark_bytes or 0 for at in inside if instructions[at].mark in SPILL_MARKS)
        mix = {name: counts[name] for name in _CLASSES if counts[name]}
        if inside:
            facts.append(LoopFacts(loop.depth, inside[0], inside[-1], len(inside), spilled, mix))
    deepened = [own._replace(loop_depth=depth) for own, depth in zip(instructions, depths, strict=True)]
    return deepened, sorted(facts, key=lambda loop: (loop.first, loop.depth))
