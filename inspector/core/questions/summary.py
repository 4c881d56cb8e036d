"""What does each input hold?"""

from inspector.core.analysis.build import Build
from inspector.core.analysis.summary import summary
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Question


class Summary(Question):
    """What each input holds."""

    follows_links = True

    def _wanted(self) -> Wanted:
        return Wanted(symbols=True, ptx=True)

    def _answer(self, build: Build) -> Answer:
        table = summary(build.sources, *build.missing_search.tables, build.missing_search.dependencies.scopes)
        table = table.having(name=table.column("source")).filter(self.filter).only(table.names)
        return Answer(table, empty=wording.NO_MATCH, layout="records")
