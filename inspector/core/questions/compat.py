"""Will it run on this GPU?"""

import os
from collections import Counter

from inspector.core.analysis.build import Build
from inspector.core.analysis.compat import Binary, compat, verdict
from inspector.core.model.arch import natural, target
from inspector.core.model.gpus import COMMON, MODELS, gpu_named
from inspector.core.model.phrases import counted, first_of, listed
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Control, Question, Tab, option
from inspector.core.table import query
from inspector.core.table.table import Table

_OWN_FIELDS = {"status", "arch", "source", "binary", "member", "family"}
_MOST_BINARIES = 12  # that the conclusion names


class Compat(Question):
    """Whether each kernel runs on a GPU; without one, a matrix of binaries against GPUs."""

    gpu: str = option(default="", help="such as sm_89, gfx90a, H100 or 'NVIDIA GH200 480GB'", metavar="GPU")

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [Tab("Will it run?", cls(), [Control("gpu", "GPU", ["", *MODELS], unset="All GPUs")], needs="functions")]

    def _wanted(self) -> Wanted:
        gpu = gpu_named(self.gpu) if self.gpu.strip() else None
        # A filter on figures is about the rows of all architectures.
        return Wanted(ptx=True, gpu=gpu if query.fields(self.filter) <= _OWN_FIELDS else None)

    def _answer(self, build: Build) -> Answer:
        if not self.gpu.strip():
            return self._matrix(build)
        gpu = gpu_named(self.gpu)
        table = self.on(build, gpu)
        counts = Counter(table.column("status"))
        shown = "status", "available" if counts["none"] else "arch", "min_driver", "binary", "name"
        return Answer(table, shown, _conclusion(table, gpu), wording.no_functions(build))

    def on(self, build: Build, gpu: str) -> Table:
        def make() -> Table:
            return compat(build.binaries, build.named(symbol for one in build.binaries for symbol in one.kernels), gpu)

        return build.remembered(("compat", gpu), make).filter(self.filter, build.function_tables)

    def _matrix(self, build: Build) -> Answer:
        binaries = build.binaries
        archs = {arch for binary in binaries for images in set(binary.kernels.values()) for arch, _ in images if arch}
        built = {f"sm_{gpu.major}{gpu.minor}" if (gpu := target(arch)) else arch.partition(":")[0] for arch in archs}
        vendors = {"sm" if gpu.startswith("sm") else "gf" for gpu in built}
        own = [gpu for gpu in built if gpu[-1:].isalnum() and gpu.startswith(("sm", "gfx")) and "generic" not in gpu]
        gpus = sorted({*own, *(gpu for gpu in COMMON if gpu[:2] in vendors)}, key=natural)
        if self.filter.strip() and gpus:
            chosen = set(self.on(build, gpus[-1]).fields("binary", "symbol"))
            binaries = [_only(binary, chosen) for binary in binaries]
        binaries = [binary for binary in binaries if binary.kernels and gpus]
        rows = [(one.label, len(one.kernels), *(verdict(one.statuses(gpu)) for gpu in gpus)) for one in binaries]
        table = Table.of(("binary", "kernels", *gpus), rows)
        failing = [gpu for gpu in gpus if any(text.startswith(("none", "partial")) for text in table.column(gpu))]
        doubtful = [gpu for gpu in gpus if gpu not in failing and "unknown" in table.column(gpu)]
        sentences = []
        if working := [gpu for gpu in gpus if gpu not in failing + doubtful]:
            sentences.append(f"Every kernel has an image for {listed(working, 20)}.")
        if failing:
            sentences.append(f"Some have none for {listed(failing, 20)}.")
        if doubtful:
            sentences.append(f"A log or a snapshot does not list PTX, so it cannot tell for {listed(doubtful, 20)}.")
        if any("stubs" in text for gpu in gpus for text in table.column(gpu)):
            sentences.append("A star marks where some kernels are stubs.")
        return Answer(table, conclusion=" ".join(sentences), empty=wording.no_functions(build), layout="matrix")


def _only(binary: Binary, chosen: set[tuple[str, str]]) -> Binary:
    return binary._replace(
        kernels={name: own for name, own in binary.kernels.items() if (binary.label, name) in chosen}
    )


def _conclusion(table: Table, gpu: str) -> str:
    """The verdict, and then a line for each binary."""
    by_binary: dict[str, Counter[str | None]] = {}
    needs: dict[str, set[tuple[str, int | None, str]]] = {}
    for (binary, status, *need), count in Counter(
        table.fields("binary", "status", "min_cuda", "min_driver", "driver_reason")
    ).items():
        by_binary.setdefault(binary, Counter())[status] += count
        if need[0]:
            needs.setdefault(binary, set()).add(tuple(need))
    counts = sum(by_binary.values(), Counter())
    parts = [f"{counts['native']:,} native", f"{counts['jit']:,} by PTX JIT", f"{counts['none']:,} with no image"]
    if counts["stub"]:
        parts.append(f"{counted(counts['stub'], 'stub')} whose body was compiled out")
    if counts[None]:
        parts.append(f"{counts[None]:,} unknown (a log or snapshot does not list PTX)")
    text = f"On {gpu}: {', '.join(parts)}."
    if len(by_binary) == 1:
        return " ".join([text, *(f"It needs {_driver(own)}." for own in needs.values())])
    if failing := sum(own["none"] == own.total() for own in by_binary.values()):
        text = (
            f"{failing:,} of {len(by_binary):,} binaries {'has' if failing == 1 else 'have'} no image at all for "
            f"{gpu}. {text}"
        )
    lines = [
        f"  {os.path.basename(binary)}: {verdict(own)}"
        + (f"; needs {_driver(needs[binary])}" if binary in needs else "")
        for binary, own in by_binary.items()
    ]
    return "\n".join([text, *first_of(lines, _MOST_BINARIES, "  and {:,} more")])


def _driver(needs: set[tuple[str, int | None, str]]) -> str:
    release, branch, reason = max(needs, key=lambda need: natural(need[0]))
    driver = f"driver {branch} (CUDA {release})" if branch else f"a driver for CUDA {release}"
    return f"{driver} or later, for {reason}"
