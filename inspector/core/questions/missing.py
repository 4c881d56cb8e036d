"""Why does this not link or load?"""

from collections import Counter

from inspector.core.analysis.build import Build
from inspector.core.analysis.missing import fix, groups, hints, runtime
from inspector.core.analysis.missing.search import MissingSearch
from inspector.core.analysis.missing.table import PRIVATE
from inspector.core.model.errors import InputError
from inspector.core.model.phrases import counted, first_of
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Question, Tab, option
from inspector.core.table.table import Table

_PRIVATE = *PRIVATE, "lines", "verdict"


class Missing(Question):
    """Undefined symbols with their causes and fixes."""

    groups: bool = option(default=False, help="one row for each family and cause", is_view=True)
    fix: bool = option(default=False, help="print C++ explicit instantiations", is_view=True)
    grid: str = option(
        default="", help="the family's defined, missing and unreferenced combinations", metavar="FAMILY", is_view=True
    )
    hints: bool = option(default=False, help="gaps that nothing references; these are guesses", is_view=True)
    unchecked: bool = option(default=False, help="symbols that an absent dependency might define", is_view=True)
    follows_links = True

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [
            Tab("Unchecked", cls(unchecked=True), shown=("detail", "source", "name"), is_about_links=True),
            Tab("Hints", cls(hints=True), is_about_links=True),
        ]

    def _wanted(self) -> Wanted:
        if self.grid and self.filter:
            raise InputError("--grid shows a whole family, and takes no filter")
        return Wanted(symbols=True, ptx=self.hints)

    def draft(self, build: Build) -> Answer | None:
        return self._of_hints(_hints(build, with_host=False)) if self.hints else None

    def _of_hints(self, table: Table) -> Answer:
        return Answer(table.filter(self.filter), ("kind", "name", "detail"), empty="No hints.", layout="records")

    def _answer(self, build: Build) -> Answer:
        search = build.missing_search
        if self.hints:
            return self._of_hints(build.remembered("hints", lambda: _hints(build, with_host=True)))
        if self.grid:
            if self.grid not in search.tables[0].column("family"):
                raise InputError(f"nothing is missing from a family called {self.grid!r}")
            return Answer(search.grid(self.grid).table(), empty="The family has no template arguments.", layout="grid")
        table, unchecked = (found.filter(self.filter) for found in search.tables)
        if self.unchecked:
            return Answer(unchecked, ("source", "detail", "name"), empty="Nothing is unchecked.", private=_PRIVATE)
        notes = [
            f"{counted(count, 'symbol')} unchecked. {why}" for why, count in Counter(unchecked.column("detail")).items()
        ]
        notes += _taken_on_trust(search)
        empty = wording.NO_MATCH if len(search.tables[0]) else nothing_missing(build, len(unchecked))
        if self.groups:
            return Answer(groups.groups(table), empty=empty, notes=notes, private=_PRIVATE, layout="groups")
        if self.fix:
            if len(table):
                empty = "No explicit instantiation would help; `kinspect missing` tells what would."
            return Answer(fix.fix(table, search).text, empty=empty, notes=notes)
        table = table.having(
            verdict=[cause if certain else f"{cause} (a guess)" for cause, certain in table.fields("cause", "certain")]
        )
        shown = "name", "verdict", "detail", "provider", "nearest", "arch", "hint", "referenced_by"
        return Answer(table, shown, f"{counted(len(table), 'missing symbol')}.", empty, notes, _PRIVATE, "records")


def _taken_on_trust(search: MissingSearch) -> list[str]:
    notes = []
    if search.left_for_link:
        count = counted(sum(search.left_for_link.values()), "symbol")
        notes.append(f"The objects leave {count} to their link, which needs {' '.join(search.left_for_link)}.")
    absent = (found.name for scope in search.dependencies.scopes for found in scope.absent)
    if trusted := first_of([name for name in dict.fromkeys(absent) if runtime.is_trusted_library(name)], 4):
        notes.append(
            f"Drivers and system libraries that are not on this machine are taken on trust: {', '.join(trusted)}."
        )
    return notes


def _hints(build: Build, with_host: bool) -> Table:
    names = build.named(symbol for source in build.sources for symbol in hints.templates(source, with_host))
    return hints.hints(build.sources, names, build.missing_search.tables[0], with_host)


def nothing_missing(build: Build, unchecked_count: int) -> str:
    if unchecked_count:
        return "Nothing is known to be missing."
    if any(table.platform != "text" for source in build.sources for table in source.findings.tables):
        return "Nothing is missing: every symbol that is needed is defined."
    return "No missing symbols are named here. Open a linker's log, or the objects and libraries themselves."
