"""Names of GPU architectures."""

import re
from functools import cache
from typing import Any, NamedTuple, TypeVar

Size = TypeVar("Size", int, Any)  # or an array of sizes
_NVIDIA = re.compile(r"(sm|compute)_(\d{1,3})(\d)([af]?)")


class Target(NamedTuple):
    major: int
    minor: int
    suffix: str  # "a": this GPU only; "f": this GPU's family
    virtual: bool  # PTX


@cache
def target(arch: str | None) -> Target | None:
    match = _NVIDIA.fullmatch(arch or "")
    return Target(int(match[2]), int(match[3]), match[4], match[1] == "compute") if match else None


def natural(text: str | None) -> list[tuple[int, str]]:
    """A sort key under which 8 precedes 16, sm_90 precedes sm_100, and gfx908 precedes gfx90a."""
    return [
        (len(piece) * (index % 2), piece) for index, piece in enumerate(re.split(r"((?<=gfx)[\da-f]+|\d+)", text or ""))
    ]


def ptx_last(arch: str) -> tuple[bool, list[tuple[int, str]]]:
    """A sort key that lists machine code before PTX."""
    return arch.startswith("compute"), natural(arch)


def reserved_shared_bytes(arch: str | None) -> int:
    """Linked code counts these in a function's shared memory, if that has room for them."""
    gpu = target(arch)
    return 1024 if gpu and gpu.major >= 9 else 0


def own_shared_bytes(linked_size: Size, reserved: Size) -> Size:
    """Shared memory as ptxas reports it."""
    return linked_size - reserved * (linked_size >= reserved)


@cache
def arch_matches(term: str, arch: str) -> bool:
    """By a filter's `arch:` term. sm_90 also finds sm_90a and gfx90a:xnack-, but sm_10 does not find sm_100."""
    values = term.replace(",", "|").split("|")
    return any(re.fullmatch(rf"(sm_|gfx)?{re.escape(value)}([af]?(:.*)?)", arch.lower()) for value in values)
