"""Decompression of one device image whose size is stated."""

import zlib
from functools import cache

import numpy as np
import zstandard
from numpy.typing import NDArray

from inspector.core import limits
from inspector.core.errors import InputError

_SMALL_BYTES = 48 << 20  # a larger buffer is kept only while large images follow each other
_reused: list[NDArray[np.uint8]] = []


@cache
def _zstd() -> zstandard.ZstdDecompressor:
    return zstandard.ZstdDecompressor()


def _buffer(size: int) -> memoryview:
    """Faulting in fresh pages for each image would cost nearly as much as decompressing it."""
    if not _reused or size > len(_reused[0]) or size <= _SMALL_BYTES < len(_reused[0]):
        _reused.clear()
        _reused.append(np.empty(_SMALL_BYTES if size <= _SMALL_BYTES else size * 3 // 2, np.uint8))
    return _reused[0][:size].data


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
        result = _buffer(size)
        result = result[: _zstd().stream_reader(packed).readinto(result)]
    if len(result) != size:
        raise InputError(f"damaged: the image decompresses to {len(result):,} bytes, not the stated {size:,}")
    return result
