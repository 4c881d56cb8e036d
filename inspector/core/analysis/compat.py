"""Whether each kernel of each binary runs on a given GPU."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspector.core.loading.naming import Names
from inspector.core.model import drivers
from inspector.core.model.arch import ptx_last
from inspector.core.model.gpus import preference, runs_on
from inspector.core.model.records import Source
from inspector.core.table.table import Table

COLUMNS = (
    "symbol", "name", "family", "status", "arch", "available", "source", "binary", "min_driver", "min_cuda",
    "driver_reason", "member",
)  # fmt: skip
STATUSES = "none", "stub", None, "jit", "native"  # worst first
Images = frozenset[tuple[str | None, str | None]]  # of one kernel: each architecture, and the body that it has there


class Binary(NamedTuple):
    source: Source
    member: str | None
    kernels: dict[str, Images]
    needs: dict[str, tuple[int, str]]  # by architecture: the release of CUDA that the driver must have, and why

    @property
    def label(self) -> str:
        return self.member or self.source.label

    def judge(self, images: Images, gpu: str) -> tuple[str | None, str | None]:
        """The status, and the architecture that the driver would choose."""
        for status in ("native", "jit"):
            if usable := [arch for arch, _ in images if arch and runs_on(arch, gpu) == status]:
                chosen = max(usable, key=preference)
                is_stub = all(body in ("empty", "trap") for arch, body in images if arch == chosen)
                return "stub" if is_stub and any(body == "code" for _, body in images) else status, chosen
        # A log or a snapshot does not list PTX, so it can show only what does run.
        return "none" if self.source.is_binary else None, None

    def statuses(self, gpu: str) -> Counter[str | None]:
        counts: Counter[str | None] = Counter()
        for images, count in Counter(self.kernels.values()).items():
            counts[self.judge(images, gpu)[0]] += count
        return counts

    def driver(self, arch: str | None, gpu: str) -> tuple[int | None, str | None, str | None]:
        """The oldest that loads an image: its branch, its release of CUDA, and the reason."""
        if arch is None or arch not in self.needs:
            return None, None, None
        release, reason = max(self.needs[arch], drivers.for_gpu(gpu), key=lambda need: need[0])
        return drivers.branch(release), drivers.release_name(release), reason


def binaries(sources: Sequence[Source]) -> Iterator[Binary]:
    for source in sources:
        findings, binary_of = source.findings, source.findings.binary_finder()
        kernels: dict[str | None, dict[str, set[tuple[str | None, str | None]]]] = {}
        for symbol, arch, kind, body, binary in findings.functions.fields("symbol", "arch", "kind", "body", "binary"):
            if kind != "device":
                kernels.setdefault(binary, {}).setdefault(symbol, set()).add((arch, body))
        for symbol, arch, member, body, _ in findings.bare_kernels:
            kernels.setdefault(binary_of(member), {}).setdefault(symbol, set()).add((arch, body))
        needs: dict[str | None, dict[str, tuple[int, str]]] = {}
        for member, arch, cuda, reason in sorted(findings.requirements, key=lambda requirement: requirement[2:]):
            needs.setdefault(binary_of(member), {})[arch] = cuda, reason
        for member, own in kernels.items():
            yield Binary(
                source, member, {symbol: frozenset(images) for symbol, images in own.items()}, needs.get(member, {})
            )


def compat(found: Sequence[Binary], names: Names, gpu: str) -> Table:
    """Kernels that cannot run come first. `arch` is the image that the driver would choose."""
    rows = []
    for binary in found:
        verdicts = {}
        for images in set(binary.kernels.values()):
            status, arch = binary.judge(images, gpu)
            available = sorted({own for own, _ in images if own}, key=ptx_last)
            verdicts[images] = (
                status,
                arch,
                available,
                binary.source.label,
                binary.label,
                *binary.driver(arch, gpu),
                binary.member,
            )
        rows += [
            (symbol, names.name[symbol], names.family[symbol], *verdicts[images])
            for symbol, images in binary.kernels.items()
        ]
    return Table.of(COLUMNS, sorted(rows, key=lambda row: (STATUSES.index(row[3]), row[1], row[0])))


def verdict(counts: Counter[str | None]) -> str:
    """Of one binary, in a word and what qualifies it."""
    total = counts.total()
    if counts["none"]:
        return "none" if counts["none"] == total else f"partial ({counts['none']:,} of {total:,} lack an image)"
    if counts[None] or counts["stub"] == total:
        return "unknown" if counts[None] else "stub"
    stubs = f" ({counts['stub']:,} of {total:,} are stubs)" if counts["stub"] else ""
    return ("jit" if counts["jit"] else "native") + stubs
