"""Decompression of device images whose size is stated."""

import contextlib
import zlib
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.core import limits
from inspector.core.errors import InputError

_SMALL_BYTES = 32 << 20  # the buffer gives back what it has beyond this and does not need
_reused: list[NDArray[np.uint8]] = []


@cache
def _zstd() -> Any:
    import zstandard

    return zstandard.ZstdDecompressor()


def buffer(size: int) -> memoryview:
    """Room that is valid until the next call. Faulting in fresh pages would cost as much as decompressing."""
    limits.check_size("the decompressed image", size, limits.IMAGE_BYTES)
    needed = max(size, _SMALL_BYTES)
    if not _reused or needed > len(_reused[0]):
        _reused.clear()
        _reused.append(np.empty(needed, np.uint8))
    with contextlib.suppress(ValueError):  # something still refers to it
        _reused[0].resize(needed)
    return _reused[0][:size].data


def decompress(method: str | None, packed: memoryview, room: memoryview) -> memoryview:
    """Fill the room, and return it."""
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
