"""Which device functions are there, and what do they use?"""

from inspector.core.analysis import kernels
from inspector.core.analysis.build import Build
from inspector.core.model.figures import Shown, shown_in
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Question

SHOWN = ("arch", "kind", *shown_in(Shown.TABLE), "source", "name")


class Kernels(Question):
    """Device functions with their registers, stack, spills and shared memory."""

    makes_snapshots = True

    def _answer(self, build: Build) -> Answer:
        table = build.filtered(build.functions, self.filter).only(kernels.COLUMNS)
        return Answer(table, SHOWN, empty=wording.no_functions(build))
