"""One function from inside: its listing, and how its occupancy would change."""

from inspector.core.analysis.changes.listings import both_listings
from inspector.core.analysis.code.instructions import Instruction
from inspector.core.analysis.code.listing import Found, fetch, listing
from inspector.core.analysis.occupancy.table import MOST_THREADS, Kernel, occupancy
from inspector.core.export.cells import printable
from inspector.core.loading.loader import Loader
from inspector.core.model.address import DEVICE
from inspector.core.names.labels import short_names
from inspector.core.names.structure import scopes_of
from inspector.core.table.table import Row, Table
from inspector.engine.index import BuildIndex
from inspector.engine.messages import CodeOf, CodeView, Curve


def _function(index: BuildIndex, code: CodeOf) -> Row | None:
    row = index.focus(*code)
    return None if row is None else index.trees[DEVICE].table[row]


def _title(index: BuildIndex, row: Row) -> str:
    tree = index.trees[DEVICE]
    label = tree.labels(tuple(scopes_of(row["family"]))).get(row["name"], "")
    name = row["family"].rpartition("::")[2] + label if label.startswith("<") else short_names([row["name"]], 90)[0]
    return printable(f"{name[:200]} on {row['arch']}")


class Listings:
    def __init__(self, index: BuildIndex) -> None:
        self._index = index
        self._last: Found | None = None  # Reading an image again can mean unpacking its library.

    def view(self, code: CodeOf, compared: bool, loader: Loader, may_be_draft: bool = False) -> CodeView:
        index = self._index
        row = _function(index, code)
        if row is None:
            return CodeView(empty="Select a function to see its code.")
        if compared and index.changes is not None:
            return self._compared(row, index.changes)
        found = self._last
        if found is None or found.row != row:
            found = self._last = next(iter(fetch(index.build, [row], loader)), None)
        if found is None:
            return CodeView(empty="Code comes from binaries, and none that is open holds this function.")
        is_draft = may_be_draft and row["arch"].startswith("sm")
        one = listing(found, is_draft)
        empty = "" if one.instructions else " ".join(one.notes)
        return CodeView(
            _title(index, row),
            empty,
            one.instructions,
            one.loops,
            one.files,
            one.notes,
            row["registers"],
            is_draft=is_draft,
        )

    def _compared(self, row: Row, changes: Table) -> CodeView:
        places = [at for at, own in enumerate(changes.fields("symbol", "arch")) if own == (row["symbol"], row["arch"])]
        both, notes = both_listings(self._index.build, changes[places[0]]) if places else ([], ["It has not changed."])
        return CodeView(_title(self._index, row), "" if both else " ".join(notes), both=both)

    def table(self, code: CodeOf, loader: Loader) -> Table:
        return Table.of(Instruction._fields, self.view(code, False, loader).instructions)


def curves(
    index: BuildIndex, code: CodeOf, block_size: int | None, dynamic_shared_bytes: int
) -> tuple[str, list[Curve]]:
    row = _function(index, code)
    kernel = Kernel._make(map(row.__getitem__, Kernel._fields)) if row else None
    own = occupancy(kernel, block_size, dynamic_shared_bytes) if kernel else None
    if not (row and kernel and own and own.block_size):
        return "", []
    free = kernel._replace(required_threads=None, max_threads=None)

    def percent(threads: int, registers: int | None) -> float:
        return occupancy(free._replace(registers=registers), threads, dynamic_shared_bytes).occupancy or 0

    by_threads = [(threads, percent(threads, kernel.registers)) for threads in range(32, MOST_THREADS + 1, 32)]
    by_registers = [(registers, percent(own.block_size, registers)) for registers in (*range(8, 255, 4), 255)]
    title = f"{_title(index, row)}: {own.occupancy:g}%, limited by {own.limited_by}"
    return title, [
        Curve("threads a block", by_threads, own.block_size),
        Curve("registers", by_registers, kernel.registers or 0),
    ]
