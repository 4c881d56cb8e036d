"""Many names in a few blocks of bytes, which cross a pipe at the speed of copying."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

import stringzilla

BLOCK = 4000  # names; also as many as one worker demangles at a time


class Packed(Sequence[str]):
    """Unpacked on first use. A process that only passes them on never pays for half a million strings."""

    def __init__(self, blocks: list[tuple[int, bytes]]) -> None:
        """Each block has its count, and names that each end in NUL."""
        self._blocks: list[tuple[int, bytes]] = blocks
        self._size = sum(count for count, _ in blocks)
        self._names: list[str] | None = None

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[str]:
        return iter(self._unpacked())

    def __getitem__(self, index: Any) -> Any:
        return self._unpacked()[index]

    def _unpacked(self) -> list[str]:
        blocks = self._blocks  # first, as another thread may be here too
        if self._names is None:
            names: list[str] = []
            for count, block in blocks:
                names += block.decode(errors="replace").split("\0")[:count]
            self._names, self._blocks = names, []
        return self._names


def in_blocks(names: Sequence[str]) -> Iterator[Sequence[str]]:
    """Those that are still packed stay so."""
    if isinstance(names, Packed) and (blocks := names._blocks):
        return (Packed([block]) for block in blocks)
    return (names[start : start + BLOCK] for start in range(0, len(names), BLOCK))


def chosen(names: Sequence[str], is_chosen: bytes) -> Iterator[str]:
    """Blocks that hold none of the chosen are not unpacked."""
    start = 0
    for block in in_blocks(names):
        own = is_chosen[start : start + len(block)]
        if 1 in own:
            yield from compress(block, own)
        start += len(own)


def _joined(names: Sequence[str]) -> bytes:
    text = "\0".join([*names, ""])
    if text.count("\0") > len(names):  # Only damage puts a NUL into a name.
        text = "\0".join([*(name.replace("\0", "?") for name in names), ""])
    return text.encode(errors="replace")


def holding(names: Sequence[str], find: Callable[[bytes], Iterable[tuple[int, int, int]]]) -> Iterator[tuple[int, str]]:
    """The index and text of each name that holds a match.

    `find` gives the pattern, start and end of each match in names that each end in NUL.
    """
    first = 0
    for block in in_blocks(names):
        blocks = block._blocks if isinstance(block, Packed) else []
        text = blocks[0][1] if blocks else _joined(block)
        native, index, end = stringzilla.Str(text), first, 0
        for _, hit, _ in find(text):
            if hit >= end:
                index += native.count(b"\0", end, hit)
                start, end = text.rfind(b"\0", 0, hit) + 1, native.find(b"\0", hit) + 1
                yield index, text[start : end - 1].decode(errors="replace")
                index += 1
        first += len(block)
