"""Sentences that several questions share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from inspector.core.model.phrases import counted, first_of
from inspector.core.model.records import Source, Unseen

if TYPE_CHECKING:
    from inspector.core.analysis.build import Build

NO_MATCH = "Nothing matches the filter."
NO_LINES = "Compile with -lineinfo (AMD: -gline-tables-only) to see which source lines spill."
UNREADABLE = "a part of the input could not be read"


def no_functions(build: Build, otherwise: str = NO_MATCH) -> str:
    """Why a table of functions is empty. `otherwise` is the reason if the build does have some."""
    if build.merged.rows:
        return otherwise
    if any(source.findings.skipped for source in build.sources):
        return NO_MATCH
    if any(source.findings.references for source in build.sources):
        return "The log names missing symbols, but no device code. Compile with -Xptxas -v, or open the GPU library."
    if any(source.is_binary for source in build.sources):
        return "No device code was found. Open a library, object or archive that nvcc or hipcc built."
    return (
        "No kernels were found. Compile with -Xptxas -v (AMD: -Rpass-analysis=kernel-resource-usage) and keep "
        "standard error in the log, or open the binary itself."
    )


def remarks(sources: Sequence[Source]) -> list[str]:
    """Why figures of a log are unknown, and which inputs hold nothing."""
    found = []
    for source in sources:
        notes = [] if source.is_binary else list(filter(None, source.findings.functions.column("note")))
        if source.findings.formats and source.is_unrecognised:
            notes.append("nothing found: no kernel, resource report, undefined symbol or mangled name")
        found += [f"{source.label}: {note}" for note in dict.fromkeys(notes)]
    return found


def briefly(gaps: Sequence[Unseen]) -> list[str]:
    """An archive can have the same gap in each of a thousand members."""
    return first_of(list(map(str, gaps)), 10, "and {:,} more parts were not read")


def qualified(conclusion: str, gaps: Sequence[Unseen]) -> str:
    """A conclusion holds only for what was seen."""
    if not gaps:
        return conclusion
    first, *others = conclusion.split("\n")
    return "\n".join([f"{first} This leaves out {counted(len(gaps), 'part')} that could not be read.", *others])


def flaw(build: Build, as_snapshot: bool = False) -> str | None:
    """Why an export must not replace an earlier one."""
    if any(source.findings.problems for source in build.all_sources):
        return UNREADABLE
    if as_snapshot and (empty := [source.label for source in build.sources if source.is_unrecognised]):
        return f"nothing was recognised in {empty[0]}"
    if as_snapshot and not build.merged.rows:
        return "no kernels were found"
    return None
