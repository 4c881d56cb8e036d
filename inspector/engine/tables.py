"""The flat tables of the window's tabs, sorted and served a page at a time."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from inspector.core.address import DEVICE, Address
from inspector.core.analysis import advice, compat, diff, kernels, occupancy
from inspector.core.arch import natural
from inspector.core.columns import occurring
from inspector.core.export import text
from inspector.core.export.cells import printable
from inspector.core.functions import SPILLS
from inspector.core.gpus import gpu_named
from inspector.core.names.spelling import brief
from inspector.core.names.structure import scopes_of
from inspector.core.table import Table
from inspector.engine.data import Data
from inspector.engine.messages import PAGE_ROWS, Column, Page, Row, TablePage, TableSpec
from inspector.engine.outlines import byte_size, shown


class _Content(NamedTuple):
    table: Table
    shown: tuple[str, ...]
    empty: str
    summary: str = ""


class Tables:
    def __init__(self, data: Data) -> None:
        self._data = data
        self._content = lru_cache(6)(self._make)
        self._sorted = lru_cache(4)(self._sort)
        self._compat = lru_cache(2)(lambda gpu: data.report.compat(gpu))
        self._hints = lru_cache(1)(lambda: data.report.hints())

    def _make(self, name: str, option: str, query: str) -> _Content:
        if not self._data.is_complete and name not in ("spills", "occupancy"):
            return _Content(Table({"name": []}), (), "Still reading…")
        content: _Content = getattr(self, f"_{name}_tab")(option, query)
        gaps = self._data.gaps
        return content._replace(
            empty=advice.qualified(content.empty, gaps), summary=advice.qualified(content.summary, gaps)
        )

    def _no_functions(self, otherwise: str = advice.NO_MATCH) -> str:
        report = self._data.report
        return otherwise if len(report.functions) else advice.no_kernels(report.sources)

    def _spills_tab(self, option: str, query: str) -> _Content:
        device = self._data.trees[DEVICE]
        rows = np.flatnonzero(device.mask(query) & (device.search.figure("spills") > 0))
        table = kernels.worst_first(device.table.take(rows.tolist())).only(kernels.COLUMNS)
        unknown = " ".join(advice.unknown_spills(self._data.report.merged.rows)[:1])
        empty = advice.NO_MATCH if query.strip() else unknown or "No function spills."
        columns = *SPILLS, "stack_bytes", "registers"
        summary = f"{len(table):,} of {device.mask(query).sum():,} rows spill. {unknown}"
        return _Content(table, (*columns, "arch", "name"), self._no_functions(empty), summary)

    def _occupancy_tab(self, option: str, query: str) -> _Content:
        device = self._data.trees[DEVICE]
        figures = device.search.figure("occupancy")
        rows = np.flatnonzero(device.mask(query) & ~np.isnan(figures))
        table = self._data.occupancy.only(occupancy.COLUMNS).take(rows[figures[rows].argsort(kind="stable")].tolist())
        empty = advice.NO_MATCH if not np.isnan(figures).all() else f"Occupancy is unknown: {advice.OCCUPANCY_NEEDS}."
        columns = "occupancy", "limited_by", "registers", "registers_fewer", "next_occupancy", "arch", "name"
        return _Content(table, columns, self._no_functions(empty), "In percent; launch bounds cap the block size.")

    def _sizes_tab(self, by: str, query: str) -> _Content:
        report = self._data.report
        table = report.sizes(by, query)
        size, stored = (byte_size(sum(table.columns[name])) for name in ("bytes", "stored_bytes"))
        summary = f"{'Wasted' if by == 'duplicates' else 'Total'}: {size}, stored as {stored}."
        return _Content(table, (*list(table.columns)[1:], "name"), advice.no_sizes(report.sources, query), summary)

    def _compat_tab(self, gpu: str, query: str) -> _Content:
        arch = gpu_named(gpu)
        table = self._compat(arch).filter(query, self._data.report.functions_with)
        return _Content(
            table, ("status", "arch", "available", "name"), self._no_functions(), compat.headline(table, arch)
        )

    def _changes_tab(self, by: str, query: str) -> _Content:
        changes = self._data.changes
        if changes is None:
            return _Content(Table({"name": []}), (), "Choose Compare to see what has changed since an older build.")
        table = Table(dict(changes.columns)).take(np.flatnonzero(changes.mask(query)).tolist())
        headline = diff.headline(table)
        empty = advice.NO_MATCH if changes.size else headline
        if by == "family":
            families = diff.by_family(table)
            return _Content(families, (*list(families.columns)[1:], "family"), empty, headline)
        return _Content(table, diff.SHOWN, empty, headline)

    def _unchecked_tab(self, option: str, query: str) -> _Content:
        table = self._data.report.unchecked(query)
        summary = "A library that was not found might define these. Add its folder under File > Add Library Folder."
        return _Content(table, ("detail", "source", "name"), "Nothing is unchecked.", summary)

    def _hints_tab(self, option: str, query: str) -> _Content:
        empty = "No hints: no family has a lone hole in its grid, and no kernel lacks its siblings' architectures."
        summary = "Guesses: nothing references these, and they are not counted as missing."
        return _Content(self._hints().filter(query), ("kind", "name", "detail"), empty, summary)

    def _sort(self, spec: TableSpec) -> list[int] | range:
        table = self._content(*spec[:3]).table
        values = table.columns.get(spec.sort.column)
        if values is None:
            return range(len(table))
        key: Any = {value: natural(value) for value in set(values)}.get if spec.sort.column == "arch" else None
        keys = list(map(key, values)) if key else values
        known = [index for index, value in enumerate(values) if value is not None]
        known.sort(key=keys.__getitem__, reverse=spec.sort.descending)
        return known + [index for index, value in enumerate(values) if value is None]

    def page(self, spec: TableSpec, offset: int) -> TablePage:
        table, names, empty, summary = self._content(*spec[:3])
        if not len(table):
            return TablePage([], Page([], 0, 0), empty)
        visible = text.for_people(table, names).stored
        columns = [Column(name, text.heading(name), text.is_numeric(occurring(visible[name]))) for name in visible]
        rows = [self._row(table[index], columns, spec) for index in self._sorted(spec)[offset : offset + PAGE_ROWS]]
        return TablePage(columns, Page(rows, offset, len(table)), "", printable(summary))

    def _row(self, row: dict[str, Any], columns: list[Column], spec: TableSpec) -> Row:
        name = brief(row.get("name") or row["family"])
        family = row.get("family") or (row["name"] if spec[:2] == ("sizes", "family") else None)
        address = None
        if family and spec.name != "unchecked":
            section = "missing" if row.get("kind") == "missing" else DEVICE
            address = Address(section, tuple(scopes_of(family)), row.get("symbol"))
            if address.symbol and section == DEVICE and spec.name != "compat":
                address = address._replace(arch=row["arch"], variant=0)
        cells = [
            shown(name.removeprefix("void ") if c.name == "name" else text.cell(row[c.name], c.name)) for c in columns
        ]
        return Row(address, cells, shown(row.get("detail") or name, 600))

    def table(self, spec: TableSpec) -> Table:
        return self._content(*spec[:3]).table.take(self._sorted(spec))
