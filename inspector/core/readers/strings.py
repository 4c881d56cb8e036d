"""Names in tables of NUL-terminated strings."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
import stringzilla
from numpy.typing import NDArray

from inspector.core.model.errors import InputError
from inspector.core.table import name_blocks

_SCAN_BYTES = 1 << 18
_FEW = 40  # For so few names, setting ctypes up takes longer than it saves.
_OVERLAP = 64  # names may be this many times as long as their table
_OUTSIDE = "truncated or damaged: a name lies outside its string table"


def _check_length(total: int, table_size: int) -> None:
    if total > _OVERLAP * table_size + (1 << 20):
        raise InputError("damaged: the names overlap far more than a linker makes them")


def _string_at(table: bytes, offset: int) -> str:
    end = table.find(b"\0", offset)
    if end < 0:
        raise InputError(_OUTSIDE)
    return table[offset:end].decode(errors="replace")


def strings_at(table: bytes | memoryview, offsets: Sequence[int] | NDArray[Any], table_size: int = 0) -> list[str]:
    """The strings that start at the offsets. ctypes finds their ends three times as fast as `find` and a slice.

    If `table` holds more than string tables, `table_size` is their size.
    """
    if not len(offsets):
        return []
    if len(offsets) <= _FEW and type(table) is bytes and len(table) < _SCAN_BYTES:
        return [_string_at(table, int(offset)) for offset in offsets]
    starts = np.asarray(offsets, np.uint64)
    # This check is all that keeps ctypes inside the table.
    if stringzilla.find(memoryview(table)[min(int(starts.max()), len(table)) :], b"\0") < 0:
        raise InputError(_OUTSIDE)
    addresses = starts.astype(np.uintp) + np.frombuffer(table, np.uint8).ctypes.data
    pointers: Any = addresses.ctypes.data_as(ctypes.POINTER(ctypes.c_char_p))
    pieces: list[bytes] = []
    total = 0
    for first in range(0, len(starts), _OVERLAP):
        pieces += pointers[first : min(first + _OVERLAP, len(starts))]
        _check_length(total := total + sum(map(len, pieces[first:])), table_size or len(table))
    # A name that many architectures share is decoded, sent and kept once.
    distinct = dict.fromkeys(pieces)
    names = dict(zip(distinct, b"\0".join(distinct).decode(errors="replace").split("\0"), strict=False))
    return list(map(names.__getitem__, pieces))


def packed_strings(table: bytes | memoryview, offsets: NDArray[Any]) -> list[tuple[int, bytes]]:
    """Blocks for `Packed`. Linkers store most names in their symbols' order, so long stretches are copied whole."""
    characters, starts = np.frombuffer(table, np.uint8), offsets.astype(np.int64)
    found = [(characters[at : at + _SCAN_BYTES] == 0).nonzero()[0] + at for at in range(0, len(table), _SCAN_BYTES)]
    stops = np.concatenate([*found, [len(table)]])
    ends = stops.take(stops.searchsorted(starts), mode="clip") + 1
    if (ends > len(table)).any():
        raise InputError(_OUTSIDE)
    _check_length(int((ends - starts).sum()), len(table))
    blocks = []
    for first in range(0, len(starts), name_blocks.BLOCK):
        lows, highs = starts[first : first + name_blocks.BLOCK], ends[first : first + name_blocks.BLOCK]
        breaks = (lows[1:] != highs[:-1]).nonzero()[0]
        stretches = map(slice, [lows[0], *lows[breaks + 1].tolist()], [*highs[breaks].tolist(), highs[-1]])
        blocks.append((len(lows), b"".join(map(table.__getitem__, stretches))))
    return blocks
