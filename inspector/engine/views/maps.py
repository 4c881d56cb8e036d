"""The heatmap and the grid of a missing family, as the window draws them."""

from array import array
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from inspector.core.analysis.arguments.family import are_stubs
from inspector.core.analysis.axes import COUNT, Axes
from inspector.core.analysis.heatmap import Heatmap, heatmap
from inspector.core.analysis.missing.grid import Grid
from inspector.core.model.address import ARCH, DEVICE, MISSING, Address
from inspector.core.model.errors import InputError
from inspector.core.model.figures import DELTAS, FIGURES, Shown, shown_in
from inspector.core.names.structure import scopes_of
from inspector.core.questions import wording
from inspector.core.table.search import Indexes, Searchable
from inspector.core.table.table import Table
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Map, MapSpec
from inspector.engine.views.outlines import shown

_ROOT_FROM = 1000  # above this, a linear scale would leave all but the worst cell pale


def _is_stated(search: Searchable, figure: str) -> bool:
    """Occupancy takes a while to work out, and is known wherever registers are."""
    return not np.isnan(search.figure("registers" if figure == "occupancy" else figure)).all()


class _Drawn(NamedTuple):
    picture: Map
    heatmap: Heatmap | None = None
    search: Searchable | None = None
    rows: Indexes = np.zeros(0, np.intp)


class Heatmaps:
    def __init__(self, index: BuildIndex) -> None:
        self._index = index
        self._drawn = lru_cache(4)(self._draw)

    def _metrics(self) -> dict[str, str]:
        """Those that the input states. Spills are always offered, as their being unknown is worth seeing."""
        search = self._index.trees[DEVICE].search
        known = [key for key in shown_in(Shown.HEATMAP) if _is_stated(search, key)]
        titles = {key: FIGURES[key].title for key in known}
        if not self._index.build.has_figures:
            return {COUNT: "Functions", **titles}
        changes = {key: f"Change in {FIGURES[column].title.lower()}" for key, column in DELTAS.items()}
        if not {"spill_bytes", "spilled_registers"} & titles.keys():
            titles["spill_bytes"] = FIGURES["spill_bytes"].title
        return {**titles, **(changes if self._index.changes is not None else {})}

    def _first_metric(self, metrics: dict[str, str]) -> str:
        """What has changed, if builds are being compared; or else the first figure that is not zero everywhere."""
        index = self._index
        if index.changes is not None and index.build.old and not index.build.old.is_outdated:
            for key in DELTAS:
                if np.nan_to_num(index.changes.search.figure(key)).any():
                    return key
        search = index.trees[DEVICE].search
        return next(
            (key for key in metrics if key == COUNT or np.nan_to_num(search.figure(key)).any()), next(iter(metrics))
        )

    def _draw(self, spec: MapSpec) -> _Drawn:
        index, metrics = self._index, self._metrics()
        device, changes = index.trees[DEVICE], None if index.changes is None else index.changes.search
        if spec.metric not in metrics:
            spec = spec._replace(metric=self._first_metric(metrics))
        figure = FIGURES[{**DELTAS, COUNT: "copies"}.get(spec.metric, spec.metric)]
        rollup = "change" if spec.metric in DELTAS else figure.rollup
        search = changes if changes and spec.metric in DELTAS else device.search
        try:
            mask = (
                device.mask(spec.query)
                if search is device.search
                else search.mask(f"-kind:missing {spec.query}", index.build.compared_tables)
            )
        except InputError as error:
            return _Drawn(Map(spec, str(error), metrics=metrics))
        families, codes = search.labels("family")
        present = np.unique(codes[mask])
        if len(present) == 1:  # A row of one family would say little.
            spec = spec._replace(family=families[present[0]])
        if spec.family in families and (inside := mask & (codes == families.index(spec.family))).any():
            mask = inside
        else:
            spec = spec._replace(family=None)
        rows = np.flatnonzero(mask)
        if not len(rows):
            nothing = (
                wording.qualified("No changes.", index.build.gaps)
                if search is changes
                else wording.no_functions(index.build)
            )
            return _Drawn(Map(spec, wording.NO_MATCH if search.size else nothing, metrics=metrics))
        axes = Axes(
            search, rows, spec.metric, spec.family, lambda arguments: index.build.parameters().titles(arguments)
        )
        choices = axes.choices
        down = spec.down if spec.down and spec.down in choices else next(iter(choices))
        across = next(key for key in (spec.across, *list(choices)[1:], *choices) if key in choices and key != down)
        assert across
        cell = spec.cell or ("total" if rollup == "total" else "worst")
        figures, stubs = search.figure(spec.metric)[rows], are_stubs(search)[rows]
        if spec.metric == COUNT:
            figures = np.ones(len(rows))
        sides = axes.axis(down, across), axes.axis(across, down)
        result = heatmap(figures, stubs, rollup, *sides, across == ARCH, cell)
        known = np.append(result.values[~np.isnan(result.values) & (result.values != 0)], np.nan)
        low, high = (float(np.nan_to_num(extreme.reduce(known))) for extreme in (np.fmin, np.fmax))
        scale = {"change": "diverging", "lowest": "reversed"}.get(rollup, "root" if high > _ROOT_FROM else "linear")
        if spec.metric == COUNT:  # Many functions are not worse than few.
            scale = "plain"
        picture = Map(
            spec._replace(down=down, across=across, cell=cell), "",
            list(map(shown, result.rows)), list(map(shown, result.columns)),
            array("d", result.values.tobytes()), array("q", result.counts.astype(np.int64).tobytes()),
            result.incomplete.tobytes(), scale, low, high,
            metrics[spec.metric], f"{figure.unit}, {cell} in the cell",
            metrics, choices, result.stubs.tobytes(), len(present) > 1,
        )  # fmt: skip
        return _Drawn(picture, result, search, rows)

    def picture(self, spec: MapSpec) -> Map:
        return self._drawn(spec).picture

    def address(self, spec: MapSpec, cell: int) -> Address | None:
        """The cell's worst function; in an empty cell, its row's."""
        _, result, search, rows = self._drawn(spec)
        if result is None or search is None or cell >= len(result.counts):
            return None
        if not result.counts[cell]:
            first = cell - cell % len(result.columns)
            cell = first + int(result.counts[first : first + len(result.columns)].argmax())
        row, device = int(rows[result.worst[cell]]), self._index.trees[DEVICE]
        if search is device.search:
            return device.address_of(row)
        family, symbol, arch = (self._index.build.changes.column(name)[row] for name in ("family", "symbol", "arch"))
        return Address(DEVICE, tuple(scopes_of(family)), symbol, arch, 0)

    def has_siblings(self, address: Address) -> bool:
        """Whether drilling into the family would show more than its row does."""
        device = self._index.trees[DEVICE]
        symbols = device.search.labels("symbol")[1][device.rows(address, family_only=True)]
        return not len(symbols) or bool(symbols.min() != symbols.max())

    def cell(self, spec: MapSpec, address: Address) -> int | None:
        """The worst cell that holds a part of the selection."""
        _, result, search, rows = self._drawn(spec)
        if result is None or search is None or address.section != DEVICE:
            return None
        chosen = np.ones(len(rows), bool)
        wanted = {"family": address.family, "symbol": address.symbol, "arch": address.arch}
        for column, value in wanted.items():
            labels, codes = search.labels(column)
            if value is not None:
                chosen &= codes[rows] == (labels.index(value) if value in labels else -1)
        cells = result.cell_of[chosen]
        return int(cells[np.nan_to_num(result.values[cells]).argmax()]) if len(cells) else None

    def table(self, spec: MapSpec) -> Table:
        picture, result, _, _ = self._drawn(spec)
        return (
            result.table(picture.axes[picture.spec.down].lower())
            if result and picture.spec.down
            else Table({"family": []})
        )


class Grids:
    """A spec's family is the one to show; without one, that with the most missing."""

    def __init__(self, index: BuildIndex) -> None:
        self._index = index
        self._grid = lru_cache(4)(self._make)

    def _make(self, family: str | None) -> tuple[str | None, Grid]:
        families = self._index.trees[MISSING].table.column("family") if self._index.is_complete else ()
        if families and family not in families:
            labels, codes = self._index.trees[MISSING].search.labels("family")
            family = labels[int(np.bincount(codes).argmax())]
        return family, self._index.build.missing_search.grid(family) if family and families else Grid([], [], {})

    def picture(self, spec: MapSpec) -> Map:
        family, grid = self._grid(spec.family)
        if not grid.cells:
            return Map(spec, "Select a missing template to see which of its combinations are defined.")
        zeros = bytes(8 * len(grid.rows) * len(grid.columns))
        values, counts = array("d", zeros), array("q", zeros)
        for (row, column), (state, _) in grid.cells.items():
            values[row * len(grid.columns) + column], counts[row * len(grid.columns) + column] = state == "missing", 1
        labels = list(map(shown, grid.rows)), list(map(shown, grid.columns))
        return Map(
            spec._replace(family=family),
            "",
            *labels,
            values,
            counts,
            bytes(len(counts)),
            "states",
            title=shown(family or ""),
        )

    def address(self, spec: MapSpec, cell: int) -> Address | None:
        family, grid = self._grid(spec.family)
        state, name = grid.cells.get(divmod(cell, len(grid.columns) or 1), ("", ""))
        for tree in self._index.trees.values():
            if family and name and (tree.section == MISSING) == (state == "missing"):
                rows = tree.rows(Address(tree.section, tuple(scopes_of(family))), family_only=True).tolist()
                for row in (row for row in rows if tree.table.column("name")[row] == name):
                    return tree.address_of(row)
        return None

    def cell(self, spec: MapSpec, address: Address) -> int | None:
        grid = self._grid(spec.family)[1]
        tree = self._index.trees.get(address.section)
        rows = tree.rows(address).tolist() if tree and address.symbol else []
        name = tree.table.column("name")[rows[0]] if tree and rows else None
        return next((row * len(grid.columns) + at for (row, at), cell in grid.cells.items() if cell[1] == name), None)

    def table(self, spec: MapSpec) -> Table:
        return self._grid(spec.family)[1].table()
