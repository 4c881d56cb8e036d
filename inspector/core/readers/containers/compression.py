"""Decompression of device images whose size is stated."""

import contextlib
import threading
import zlib
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.core.model import limits
from inspector.core.model.errors import InputError, decoding

_ALIGNMENT = 64
_SMALL_BYTES = 32 << 20  # the buffer gives back what it has beyond this and does not need


class _Kept(threading.local):
    """Small inputs are read in the caller's thread, and a program may have several."""

    def __init__(self) -> None:
        self.room: NDArray[np.uint8] | None = None
        self.zstd: Any = None


_kept = _Kept()


def _zstd() -> Any:
    if _kept.zstd is None:
        import zstandard

        _kept.zstd = zstandard.ZstdDecompressor()
    return _kept.zstd


def buffer(size: int) -> memoryview:
    """Room that is valid until the next call. Faulting in fresh pages would cost as much as decompressing."""
    limits.check_size("the decompressed image", size, limits.IMAGE_BYTES)
    needed = max(size, _SMALL_BYTES)
    if _kept.room is None or needed > len(_kept.room):
        _kept.room = None  # first, so that the two are never held at once
        _kept.room = np.empty(needed, np.uint8)
    with contextlib.suppress(ValueError):  # something still refers to it
        _kept.room.resize(needed)
    return _kept.room[:size].data


def buffer_for(sizes: Sequence[int]) -> tuple[memoryview, list[int]]:
    """Room for several images, and where each starts."""
    starts = [0, *accumulate(size + -size % _ALIGNMENT for size in sizes[:-1])]
    return buffer(starts[-1] + sizes[-1]), starts


def decompress(method: str | None, packed: memoryview, room: memoryview) -> memoryview:
    """Fill the room, and return it."""
    with decoding("the compressed image"):
        if method == "lz4":
            import cramjam

            size = cramjam.lz4.decompress_block_into(packed, room, output_len=len(room))
        elif method == "zstd":
            size = _zstd().stream_reader(packed).readinto(room)
        else:
            plain = zlib.decompressobj().decompress(packed, len(room) or 1) if method == "zlib" else packed
            size = len(plain)
            room[:size] = plain
    if size != len(room):
        raise InputError(f"damaged: the image decompresses to {size:,} bytes, not the stated {len(room):,}")
    return room
