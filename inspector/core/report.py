"""The Python API: one thin method for each question. See docs/python.md."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from inspector.core.analysis.build import Build
from inspector.core.questions.arguments import Arguments
from inspector.core.questions.check import Check
from inspector.core.questions.code import Code
from inspector.core.questions.compat import Compat
from inspector.core.questions.diff import Diff
from inspector.core.questions.findings import Findings
from inspector.core.questions.kernels import Kernels
from inspector.core.questions.missing import Missing
from inspector.core.questions.occupancy import Occupancy
from inspector.core.questions.question import Question
from inspector.core.questions.savings import Savings
from inspector.core.questions.sizes import Sizes
from inspector.core.questions.spills import Spills
from inspector.core.questions.summary import Summary
from inspector.core.questions.symbols import Symbols
from inspector.core.table.columns import Column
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

    def compat(self, gpu: str = "", filter: str = "") -> Table:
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

    def savings(self, filter: str = "", pick: Iterable[str] = ()) -> Table:
        return self._table(Savings(filter=filter, pick=tuple(pick)))

    def diff(self, new: "Report", filter: str = "", by: str = "function") -> Table:
        """The changes from this build to a newer one."""
        return Diff(filter=filter, by=by).ask(new.against(self)).rows.whole()

    def check(self, baseline: "Report | None" = None, filter: str = "", **rules: Any) -> "Verdict":
        """The rules are the command's options, such as `max_spill_bytes=0` or `gpu=["T4", "H100"]`."""
        if unknown := rules.keys() - Check.options.keys():
            raise TypeError(f"check() has no rule {min(unknown)!r}")
        gpus = rules.get("gpu") or ()
        rules["gpu"] = (gpus,) if isinstance(gpus, str) else tuple(gpus)
        rules.update({name: str(rules[name]) for name in ("max_size", "config") if rules.get(name) is not None})
        build = self.against(baseline)
        answer = Check(filter=filter, **rules).ask(build)
        return Verdict(answer.table.stored, 2 if build.problems else answer.status, [*answer.notes, *build.problems])


class Verdict(Table):
    """The violations. An empty table is no pass unless `passed` says so: something may not have been seen."""

    def __init__(self, columns: Mapping[str, Column], status: int, notes: list[str]) -> None:
        super().__init__(columns)
        self.status, self.passed, self.notes = status, status == 0, notes
