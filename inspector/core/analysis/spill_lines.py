"""The source lines that spill."""

from collections.abc import Sequence

from inspector.core.loading.naming import Names
from inspector.core.model.records import Source, SpillLine
from inspector.core.table.table import Table

COLUMNS = ("symbol", "name", "family", "arch", "file", "line", "spill_store_bytes", "spill_load_bytes", "source")


def spill_lines(sources: Sequence[Source], names: Names) -> Table:
    """Worst function first, and in it the worst line. Code without line information has one row with no file."""
    functions: dict[tuple[str, str, int, int], tuple[tuple[SpillLine, ...], str]] = {}
    for source in sources:
        for lines in source.findings.spill_lines:
            # Copies that spill equally are one row of the kernel table, and their lines must sum to that row.
            stores, loads = sum(line.spill_store_bytes for line in lines), sum(line.spill_load_bytes for line in lines)
            key = lines[0].symbol, lines[0].arch, stores, loads
            if key not in functions or not functions[key][0][0].file:
                functions[key] = lines, source.label
    rows = [
        (line.symbol, names.name[line.symbol], names.family[line.symbol], *line[1:], label)
        for _, (lines, label) in sorted(functions.items(), key=lambda item: (-item[0][2] - item[0][3], item[0]))
        for line in sorted(lines, key=lambda line: -line.spill_store_bytes - line.spill_load_bytes)
    ]
    return Table.of(COLUMNS, rows)
