"""Listings of AMD code, with its loops and spills. The code object itself marks neither."""

import re

from inspector.core.analysis.code import disassemblers
from inspector.core.analysis.code.instructions import Instruction
from inspector.core.model.errors import InputError
from inspector.core.model.records import Code, Loop
from inspector.core.readers.device.natural_loops import natural_loops, outlines

_LINE = re.compile(r"^(?:\t(\S[^\n]*?) *// ([\dA-F]{8,16}):|; ([^\n]+):(\d{1,9})$)", re.MULTILINE)
_BRANCH = re.compile(r"s_(c?)branch\w* (\d+)")
# Buffer instructions reach the stack too, through a descriptor; HIP's own pointers use global and flat ones.
_STACK_ACCESS = re.compile(r"(?:scratch|buffer)_(load|store)_(?:dword(?:x(\d))?|b(\d+)|\w+) ")
_VARIABLE_ADDRESS = re.compile(r"offen|idxen|scratch_store\w+ v|scratch_load\w+ [^,]+, v")
_NO_DISASSEMBLER = "llvm-objdump was not found; ROCm and LLVM have it"


def listing(code: Code, spills_vectors: bool) -> tuple[list[Instruction], list[Loop] | None]:
    """Raises InputError if it cannot be disassembled."""
    options = ["-d", "-l", f"--mcpu={code.arch.partition(':')[0]}", f"--disassemble-symbols={code.symbol}"]
    output = disassemblers.disassemble(disassemblers.llvm_objdump(), [options], code.image, _NO_DISASSEMBLER)
    place: tuple[str | None, int | None] = None, None
    found: list[Instruction] = []
    first = None
    for text, address, file, line in _LINE.findall(output):
        if file:
            place = file, int(line) or None
            continue
        first = int(address, 16) if first is None else first
        if int(address, 16) - first < code.end:
            found.append(Instruction(int(address, 16) - first, text, *place))
    if not found:
        raise InputError(f"llvm-objdump does not know {code.arch}; use a newer one")
    return _marked(found, spills_vectors), _loops(found, code.end)


def _marked(instructions: list[Instruction], spills_vectors: bool) -> list[Instruction]:
    """A stack that is never indexed and passes no arguments holds no array, so it holds nothing but spills."""
    accesses = {at: match for at, own in enumerate(instructions) if (match := _STACK_ACCESS.match(own.instruction))}
    is_certain = spills_vectors and not (
        any(_VARIABLE_ADDRESS.search(match.string) for match in accesses.values())
        or any(own.instruction.startswith("s_swappc") for own in instructions)
    )
    marked = instructions.copy()
    for at, match in accesses.items():
        mark = {"store": "spill", "load": "refill"}[match[1]] if is_certain else "local"
        marked[at] = marked[at]._replace(
            mark=mark, mark_bytes=int(match[3]) // 8 if match[3] else 4 * int(match[2] or 1)
        )
    return marked


def _loops(instructions: list[Instruction], end: int) -> list[Loop] | None:
    """None if it jumps through a register, as a far branch does. Each instruction is a block of the graph."""
    offsets = [own.offset or 0 for own in instructions]
    numbers = {offset: number for number, offset in enumerate(offsets)}
    successors: list[list[int]] = []
    for number, own in enumerate(instructions):
        following = [number + 1] if number + 1 < len(instructions) else []
        if branch := _BRANCH.match(own.instruction):
            words = (int(branch[2]) + 0x8000) % 0x10000 - 0x8000
            target = numbers.get(offsets[number] + 4 + 4 * words)
            if target is None:
                return None
            successors.append([target, *following] if branch[1] else [target])
        elif own.instruction.startswith("s_setpc") and "s[30:31]" not in own.instruction:  # That pair returns.
            return None
        else:
            successors.append([] if own.instruction.startswith(("s_endpgm", "s_setpc")) else following)
    return outlines(natural_loops(successors), [*offsets, end])
