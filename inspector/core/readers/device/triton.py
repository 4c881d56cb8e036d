"""The JSON that Triton keeps beside each kernel's image. It has what the image lacks: the launch's configuration."""

import json
import os

from inspector.core.readers.reading import Reading

_LARGEST = 1 << 20
_IMAGES = ".cubin", ".hsaco"


def _beside(reading: Reading, ending: str) -> str | None:
    path = os.path.splitext(reading.own_path)[0] + ending if reading.own_path else None
    return path if path and os.path.isfile(path) else None


def is_assembled(reading: Reading) -> bool:
    """Whether PTX in a folder has its machine code beside it, as in Triton's cache or after `nvcc --keep`."""
    return reading.part.incidental and _beside(reading, ".cubin") is not None


def complete(reading: Reading) -> None:
    """Add the configuration to the kernel of an image that is a file of its own, and has been read."""
    path = _beside(reading, ".json") if (reading.own_path or "").endswith(_IMAGES) else None
    if path is None:
        return
    try:
        with open(path, "rb") as file:
            metadata = dict(json.loads(file.read(_LARGEST)))
    except (OSError, ValueError, TypeError, RecursionError):
        return  # It is some other program's file.
    keys = {"warps": "num_warps", "stages": "num_stages", "dynamic_shared_bytes": "shared"}
    figures = {column: metadata.get(key) for column, key in keys.items()}
    if not all(type(value) is int and 0 <= value < 1 << 31 for value in figures.values()):
        return
    functions = reading.findings.functions
    for index, symbol in enumerate(functions.column("symbol")):
        if symbol == metadata.get("name"):
            threads = int(metadata["num_warps"]) * (functions.column("wave_size")[index] or 32)
            functions.update(index, {**figures, "required_threads": threads})
