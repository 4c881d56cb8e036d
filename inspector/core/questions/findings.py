"""What is worth acting on?"""

from inspector.core.analysis.build import Build
from inspector.core.model.phrases import counted
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.finders import builds, contents, device, links, messages
from inspector.core.questions.finders.finding import Finding
from inspector.core.questions.question import Answer, Question
from inspector.core.table import query
from inspector.core.table.table import Table

_SEVERITIES = "error", "warning", "note"
# Within a severity, causes come before what may only follow from them.
_KINDS = (
    "compiler", "too-large", "multiple-definition", "no-kernel-image", "missing", "regression", "spills", "unseen",
    "stubs", "savings", "contents",
)  # fmt: skip


class Findings(Question):
    """What is worth acting on, most important first."""

    follows_links = True

    def _wanted(self) -> Wanted:
        return Wanted(symbols=True, loops=True, sizes=True)

    def _answer(self, build: Build) -> Answer:
        fields = query.fields(self.filter) if self.filter.strip() else set()
        found = [*messages.findings(build)]
        # The filter leaves out the evidence that it cannot be about.
        if all(map(build.missing_search.tables[0].stored.__contains__, fields)):
            found += sorted(links.findings(build, self.filter), key=lambda one: -one.count)
        if "cause" not in fields:
            found += device.findings(build, self.filter)
        if not self.filter.strip():
            found += [*builds.findings(build), *contents.findings(build)]
        if gaps := build.gaps:
            title = f"{counted(len(gaps), 'part')} of the input could not be read"
            reasons = " ".join(f"{reason.removesuffix('.')}." for reason in wording.briefly(gaps[:3]))
            found.append(Finding("warning", "unseen", title, reasons, len(gaps), "summary"))
        found.sort(key=lambda one: (_SEVERITIES.index(one.severity), _KINDS.index(one.kind)))
        if all(source.is_unrecognised for source in build.sources):
            empty = "Nothing was recognised."
        else:
            empty = wording.NO_MATCH if self.filter else "Nothing needs attention."
        return Answer(
            Table.of(Finding._fields, found),
            empty=empty,
            private=["filter", "symbol", "arch", "family"],
            layout="findings",
        )

    def _qualified(self, answer: Answer, build: Build) -> Answer:
        """What was not seen is a finding itself."""
        return answer
