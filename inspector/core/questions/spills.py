"""Which functions spill, and on which source lines?"""

from collections import Counter
from itertools import compress

from inspector.core.analysis import kernels
from inspector.core.analysis.build import Build
from inspector.core.analysis.spill_lines import spill_lines
from inspector.core.model.figures import SPILLS
from inspector.core.model.phrases import counted
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.kernels import SHOWN
from inspector.core.questions.question import Answer, Question, Tab, option
from inspector.core.table.table import Table


class Spills(Question):
    """The functions that spill, worst first."""

    lines: bool = option(default=False, help="one row for each source line (needs -lineinfo)")

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [Tab("Spills", cls(), shown=(*SPILLS, "stack_bytes", "registers", "arch", "name"))]

    def _wanted(self) -> Wanted:
        return Wanted(spill_lines=self.lines)

    def _answer(self, build: Build) -> Answer:
        spilling = build.remembered(
            "spills", lambda: kernels.worst_first(build.table_of(kernels.spilling(build.merged)))
        )
        table = build.filtered(spilling, self.filter).only(kernels.COLUMNS)
        notes = _unknown_spills(build)
        if self.filter:
            empty = wording.NO_MATCH
        else:
            empty = "No function is known to spill." if notes else "No function spills."
        answer = Answer(table, SHOWN, empty=wording.no_functions(build, empty), notes=notes)
        return self._by_line(build, table, answer) if self.lines else answer

    def _by_line(self, build: Build, functions: Table, answer: Answer) -> Answer:
        table = spill_lines(build.sources, build.names)
        if self.filter.strip():
            chosen = set(functions.fields("symbol", "arch"))
            table = table.take([index for index, row in enumerate(table.fields("symbol", "arch")) if row in chosen])
        if None in table.column("file"):
            answer = answer._replace(notes=[*answer.notes, wording.NO_LINES])
        if len(functions):
            answer = answer._replace(
                empty="Source lines come from NVIDIA binaries built with -lineinfo, and these inputs hold none."
            )
        return answer._replace(
            content=table, shown=("spill_store_bytes", "spill_load_bytes", "arch", "file", "line", "name")
        )


def _unknown_spills(build: Build) -> list[str]:
    rows = build.merged.rows
    reasons = Counter(compress(rows.column("note"), kernels.unknown_spills(rows)))
    return [
        f"Spills are unknown for {counted(count, 'function')}: "
        f"{reason or 'the input does not state them; compile with -Xptxas -v, or open the binary'}."
        for reason, count in reasons.most_common()
    ]
