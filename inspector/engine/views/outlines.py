"""The open parts of the tree and of the list of missing symbols."""

from collections.abc import Callable, Collection
from copy import copy
from functools import lru_cache
from math import isnan
from typing import Any

import numpy as np

from inspector.core.analysis import kernels
from inspector.core.analysis.missing import groups
from inspector.core.analysis.missing.products import Line
from inspector.core.analysis.missing.table import COLUMNS as MISSING_COLUMNS
from inspector.core.analysis.tree import COLUMNS, Node, Tree
from inspector.core.export.cells import printable
from inspector.core.export.text import elided
from inspector.core.model.address import DEVICE, HOST, MISSING, Address, is_host
from inspector.core.model.figures import FIGURES
from inspector.core.model.phrases import byte_size, counted
from inspector.core.names.spelling import brief
from inspector.core.names.structure import scopes_of
from inspector.core.questions import wording
from inspector.core.questions.missing import nothing_missing
from inspector.core.table.table import Table
from inspector.engine.index import BuildIndex
from inspector.engine.messages import PAGE_ROWS, Outline, Page, Row, Sort

_TITLES = {DEVICE: "Device code", HOST: "Host symbols", MISSING: "Missing symbols"}
_WITH_BARS = "spills", "loop_spills", "size_bytes", "gpu_time_us"  # against the largest of their siblings
_SCREENFUL = 22  # nodes open by themselves while all fit in this many rows
_SLOW_TO_SEARCH = 100_000
_MOST_ROWS = 800


def shown(text: str, width: int = 300) -> str:
    return printable(elided(text, width))


class TreeOutline:
    def __init__(self, index: BuildIndex) -> None:
        self._index = index
        self._drafted = ""

    def page(self, query: str, sort: Sort, parent: Address | None, offset: int) -> Page:
        if parent is None:  # the section that opens at first comes last, so that it does not hide the others
            roots = [(tree, tree.level(None, query, *sort)) for tree in reversed(self._index.trees.values())]
            rows = [_row(tree, tree.node(level, 0), None, {}) for tree, level in roots if len(level.starts)]
            return Page(rows, 0, len(rows))
        tree = self._index.trees[parent.section]
        level = tree.level(parent, query, *sort)
        chosen = range(offset, min(offset + PAGE_ROWS, len(level.starts)))
        largest = {
            name: float(np.nan_to_num(level.columns[name]).max(initial=0))
            for name in _WITH_BARS
            if name in level.columns
        }
        return Page(
            [_row(tree, tree.node(level, index), parent, largest) for index in chosen], offset, len(level.starts)
        )

    def outline(
        self, query: str, sort: Sort, expanded: Collection[Address] | None, selected: Address | None
    ) -> Outline:
        """With `expanded` None, as much is opened as fits on a screen."""
        host_symbols = sum(len(tree.table) for section, tree in self._index.trees.items() if is_host(section))
        if host_symbols > _SLOW_TO_SEARCH and query and query != self._drafted:
            self._drafted = query
            return self._draft(query, sort, expanded, selected)
        pages, selected = self._path_to(query, sort, selected)

        def size_of(address: Address) -> int:
            return len(self._index.trees[address.section].level(address, query, *sort).starts)

        _open(pages, lambda address: self.page(query, sort, address, 0), expanded, size_of)
        device = self._index.trees[DEVICE]
        hidden = tuple(at for at, name in enumerate(COLUMNS, 2) if not _says_something(name, device))
        sizes = [(int(tree.mask(query).sum()), len(tree.table)) for tree in self._index.trees.values()]
        matching, total = map(sum, zip(*sizes, strict=True))
        empty = wording.NO_MATCH if total else wording.no_functions(self._index.build)
        empty = empty if self._index.has_host else "Still reading…"
        summary = f"{matching:,} of {total:,} rows" if query.strip() else counted(total, "row")
        return Outline(pages, selected, "" if matching else empty, summary, hidden)

    def _draft(self, query: str, sort: Sort, expanded: Collection[Address] | None, selected: Address | None) -> Outline:
        """The other sections need not wait for a search through half a million host symbols."""
        index = copy(self._index)
        index.trees = {section: tree for section, tree in index.trees.items() if not is_host(section)}
        outline = TreeOutline(index).outline(query, sort, expanded, selected)
        rows = [Row(None, [_TITLES[HOST], "…"], style="section"), *outline.pages[None].rows]
        return outline._replace(
            pages={**outline.pages, None: Page(rows, 0, len(rows))}, empty="", summary="", is_draft=True
        )

    def _path_to(
        self, query: str, sort: Sort, target: Address | None
    ) -> tuple[dict[Address | None, Page], Address | None]:
        pages: dict[Address | None, Page] = {None: self.page(query, sort, None, 0)}
        tree = self._index.trees.get(target.section) if target else None
        if not (target and tree and len(tree.rows(target, query))):
            return pages, None
        start, end = tree.span(target)
        current = Address(target.section)
        while current != target._replace(cause=None):
            level = tree.level(current, query, *sort)
            holding = np.flatnonzero((level.starts <= start) & (level.ends >= end))
            if not len(holding):
                break
            index = int(holding[0])
            pages[current] = self.page(query, sort, current, index - index % PAGE_ROWS)
            node = tree.node(level, index)
            current = node.address
            if not node.has_children or (target.variant is None and tree.span(current) == (start, end)):
                break
        return pages, current

    def table(self, query: str, address: Address | None) -> Table:
        """The rows under a node, or under all. Host and missing symbols leave the kernel columns empty."""
        trees = [self._index.trees[address.section]] if address else self._index.trees.values()
        parts = {
            tree.section: tree.table.take(np.sort(tree.rows(address or Address(tree.section), query)).tolist())
            for tree in trees
        }
        columns: dict[str, list[Any]] = {name: [] for name in (*kernels.COLUMNS, "size_bytes", "defined", "section")}
        for section, part in parts.items():
            stated = part.having(section=[section.partition(":")[0]] * len(part)).columns
            for name, values in columns.items():
                values += stated.get(name) or [None] * len(part)
        return Table(columns)


def _says_something(column: str, device: Tree) -> bool:
    """A column of zeros does not, but for the spills themselves."""
    values = device.search.figure(column)
    return not np.isnan(values).all() if column == "spills" else bool(np.nan_to_num(values).any())


def _open(
    pages: dict[Address | None, Page],
    page_of: Callable[[Address], Page],
    expanded: Collection[Address] | None,
    size_of: Callable[[Address], int] = len,
) -> None:
    pending = [row for page in pages.values() for row in page.rows]
    on_only_path = pages[None].rows[-1:]
    for row in pending:
        if not row.address or not row.has_children or row.address in pages or len(pending) > _MOST_ROWS:
            continue
        if expanded is not None:
            opens = row.address in expanded
        else:
            has_room = len(pending) < _SCREENFUL and len(pending) + size_of(row.address) <= _SCREENFUL
            opens = row in on_only_path or (has_room and not row.address.symbol)
        if opens:
            page = pages[row.address] = page_of(row.address)
            pending += page.rows
            on_only_path += page.rows if page.total == 1 and row in on_only_path else []


def _title(section: str) -> str:
    kind, _, source = section.partition(":")
    return f"{_TITLES[kind]} of {shown(source)}" if source else _TITLES[kind]


def _figure_cell(column: str, value: float, node: Node) -> str:
    if column == "spills" and node.spills_incomplete:
        return f"≥ {value:,.0f}" if value > 0 else "?"
    if isnan(value):
        return "?"
    return byte_size(value) if (FIGURES[column].rollup, FIGURES[column].unit) == ("total", "bytes") else f"{value:,.0f}"


def _row(tree: Tree, node: Node, parent: Address | None, largest: dict[str, float]) -> Row:
    figures = dict(zip(COLUMNS, node.figures, strict=True))
    cells = [shown(node.label) if parent else _title(tree.section), "" if node.address.symbol else f"{node.symbols:,}"]
    cells += [_figure_cell(column, value, node) if tree.section == DEVICE else "" for column, value in figures.items()]
    if node.address.symbol:
        tooltip = shown(brief(tree.table.column("name")[node.row]), 600)
    else:
        tooltip = shown(node.address.family)
    style = "section" if not parent else "spills" if figures["spills"] > 0 else ""
    if (
        is_host(tree.section)
        and node.address.symbol
        and not any(tree.table.column("defined")[row] is not False for row in tree.rows(node.address))
    ):
        cells[1], style = "import", "muted"
    bars = {2 + COLUMNS.index(name): figures[name] / most for name, most in largest.items() if figures[name] > 0}
    return Row(node.address, cells, tooltip, node.has_children, style, bars=bars)


class MissingOutline:
    """Groups, largest first, each over its symbols."""

    def __init__(self, index: BuildIndex) -> None:
        self._index = index
        self._tree = index.trees.get(MISSING)
        self._groups = lru_cache(4)(self._find_groups)

    def _find_groups(self, query: str) -> dict[Address, list[int]]:
        if self._tree is None:
            return {}
        rows = np.flatnonzero(self._tree.mask(query)).tolist()
        found = groups.members(self._tree.table.only(("family", "cause")).take(rows))
        return {
            Address(MISSING, tuple(scopes_of(family)), cause=cause): [rows[index] for index in indexes]
            for (family, cause), indexes in found.items()
        }

    def page(self, query: str, sort: Sort, parent: Address | None, offset: int) -> Page:
        found = self._groups(query)
        if self._tree is None:
            return Page([], 0, 0)
        column = self._tree.table.column
        if parent is None:
            rows = []
            above: list[Line] = []
            for address, members in list(found.items())[offset : offset + PAGE_ROWS]:
                lines = groups.describe([column("name")[row] for row in members])
                fresh = [
                    line._replace(
                        text=f"{line.defines} as above" if line.defines and line in above else shown(line.text, 600)
                    )
                    for line in lines
                    if line.text != address.family
                ]
                cells = [f"{len(members):,}", shown(address.family, 600), address.cause or ""]
                rows.append(Row(address, cells, has_children=True, style="group", lines=fresh))
                above = lines
            return Page(rows, offset, len(found))
        members, labels = found.get(parent, []), self._tree.labels(parent.scopes)
        rows = [
            Row(Address(MISSING, parent.scopes, column("symbol")[row]), [shown(labels[name])], shown(brief(name), 600))
            for row in members[offset : offset + PAGE_ROWS]
            for name in [column("name")[row]]
        ]
        return Page(rows, offset, len(members))

    def outline(
        self, query: str, sort: Sort, expanded: Collection[Address] | None, selected: Address | None
    ) -> Outline:
        found = self._groups(query)
        group, place = self._group_of(selected, query)
        index = list(found).index(group) if group else 0
        pages: dict[Address | None, Page] = {None: self.page(query, sort, None, index - index % PAGE_ROWS)}
        if group and place is not None:
            pages[group] = self.page(query, sort, group, place - place % PAGE_ROWS)
        _open(pages, lambda address: self.page(query, sort, address, 0), expanded or ())
        total = sum(map(len, found.values()))
        summary = f"{counted(total, 'symbol')} in {counted(len(found), 'group')}" if found else ""
        return Outline(pages, group if place is None else selected, "" if found else self._why_empty(), summary)

    def _group_of(self, address: Address | None, query: str) -> tuple[Address | None, int | None]:
        if address and self._tree and address.section == MISSING:
            symbols = self._tree.table.column("symbol")
            for group, members in self._groups(query).items():
                if group.scopes == address.scopes and address.cause in (None, group.cause):
                    place = next((at for at, row in enumerate(members) if symbols[row] == address.symbol), None)
                    if place is not None or not address.symbol:
                        return group, place
        return None, None

    def _why_empty(self) -> str:
        if not self._index.is_complete:
            return "Still looking…"
        if self._tree and len(self._tree.table):
            return wording.NO_MATCH
        count = self._index.unchecked_count
        doubt = f" {counted(count, 'symbol')} could not be checked, for want of a library." if count else ""
        return wording.qualified(nothing_missing(self._index.build, count) + doubt, self._index.build.gaps)

    def table(self, query: str, address: Address | None) -> Table:
        tree = self._tree
        if tree is None:
            return Table({"symbol": []})
        cause = address.cause if address else None
        rows = np.sort(tree.rows(address or Address(MISSING), query, family_only=bool(cause))).tolist()
        return tree.table.only(MISSING_COLUMNS).take(
            [row for row in rows if cause in (None, tree.table.column("cause")[row])]
        )
