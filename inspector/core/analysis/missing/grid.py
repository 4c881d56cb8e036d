"""A family's combinations of template arguments: defined, missing, or neither."""

from collections.abc import Iterable
from typing import NamedTuple

from inspector.core.model.arch import natural
from inspector.core.names import spelling
from inspector.core.names.labels import distinguish
from inspector.core.names.structure import parse
from inspector.core.table.table import Table

UNREFERENCED = "unreferenced"


class Grid(NamedTuple):
    rows: list[str]  # the arguments, with `·` in the place of the one that runs across
    columns: list[str]
    cells: dict[tuple[int, int], tuple[str, str]]  # "defined" or "missing", and a name

    def table(self) -> Table:
        states = {
            label: [self.cells.get((row, column), (UNREFERENCED,))[0] for row in range(len(self.rows))]
            for column, label in enumerate(self.columns)
        }
        return Table({"template arguments": self.rows, **states})


def grid(defined: Iterable[str], missing: Iterable[str]) -> Grid:
    """The last argument that varies runs across, and the combinations of the others run down."""
    states = {}
    for state, names in (("defined", defined), ("missing", missing)):
        for name in names:
            if arguments := tuple(map(spelling.plain_type, parse(name).arguments)):
                states[arguments] = state, name
    values = sorted({value for arguments in states for value in arguments}, key=natural)
    label = dict(zip(values, distinguish(values), strict=True))
    width = min(map(len, states), default=0)
    variety = [len({arguments[axis] for arguments in states}) for axis in range(width)]
    axis = next((axis for axis in reversed(range(width)) if 1 < variety[axis] <= 64), max(width - 1, 0))
    places = {
        (
            ", ".join("·" if at == axis else label[value] for at, value in enumerate(arguments)),
            label[arguments[axis]],
        ): cell
        for arguments, cell in states.items()
    }
    rows, columns = (
        {text: n for n, text in enumerate(sorted({p[side] for p in places}, key=natural))} for side in (0, 1)
    )
    cells = {(rows[row], columns[column]): cell for (row, column), cell in places.items()}
    return Grid([f"<{row}>" for row in rows], list(columns), cells)
