"""Decompression of one device image whose size is stated."""

import zlib
from functools import cache

import numpy as np
import zstandard
from numpy.typing import NDArray

from inspector.core import limits
from inspector.core.errors import InputError

_REUSED_BYTES = 48 << 20


@cache
def _zstd() -> zstandard.ZstdDecompressor:
    return zstandard.ZstdDecompressor()


@cache
def _reused() -> NDArray[np.uint8]:
    # Faulting in fresh pages for each image would cost a third as much as decompressing it.
    return np.empty(_REUSED_BYTES, np.uint8)


def release() -> None:
    _reused.cache_clear()


def decompress(method: str, packed: memoryview, size: int) -> memoryview:
    """The result is valid until the next call."""
    limits.check_size("the decompressed image", size, limits.IMAGE_BYTES)
    if method == "lz4":
        import lz4.block

        if size > 255 * len(packed):  # more than the format can expand
            raise InputError(f"damaged: {len(packed):,} bytes of LZ4 cannot hold {size:,}")
        result = memoryview(lz4.block.decompress(packed, uncompressed_size=size))
    elif method == "zlib":
        result = memoryview(zlib.decompressobj().decompress(packed, size or 1))
    else:
        if size > _REUSED_BYTES:
            release()
        result = (_reused()[:size] if size <= _REUSED_BYTES else np.empty(size, np.uint8)).data
        result = result[: _zstd().stream_reader(packed).readinto(result)]
    if len(result) != size:
        raise InputError(f"damaged: the image decompresses to {len(result):,} bytes, not the stated {size:,}")
    return result
