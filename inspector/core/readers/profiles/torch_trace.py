"""The trace that `torch.profiler` exports, in Chrome's format."""

import json
import math
from typing import Any

from inspector.core.model import limits
from inspector.core.model.errors import InputError, decoding
from inspector.core.model.records import Content
from inspector.core.readers.profiles.tally import Tally
from inspector.core.readers.reading import Reading


def _without_other_events(entry: dict[str, Any]) -> dict[str, Any] | None:
    """Most of a trace is about the host, and need not be kept."""
    return None if "ph" in entry and entry.get("cat") not in ("kernel", "Kernel") else entry


def read(reading: Reading) -> None:
    reading.recognised("PyTorch trace", Content.PROFILE)
    limits.check_size("the trace", reading.span.size, limits.DOCUMENT_BYTES)
    tally = Tally()
    with decoding("the trace"):
        document = json.load(reading.span.stream(), object_hook=_without_other_events)
        archs = {device.get("id"): _arch(device) for device in document.get("deviceProperties") or ()}
        for event in filter(None, document["traceEvents"]):
            details = event.get("args") or {}
            threads = math.prod(map(int, details["block"][:3])) if "block" in details else None
            shared = int(details["shared memory"]) if "shared memory" in details else None
            tally.add(
                str(event["name"]), archs.get(details.get("device")), round(event["dur"] * 1e3), (threads, shared)
            )
    if not list(tally):
        raise InputError("the trace holds no GPU kernels; record it with ProfilerActivity.CUDA")
    reading.findings.launches += tally


def _arch(device: dict[str, Any]) -> str | None:
    """ROCm's traces give AMD's GPUs a compute capability too, but it does not tell their architecture."""
    if "computeMajor" not in device or device.get("warpSize") == 64 or "AMD" in device.get("name", ""):
        return None
    return f"sm_{device['computeMajor']:d}{device['computeMinor']:d}"
