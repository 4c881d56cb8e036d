"""What to tell the user when a result is empty or incomplete."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from inspector.core.analysis import kernels
from inspector.core.functions import Functions
from inspector.core.records import Source, Unseen
from inspector.core.table import Table

_MOST_GAPS = 10
NO_MATCH = "Nothing matches the filter."
NO_LINES = "Compile with -lineinfo to see which source lines spill."
OCCUPANCY_NEEDS = "it takes a known NVIDIA architecture, registers and shared memory"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun.removesuffix('y')}{'ie' * noun.endswith('y')}s"


def no_kernels(sources: Sequence[Source]) -> str:
    if any(source.findings.references for source in sources):
        return "The log names missing symbols, but no device code. Compile with -Xptxas -v, or open the GPU library."
    if any(source.is_binary for source in sources):
        return "No device code was found. Open a library, object or archive that nvcc or hipcc built."
    return (
        "No kernels were found. Compile with -Xptxas -v (AMD: -Rpass-analysis=kernel-resource-usage) and keep "
        "standard error in the log, or open the binary itself."
    )


def no_sizes(sources: Sequence[Source], query: str) -> str:
    if not any(source.is_binary for source in sources):
        return "Sizes come from binaries. Open a library, an object or an archive."
    return NO_MATCH if query.strip() else "No function is compiled twice for one architecture."


def unknown_spills(rows: Functions) -> list[str]:
    reasons = Counter(compress(rows.column("note"), kernels.unknown_spills(rows)))
    return [
        f"Spills are unknown for {counted(count, 'function')}: "
        f"{reason or 'the input does not state them; compile with -Xptxas -v, or open the binary'}."
        for reason, count in reasons.most_common()
    ]


def remarks(sources: Sequence[Source]) -> list[str]:
    """What readers noticed, and why figures of a log are unknown."""
    found = []
    for source in sources:
        findings = source.findings
        notes = findings.notes + ([] if source.is_binary else list(filter(None, findings.functions.column("note"))))
        if findings.formats and source.is_unrecognised:
            notes.append("nothing found: no kernel, resource report, undefined symbol or mangled name")
        found += [f"{source.label}: {note}" for note in dict.fromkeys(notes)]
    return found


def briefly(gaps: Sequence[Unseen]) -> list[str]:
    """An archive can have the same gap in each of a thousand members."""
    lines = list(map(str, gaps[:_MOST_GAPS]))
    if len(gaps) > _MOST_GAPS:
        lines.append(f"and {len(gaps) - _MOST_GAPS:,} more parts were not read")
    return lines


def qualified(conclusion: str, gaps: Sequence[Unseen]) -> str:
    """A conclusion holds only for what was seen."""
    return f"{conclusion} This leaves out {counted(len(gaps), 'part')} that could not be read." if gaps else conclusion


def unchecked(table: Table) -> list[str]:
    return [f"{counted(count, 'symbol')} unchecked. {why}" for why, count in Counter(table.columns["detail"]).items()]


def nothing_missing(sources: Sequence[Source], unchecked_count: int) -> str:
    if unchecked_count:
        return "Nothing is known to be missing."
    if any(table.platform != "text" for source in sources for table in source.findings.tables):
        return "Nothing is missing: every symbol that is needed is defined."
    return "No missing symbols are named here. Open a linker's log, or the objects and libraries themselves."
