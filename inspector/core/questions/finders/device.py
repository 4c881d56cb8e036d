"""Findings about device code."""

from collections.abc import Iterator

from inspector.core.analysis.build import Build
from inspector.core.model.phrases import counted
from inspector.core.questions.finders.finding import Finding
from inspector.core.questions.spills import Spills, verdict
from inspector.core.table.table import Row

_MOST_FAMILIES = 3


def findings(build: Build, filter: str) -> Iterator[Finding]:
    yield from _spills(build, filter)


def _matters(row: Row) -> bool:
    """Spills are harmless if they run once, or go only to other registers, or their kernel never ran."""
    return 0 not in (row["loop_spills"], row["vgpr_spills"], row.get("launches"))


def _spills(build: Build, filter: str) -> Iterator[Finding]:
    table = Spills(filter=filter).ask(build).table
    families: dict[str, list[int]] = {}
    for at, (family, callers) in enumerate(table.fields("family", "callers")):
        if not callers or filter:  # Its kernel answers for a callee.
            families.setdefault(family, []).append(at)
    symbols = table.column("symbol")
    for family, rows in list(families.items())[:_MOST_FAMILIES]:
        worst, count = table[rows[0]], len({symbols[at] for at in rows})
        title = verdict(worst).removesuffix(".") + (
            f"; it is the worst of {count:,} instantiations" if count > 1 else ""
        )
        action = worst["reason"] or "Compile with -Xptxas -v to see its registers."
        yield Finding(
            "warning" if _matters(worst) else "note", "spills", title, action, count, "spills", f'family:"{family}"'
        )
    if others := list(families.values())[_MOST_FAMILIES:]:
        count = len({symbols[at] for rows in others for at in rows})
        title = f"Smaller spills are in {counted(count, 'more function')} of {counted(len(others), 'family')}"
        yield Finding("note", "spills", title, "`kinspect spills` ranks them all.", count, "spills")
