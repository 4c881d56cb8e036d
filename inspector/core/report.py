"""The Python API: one thin method for each question. See docs/python.md."""

import os

from inspector.core.analysis.build import Build
from inspector.core.questions.arguments import Arguments
from inspector.core.questions.code import Code
from inspector.core.questions.compat import Compat
from inspector.core.questions.diff import Diff
from inspector.core.questions.findings import Findings
from inspector.core.questions.kernels import Kernels
from inspector.core.questions.missing import Missing
from inspector.core.questions.occupancy import Occupancy
from inspector.core.questions.question import Question
from inspector.core.questions.sizes import Sizes
from inspector.core.questions.spills import Spills
from inspector.core.questions.summary import Summary
from inspector.core.questions.symbols import Symbols
from inspector.core.table.table import Table


class Report(Build):
    def _table(self, question: Question) -> Table:
        return question.ask(self).rows.whole()

    def findings(self, filter: str = "") -> Table:
        return self._table(Findings(filter=filter))

    def summary(self) -> Table:
        return self._table(Summary())

    def kernels(self, filter: str = "", loops: bool = False) -> Table:
        return self._table(Kernels(filter=filter, loops=loops))

    def spills(self, filter: str = "") -> Table:
        return self._table(Spills(filter=filter))

    def spill_lines(self, filter: str = "") -> Table:
        return self._table(Spills(lines=True, filter=filter))

    def arguments(self, figure: str = "spills", filter: str = "", headers: str = "", table: bool = False) -> Table:
        return self._table(Arguments(figure=figure, filter=filter, headers=os.fspath(headers), table=table))

    def code(self, filter: str = "") -> Table:
        return self._table(Code(filter=filter))

    def symbols(self, filter: str = "") -> Table:
        return self._table(Symbols(filter=filter))

    def occupancy(self, block_size: int | None = None, dynamic_shared_bytes: int = 0, filter: str = "") -> Table:
        return self._table(Occupancy(block_size=block_size, dynamic_shared_bytes=dynamic_shared_bytes, filter=filter))

    def sizes(self, by: str = "family", filter: str = "") -> Table:
        return self._table(Sizes(by=by, filter=filter))

    def compat(self, gpu: str, filter: str = "") -> Table:
        return self._table(Compat(gpu=gpu, filter=filter))

    def missing(self, filter: str = "") -> Table:
        return self._table(Missing(filter=filter))

    def unchecked(self, filter: str = "") -> Table:
        return self._table(Missing(unchecked=True, filter=filter))

    def missing_groups(self, filter: str = "") -> Table:
        return self._table(Missing(groups=True, filter=filter))

    def grid(self, family: str) -> Table:
        return self._table(Missing(grid=family))

    def hints(self, filter: str = "") -> Table:
        return self._table(Missing(hints=True, filter=filter))

    def fix(self, filter: str = "") -> str:
        return str(Missing(fix=True, filter=filter).ask(self).content)

    def diff(self, new: "Report", filter: str = "") -> Table:
        """The changes from this build to a newer one."""
        return Diff(filter=filter).ask(new.against(self)).rows.whole()
