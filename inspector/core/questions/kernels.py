"""Which device functions are there, and what do they use?"""

from inspector.core.analysis import kernels
from inspector.core.analysis.build import Build
from inspector.core.model.figures import Shown, shown_in
from inspector.core.model.phrases import counted
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Question, Tab, option
from inspector.core.table.columns import distinct

SHOWN = ("arch", "kind", *shown_in(Shown.TABLE), "source", "name")


class Kernels(Question):
    """Device functions with their registers, stack, spills and shared memory."""

    loops: bool = option(default=False, help="add the spills in loops, which takes a little longer")
    makes_snapshots = reads_selectively = True

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [
            Tab(
                "Kernels",
                cls(),
                shown=("arch", "kind", "argument_count", "copies", "member", "name"),
                needs="no figures",
            )
        ]

    def _wanted(self) -> Wanted:
        return Wanted(loops=self.loops)

    def _answer(self, build: Build) -> Answer:
        # A snapshot that has loops is saved again with them.
        saved = [source.findings.functions.stored for source in build.sources if source.is_snapshot]
        with_loops = self.wanted().loops or any("loop_spill_bytes" in columns for columns in saved)
        table = build.filtered(build.functions, self.filter).only(
            kernels.public_columns(with_loops, build.has_launches)
        )
        count, archs = len(distinct(table.stored["symbol"])), sum(map(bool, distinct(table.stored["arch"])))
        conclusion = counted(count, "function") + (f" for {counted(archs, 'architecture')}." if archs else ".")
        return Answer(table, SHOWN, conclusion, empty=wording.no_functions(build))
