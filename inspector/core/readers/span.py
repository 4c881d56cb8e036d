"""Bounds-checked access to a range of a file or of memory."""

from __future__ import annotations

import io
import mmap
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from inspector.core.model.errors import InputError

_MAP_FROM = 1 << 18  # below this a read is cheaper than a mapping
_READ_WHOLE_BELOW = 1 << 16
_SCAN_BYTES = 1 << 19
_CHANGED = "the file changed while it was being read"


class Span:
    """A file is mapped a piece at a time, so that memory holds only the pieces in use."""

    def __init__(self, backing: BinaryIO | memoryview, offset: int, size: int, memory_start: int = 0) -> None:
        """Memory that holds only a piece of a file begins at `memory_start` in that file."""
        self._backing, self.offset, self.size, self._memory_start = backing, offset, size, memory_start

    @classmethod
    def of_file(cls, file: BinaryIO, offset: int, size: int) -> Span:
        """A short range is read at once, which is cheaper than reading each of its headers and tables."""
        span = cls(file, offset, size)
        return span.in_memory() if size < _READ_WHOLE_BELOW else span

    @classmethod
    def over(cls, data: bytes | memoryview) -> Span:
        return cls(memoryview(data), 0, len(data))

    def in_memory(self) -> Span:
        """The same range, which outlasts the closing of its file."""
        if isinstance(self._backing, memoryview):
            return self
        return Span(self.whole(), self.offset, self.size, self.offset)

    def check(self, offset: int, size: int, what: str) -> None:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise InputError(
                f"truncated or damaged: {what} needs bytes {offset:,} to {offset + size:,}, "
                f"but the data ends at {self.size:,}"
            )

    def part(self, offset: int, size: int, what: str) -> Span:
        self.check(offset, size, what)
        return Span(self._backing, self.offset + offset, size, self._memory_start)

    def view(self, offset: int, size: int, what: str) -> memoryview:
        self.check(offset, size, what)
        start = self.offset + offset - self._memory_start
        if isinstance(self._backing, memoryview):
            return self._backing[start : start + size]
        if size < _MAP_FROM:
            self._backing.seek(start)
            data = self._backing.read(size)
            if len(data) < size:
                raise InputError(_CHANGED)
            return memoryview(data)
        slack = start % mmap.ALLOCATIONGRANULARITY
        mapping = mmap.mmap(self._backing.fileno(), size + slack, access=mmap.ACCESS_READ, offset=start - slack)
        return memoryview(mapping)[slack:]

    def copy_to(self, room: memoryview, offset: int) -> None:
        self.check(offset, len(room), "data")
        if isinstance(self._backing, memoryview):
            room[:] = self.view(offset, len(room), "data")
        else:
            self._backing.seek(self.offset + offset)
            if self._backing.readinto(room) != len(room):  # type: ignore[attr-defined]
                raise InputError(_CHANGED)

    def whole(self) -> memoryview:
        return self.view(0, self.size, "the content")

    def read(self, offset: int, size: int, what: str) -> bytes:
        return self.view(offset, size, what).tobytes()

    def head(self, size: int, offset: int = 0) -> bytes:
        """Up to `size` bytes."""
        return self.read(offset, min(size, self.size - offset), "the header") if offset < self.size else b""

    def unpack(self, layout: str, offset: int, what: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.view(offset, struct.calcsize(layout), what))

    def find_all(self, needle: bytes) -> Iterator[int]:
        import stringzilla

        room = memoryview(bytearray(min(_SCAN_BYTES + len(needle) - 1, self.size)))  # copying beats mapping
        for start in range(0, self.size, _SCAN_BYTES):
            self.copy_to(room[: self.size - start], start)
            piece = stringzilla.Str(room[: self.size - start])
            position = -1
            while (position := piece.find(needle, position + 1)) >= 0:
                yield start + position

    def stream(self) -> BinaryIO:
        return io.BufferedReader(_Stream(self))


class _Stream(io.RawIOBase):
    """A span as a file, for libraries that want one."""

    def __init__(self, span: Span) -> None:
        self._span, self._position = span, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._span.size)[whence]
        if position < 0:
            raise OSError("seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self._span.size - self._position, 1 << 30)  # the most that one read gives
        if size <= 0:
            return 0
        self._span.copy_to(memoryview(buffer)[:size], self._position)
        self._position += size
        return size
