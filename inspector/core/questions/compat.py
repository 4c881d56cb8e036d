"""Will it run on this GPU?"""

from collections import Counter

from inspector.core.analysis.build import Build
from inspector.core.analysis.compat import compat
from inspector.core.model.gpus import MODELS, gpu_named
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Control, Question, Tab, option
from inspector.core.table.table import Table


class Compat(Question):
    """Whether each kernel runs on a GPU."""

    gpu: str = option(default="H100", help="such as sm_89, gfx90a, H100 or 'RTX 4090'", metavar="GPU", is_required=True)

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [Tab("Will it run?", cls(), [Control("gpu", "GPU", list(MODELS))])]

    def _wanted(self) -> Wanted:
        gpu_named(self.gpu)
        return Wanted(ptx=True)

    def _answer(self, build: Build) -> Answer:
        gpu = gpu_named(self.gpu)
        table = build.remembered(("compat", gpu), lambda: _table(build, gpu)).filter(self.filter, build.function_tables)
        counts = Counter(table.column("status"))
        conclusion = (
            f"On {gpu}: {counts['native']:,} native, {counts['jit']:,} by PTX JIT, {counts['none']:,} with no image"
        )
        if counts[None]:
            conclusion += f", {counts[None]:,} unknown (a log or snapshot does not list PTX)"
        shown = "status", "available" if counts["none"] else "arch", "source", "name"
        return Answer(table, shown, f"{conclusion}.", wording.no_functions(build))


def _table(build: Build, gpu: str) -> Table:
    build.named(symbol for source in build.sources for symbol, _ in source.findings.ptx_kernels)
    return compat(build.sources, build.function_names(), gpu)
