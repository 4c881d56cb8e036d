"""The source lines that spill."""

from collections.abc import Iterable

from inspector.core.model.records import SpillLine
from inspector.core.table.table import Table

COLUMNS = (
    "symbol", "name", "family", "arch", "file", "line", "spill_store_bytes", "spill_load_bytes", "source",
    "loop_spill_bytes", "spill_loop_depth",
)  # fmt: skip


def spill_lines(found: Iterable[tuple[tuple[SpillLine, ...], str]], functions: Table) -> Table:
    """In the order of the functions, and in each the worst line first. `found` has the label of each one's source.

    Code without line information has one row with no file.
    """
    distinct: dict[tuple[str, str], dict[tuple[int, int], tuple[tuple[SpillLine, ...], str]]] = {}
    for lines, label in found:
        # Copies that spill equally are one row of the kernel table, and their lines must sum to that row.
        key = sum(line.spill_store_bytes for line in lines), sum(line.spill_load_bytes for line in lines)
        copies = distinct.setdefault(lines[0][:2], {})
        if key not in copies or not copies[key][0][0].file:
            copies[key] = lines, label
    rows = []
    for symbol, arch, name, family in dict.fromkeys(functions.fields("symbol", "arch", "name", "family")):
        for _, (lines, label) in sorted(distinct.get((symbol, arch), {}).items(), reverse=True):
            rows += [(symbol, name, family, *line[1:6], label, *line[6:]) for line in sorted(lines, key=mildness)]
    return Table.of(COLUMNS, rows)


def mildness(line: SpillLine) -> tuple[int, int]:
    return -(line.loop_spill_bytes or 0), -line.spill_store_bytes - line.spill_load_bytes
