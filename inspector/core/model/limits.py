"""Limits on input, each well above anything real. docs/inputs.md states them for users."""

from inspector.core.model.errors import InputError

IMAGE_BYTES = 1 << 30  # one decompressed device image; the largest real one is 152 MB
UNPACKED_BYTES = 16 << 30  # all that is unpacked from one input
DOCUMENT_BYTES = 2 << 30  # a snapshot, which is parsed in one piece
NESTING = 8  # containers inside containers
MANGLED_LENGTH = 1 << 15  # the longest real name has 2,301 characters
DEMANGLED_LENGTH = 1 << 20  # and 12,926 once demangled
BRACKET_DEPTH = 48  # a name nested deeper is listed whole, without being split into arguments
LINE_BYTES = 1 << 18  # of a longer log line only both ends are read


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{what} would take {size >> 20:,} MiB, over the limit of {limit >> 20:,} MiB")
