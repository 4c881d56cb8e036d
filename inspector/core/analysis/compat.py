"""Whether each kernel runs on a given GPU."""

from collections.abc import Sequence
from functools import cache

from inspector.core.loading.naming import Names
from inspector.core.model.arch import ptx_last
from inspector.core.model.gpus import runs_on
from inspector.core.model.records import Source
from inspector.core.table.table import Table

COLUMNS = ("symbol", "name", "family", "status", "arch", "available", "source")
_ORDER = ("none", None, "jit", "native")


def available(sources: Sequence[Source]) -> dict[str, dict[str, set[str | None]]]:
    """By source and kernel: the architectures that it was built for."""
    result: dict[str, dict[str, set[str | None]]] = {}
    for source in sources:
        kernels = result[source.label] = {}
        built = [row[:2] for row in source.findings.functions.fields("symbol", "arch", "kind") if row[2] != "device"]
        for symbol, arch in (*built, *source.findings.ptx_kernels):
            kernels.setdefault(symbol, set()).add(arch)
    return result


def compat(sources: Sequence[Source], names: Names, gpu: str) -> Table:
    """Kernels that cannot run come first. `arch` is the image that the driver would choose."""

    @cache
    def judge(archs: frozenset[str | None], complete: bool) -> tuple[str | None, str | None, list[str]]:
        listed = sorted(filter(None, archs), key=ptx_last)
        for status in ("native", "jit"):
            if usable := [arch for arch in listed if runs_on(arch, gpu) == status]:
                return status, usable[-1], listed
        # A log or a snapshot does not list PTX, so it can show only what does run.
        return "none" if complete else None, None, listed

    complete = {source.label: source.is_binary for source in sources}
    rows = [
        (symbol, names.name[symbol], names.family[symbol], *judge(frozenset(archs), complete[label]), label)
        for label, kernels in available(sources).items()
        for symbol, archs in kernels.items()
    ]
    return Table.of(COLUMNS, sorted(rows, key=lambda row: (_ORDER.index(row[3]), row[1], row[0])))
