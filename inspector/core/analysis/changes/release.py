"""What two builds hold as a whole: their architectures, their families and their size."""

from typing import NamedTuple

from inspector.core.analysis.build import Build
from inspector.core.model.arch import ptx_last, target
from inspector.core.table.columns import distinct


class Release(NamedTuple):
    archs: dict[str | None, set[str]]  # by member of a package; None is the whole build
    sizes: dict[str, int]  # by binary
    file_bytes: int | None  # None unless all inputs are binaries

    @staticmethod
    def of(build: Build) -> "Release":
        archs: dict[str | None, set[str]] = {None: set()}
        sizes = {}
        for source in build.sources:
            findings, binary_of = source.findings, source.findings.binary_finder()
            places = set(findings.functions.fields("binary", "arch"))
            places.update((binary_of(kernel.member), kernel.arch) for kernel in findings.bare_kernels)
            for binary, arch in places:
                if arch:
                    archs[None].add(arch)
                    archs.setdefault(binary, set()).add(arch)
            if source.is_binary:
                sizes.update({one.member: one.size for one in findings.packed} or {source.label: source.size})
        binaries = [source.size for source in build.sources if source.is_binary]
        return Release(archs, sizes, sum(binaries) if binaries else None)

    def lacks(self, other: "Release") -> list[tuple[str | None, str]]:
        """The architectures that only the other has, each with its binary unless the whole build lacks it."""
        if not self.archs[None]:  # Some logs name none.
            return []
        found: dict[tuple[str | None, str], None] = {}
        for binary in (binary for binary in other.archs if binary in self.archs):
            for arch in sorted(other.archs[binary] - self.archs[binary], key=ptx_last):
                is_unseen = arch.startswith("compute") and self.file_bytes is None  # Logs and snapshots list no PTX.
                if not is_unseen and (None, arch) not in found:
                    found[binary, arch] = None
        return list(found)

    def replaces(self, binary: str | None, arch: str) -> bool:
        """Whether it has other machine code for that very GPU, as sm_90a is for sm_90."""
        gpu = target(arch)
        others = filter(None, map(target, self.archs[binary]))
        return gpu is not None and not gpu.virtual and any(own[:2] == gpu[:2] and not own.virtual for own in others)


def families(build: Build) -> set[str]:
    return set(map(build.function_names().family.__getitem__, distinct(build.compiled.rows.stored["symbol"])))
