"""One row of counts for each input."""

from collections import Counter
from collections.abc import Sequence

from inspector.core.analysis import kernels, symbols
from inspector.core.analysis.missing.dependencies import Scope
from inspector.core.analysis.missing.requirements import requirements
from inspector.core.model.arch import ptx_last
from inspector.core.model.records import Source
from inspector.core.table.columns import distinct
from inspector.core.table.table import Table

COLUMNS = (
    "source", "format", "file_bytes", "members", "kernels", "functions", "rows", "spilling", "spills_unknown",
    "symbols", "missing", "unchecked", "architectures", "problems", "unseen", "needs",
)  # fmt: skip


def summary(sources: Sequence[Source], missing: Table, unchecked: Table, scopes: Sequence[Scope]) -> Table:
    """`kernels` and `functions` count distinct symbols; `rows` and the spill counts, each architecture's too."""
    needs = [
        Counter(label for labels in table.columns["sources"] for label in labels) for table in (missing, unchecked)
    ]
    result = []
    for source in sources:
        rows = kernels.merge([source]).rows
        archs = {*filter(None, rows.column("arch")), *(kernel.arch for kernel in source.findings.bare_kernels)}
        archs.update(launches.arch for launches in source.findings.launches if launches.arch)
        profiled = {launches.name for launches in source.findings.launches}
        result.append(
            (
                source.label, source.format, source.size, len(set(source.findings.members)),
                len({symbol for symbol, kind in rows.fields("symbol", "kind") if kind == "kernel"} | profiled),
                len(distinct(rows.stored["symbol"])) + len(profiled),
                len(rows), sum(kernels.are_spilling(rows)), sum(kernels.unknown_spills(rows)),
                sum(len(listing.flags) for listing in symbols.listings([source])),
                needs[0][source.label], needs[1][source.label],
                sorted(archs, key=ptx_last),
                list(dict.fromkeys(source.findings.problems)), list(map(str, dict.fromkeys(source.findings.unseen))),
                requirements(scope for scope in scopes if scope.root.label == source.label),
            )
        )  # fmt: skip
    return Table.of(COLUMNS, result)
