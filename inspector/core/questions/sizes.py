"""Where do the bytes go?"""

from inspector.core.analysis import sizes
from inspector.core.analysis.build import Build
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Control, Question, Tab, option

_GROUPINGS = {
    "family": "By family", "kernel": "By function", "arch": "By architecture", "source": "By source",
    "member": "By member", "category": "By category", "duplicates": "Duplicates",
}  # fmt: skip


class Sizes(Question):
    """Where the bytes go."""

    by: str = option(default="family", help="default: family", choices=_GROUPINGS)

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [Tab("Sizes", cls(), [Control("by", "Grouping of sizes")])]

    def _wanted(self) -> Wanted:
        return Wanted(sizes=True)

    def _answer(self, build: Build) -> Answer:
        names = build.function_names() if sizes.by_name(self.by, self.filter) else build.names
        table = sizes.sizes(build.sources, names, self.by, self.filter, build.filtered)
        shown = *table.names[1:], "name"
        size, stored = sum(table.column("bytes")), sum(table.column("stored_bytes"))
        conclusion = f"{'Wasted' if self.by == 'duplicates' else 'Total'}: {size:,} bytes, {stored:,} as stored."
        if self.by == "family":
            table = table.having(family=table.column("name"))
        return Answer(table, shown, conclusion, self._why_empty(build), private=["family"])

    def _why_empty(self, build: Build) -> str:
        if not any(source.is_binary for source in build.sources):
            return "Sizes come from binaries. Open a library, an object or an archive."
        return wording.NO_MATCH if self.filter.strip() else "No function is compiled twice for one architecture."
