"""Tells whether a fat binary runs on one GPU without decompressing all its images.

They come from one source file, so they nearly always have the same kernels. The image that the GPU would load and the
largest other one are read. Only if those disagree, or if a kernel may be a stub, are the rest read too.
"""

from collections.abc import Sequence

from inspector.core.model.gpus import preference, runs_on
from inspector.core.model.records import Findings


def first_to_read(archs: Sequence[str], sizes: Sequence[int], gpu: str) -> list[int]:
    """The places of two images."""
    usable = [at for at, arch in enumerate(archs) if runs_on(arch, gpu)]
    chosen = sorted(usable, key=lambda at: (runs_on(archs[at], gpu) == "native", preference(archs[at])))[-1:]
    others = sorted(set(range(len(archs))) - set(chosen), key=lambda at: (archs[at].startswith("sm"), sizes[at], at))
    return [*chosen, *others[len(chosen) - 2 :]]


def kernels_by_image(findings: Findings) -> dict[int | None, dict[str, str | None]]:
    """By offset: each kernel and its body."""
    found: dict[int | None, dict[str, str | None]] = {}
    for symbol, kind, body, offset in findings.functions.fields("symbol", "kind", "body", "image_offset"):
        if kind == "kernel":
            found.setdefault(offset, {})[symbol] = body
    for kernel in findings.bare_kernels:
        found.setdefault(kernel.offset, {})[kernel.symbol] = kernel.body
    return found


def settle_it(loaded: dict[str, str | None], other: dict[str, str | None]) -> bool:
    """Whether two images make the rest needless. CUB puts a kernel that is empty on purpose into each source file."""
    doubtful = [symbol for symbol, body in loaded.items() if body in ("empty", "trap") and other.get(symbol) != "code"]
    return loaded.keys() == other.keys() and all("EmptyKernel" in symbol for symbol in doubtful)
