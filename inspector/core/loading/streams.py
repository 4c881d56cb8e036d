"""Copies standard input and pipes into files, which several processes can then read."""

import os
from typing import BinaryIO

from inspector.core.model import limits
from inspector.core.model.errors import InputError
from inspector.core.model.paths import descriptor_of


def label(path: str) -> str:
    return "<stdin>" if path == "-" else path


class Spooler:
    def __init__(self) -> None:
        self._drained: set[object] = set()

    def copy(self, path: str, file: BinaryIO) -> None:
        """A second reading would find the stream empty, and take that for an input without any code."""
        descriptor = 0 if path == "-" else descriptor_of(path)
        identity = os.path.realpath(path) if descriptor is None else descriptor
        if identity in self._drained:
            raise InputError("it can be read only once; save one of the inputs as a file")
        self._drained.add(identity)
        # Without a buffer, a thread that still waits here holds no lock when the program ends.
        with open(path if descriptor is None else descriptor, "rb", 0, closefd=descriptor is None) as stream:
            while block := stream.read(1 << 20):
                limits.check_size("the piped input", file.tell(), limits.UNPACKED_BYTES)
                file.write(block)
