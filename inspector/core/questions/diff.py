"""What changed between two builds?"""

from collections import Counter

from inspector.core.analysis import diff
from inspector.core.analysis.build import Build
from inspector.core.model.errors import InputError
from inspector.core.model.figures import COMPARED, DELTAS, FIGURES
from inspector.core.model.records import Wanted
from inspector.core.questions.question import Answer, Control, Question, Tab, option
from inspector.core.table.table import Row, Table


class Diff(Question):
    """What changed between two builds."""

    by: str = option(
        default="function", help="default: function", choices={"function": "By function", "family": "By family"}
    )
    follows_links = compares = True

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [Tab("Changes", cls(), [Control("by", "Grouping of changes")])]

    def _wanted(self) -> Wanted:
        return Wanted(symbols=True, private_symbols=False, loops=True)

    def _answer(self, build: Build) -> Answer:
        if build.old is None:
            raise InputError("Choose Compare to see what has changed since an older build.")
        for side in build.sides:
            if all(source.is_unrecognised for source in side.sources):  # Everything would look added or removed.
                labels = ", ".join(source.label for source in side.sources)
                raise InputError(
                    "; ".join(build.problems) or f"{labels}: nothing was recognised, so there is nothing to compare"
                )
        table = build.changes.filter(self.filter, build.compared_tables)
        conclusion, empty = _conclusion(table), "No change matches the filter." if self.filter else "No changes."
        families = diff.by_family(table)
        if self.by == "family":
            return Answer(families, (*families.names[1:], "family"), conclusion, empty)
        shown = "change", "kind", "arch", *DELTAS, "name"
        return Answer(table, shown, conclusion, empty, appendix=("Totals by family", families))


def _conclusion(changes: Table) -> str:
    counts = Counter((kind == "missing", change) for kind, change in changes.fields("kind", "change"))
    more = sum((delta or 0) > 0 for delta in changes.column("delta_spills"))
    less = sum((delta or 0) < 0 for delta in changes.column("delta_spills"))
    text = ", ".join(f"{counts[False, change]:,} {change}" for change in ("changed", "added", "removed"))
    text += f"; {more:,} spill more, {less:,} spill less."
    if counts[True, "added"] or counts[True, "removed"]:
        text += f" Missing symbols: {counts[True, 'added']:,} new, {counts[True, 'removed']:,} gone."
    return text


def in_words(row: Row) -> str:
    """One row's change."""
    if row["change"] != "changed":
        return str(row["change"])
    pairs = {FIGURES[name].title.lower(): (row[f"old_{name}"], row[f"new_{name}"]) for name in COMPARED}
    return ", ".join(
        f"{name} {old:,} → {new:,}" for name, (old, new) in pairs.items() if old != new and None not in (old, new)
    )
