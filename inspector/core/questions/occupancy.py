"""How many blocks of each kernel fit on a multiprocessor?"""

from inspector.core.analysis.build import Build
from inspector.core.analysis.occupancy.table import COLUMNS, with_occupancy
from inspector.core.model.phrases import counted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Control, Question, Tab, option
from inspector.core.table.columns import Choice
from inspector.core.table.table import Table

_SHOWN = (
    "arch", "registers", "warps", "stages", "block_shared_bytes", "block_size", "blocks_per_sm", "occupancy",
    "limited_by", "registers_fewer", "next_occupancy", "name",
)  # fmt: skip


class Occupancy(Question):
    """Theoretical occupancy, and what limits it."""

    block_size: int | None = option(
        default=None, help="threads a block (default: as launched, else the launch bound, else 256)", metavar="N"
    )
    dynamic_shared_bytes: int = option(default=0, help="added to each block", metavar="N")

    reads_selectively = True

    @classmethod
    def tabs(cls) -> list[Tab]:
        shown = (
            "occupancy",
            "limited_by",
            "block_size",
            "registers",
            "registers_fewer",
            "next_occupancy",
            "arch",
            "name",
        )
        return [
            Tab(
                "Occupancy",
                cls(),
                [
                    Control("block_size", "threads a block", bounds=(0, 1024), unset="Block size as launched"),
                    Control(
                        "dynamic_shared_bytes",
                        "bytes of dynamic shared memory",
                        bounds=(0, 1 << 19),
                        unset="Dynamic shared memory as launched",
                    ),
                ],
                shown,
                ascending="occupancy",
                bars=["occupancy"],
            )
        ]

    def _answer(self, build: Build) -> Answer:
        table = build.remembered(self.having(filter=""), lambda: self._table(build))
        table = table.filter(self.filter).only(COLUMNS)
        notes = []
        if unknown := table.column("occupancy").count(None):
            needs = "it takes a known architecture, registers and shared memory"
            notes.append(f"Occupancy is unknown for {counted(unknown, 'kernel')}: {needs}.")
        if assumed := table.column("block_size_from").count("assumed"):
            notes.append(f"Blocks of 256 threads are assumed for {counted(assumed, 'row')} without a launch bound.")
        return Answer(table, _SHOWN, _conclusion(table), empty=wording.no_functions(build), notes=notes)

    def _table(self, build: Build) -> Table:
        is_kernel = bytes(kind == "kernel" for kind in build.merged.rows.column("kind"))
        kernels = build.table_of(build.merged.take(Choice.where(is_kernel)))
        return with_occupancy(kernels, self.block_size, self.dynamic_shared_bytes)


def _conclusion(table: Table) -> str:
    known = [row for row in table.fields("occupancy", "limited_by", "family", "arch") if row[0] is not None]
    if not known:
        return ""
    percent, limit, family, arch = min(known, key=lambda row: row[0])
    low = sum(row[0] < 50 for row in known)
    return (
        f"{low:,} of {counted(len(known), 'row')} are below 50%. The lowest is {family} on {arch} with "
        f"{percent:g}%, limited by {limit}."
    )
