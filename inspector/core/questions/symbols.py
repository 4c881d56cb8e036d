"""Which symbols do the inputs define and use?"""

from inspector.core.analysis import symbols
from inspector.core.analysis.build import Build
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Question
from inspector.core.table.table import Rows


class Symbols(Question):
    """Host and device symbols, demangled."""

    def _wanted(self) -> Wanted:
        return Wanted(symbols=True)

    def _answer(self, build: Build) -> Answer:
        listed = list(symbols.listings(build.sources))
        rows: Rows
        if build.loader and not self.filter:
            rows = symbols.Stream(listed, build.names, build.loader)
        else:
            with build.workers() as loader:
                rows = symbols.table(listed, build.names, loader, self.filter)
        shown = "side", "defined", "binding", "source", "member", "name"
        return Answer(rows, shown, empty=wording.NO_MATCH if self.filter else "No symbols were found.")
