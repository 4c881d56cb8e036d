"""A table as a tree of namespaces, families, instantiations and architectures.

The rows are ordered so that every node covers one range of them. Nodes are made only when they are
shown, and a roll-up is one numpy reduction over a range.
"""

from bisect import bisect_left
from functools import lru_cache, partial
from itertools import groupby
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from inspector.core.model.address import DEVICE, Address
from inspector.core.model.figures import FIGURES, Shown, shown_in
from inspector.core.names.labels import sibling_labels
from inspector.core.names.spelling import brief
from inspector.core.names.structure import parse, scopes_of
from inspector.core.table.search import Indexes, Mask, Numbers
from inspector.core.table.table import Table

COLUMNS = shown_in(Shown.TREE)


class Node(NamedTuple):
    address: Address
    label: str
    symbols: int  # distinct ones
    figures: tuple[float, ...]  # NaN where unknown
    spills_incomplete: bool  # some of its functions' spills are unknown
    has_children: bool
    row: int  # its first row in the table


class Level(NamedTuple):
    """The children of one node that match a filter, in the order shown."""

    parent: Address
    starts: Indexes
    ends: Indexes
    columns: dict[str, Numbers]


class Tree:
    def __init__(self, section: str, table: Table) -> None:
        self.section, self.table = section, table
        self.search = table.search
        families, family_codes = self.search.labels("family")
        paths = list(map(tuple, map(scopes_of, families)))
        by_path = sorted(range(len(paths)), key=paths.__getitem__)
        self._paths = [paths[code] for code in by_path]
        ranks = np.argsort(by_path)[family_codes]
        symbol_codes = self.search.labels("symbol")[1]
        self._order = np.lexsort((symbol_codes, ranks))
        self._symbol_codes = symbol_codes[self._order]
        self._family_starts: Indexes = ranks[self._order].searchsorted(np.arange(len(paths) + 1))
        self.mask = lru_cache(4)(partial(self.search.mask, strict=False))  # One filter serves all sections.
        self.level = lru_cache(64)(self._level)
        self._matching = lru_cache(4)(self._find_matching)
        self._child_starts = lru_cache(256)(self._find_child_starts)
        self.span = lru_cache(1024)(self._span)
        self.labels = lru_cache(256)(self._labels)

    def forget_filters(self) -> None:
        self.mask.cache_clear()
        self.level.cache_clear()
        self._matching.cache_clear()

    def _families(self, scopes: tuple[str, ...]) -> tuple[int, int]:
        if not scopes:
            return 0, len(self._paths)
        return bisect_left(self._paths, scopes), bisect_left(self._paths, (*scopes[:-1], scopes[-1] + "\0"))

    def _own(self, scopes: tuple[str, ...]) -> tuple[int, int]:
        """The range of the family with exactly this name."""
        first = bisect_left(self._paths, scopes)
        exists = self._paths[first : first + 1] == [scopes]
        return int(self._family_starts[first]), int(self._family_starts[first + exists])

    def _span(self, address: Address) -> tuple[int, int]:
        if address.symbol is None:
            first, last = self._families(address.scopes)
            return int(self._family_starts[first]), int(self._family_starts[last])
        start, end = self._own(address.scopes)
        symbols = self.table.column("symbol")
        found = [at for at, row in enumerate(self._order[start:end].tolist(), start) if symbols[row] == address.symbol]
        if address.variant is not None and self.section == DEVICE:
            archs = self.table.column("arch")
            found = [at for at in found if archs[self._order[at]] == address.arch][address.variant :][:1]
        return (found[0], found[-1] + 1) if found else (start, start)

    def rows(self, address: Address, query: str = "", family_only: bool = False) -> Indexes:
        """The table's rows under a node that match a filter."""
        start, end = self._own(address.scopes) if family_only else self.span(address)
        rows = self._order[start:end]
        return rows[self.mask(query)[rows]]

    def address_of(self, row: int) -> Address:
        column = self.table.column
        address = Address(self.section, tuple(scopes_of(column("family")[row])), column("symbol")[row])
        if self.section != DEVICE:
            return address
        twins = [other for other in self.rows(address).tolist() if column("arch")[other] == column("arch")[row]]
        return address._replace(arch=column("arch")[row], variant=twins.index(row))

    def _find_matching(self, query: str) -> tuple[Indexes, Mask]:
        """The matching places in the order, and which of them start a symbol."""
        places = np.flatnonzero(self.mask(query)[self._order])
        return places, np.diff(self._symbol_codes[places], prepend=-1) != 0

    def _is_one_symbol(self, start: int, end: int) -> bool:
        return start < end and bool(self._symbol_codes[start] == self._symbol_codes[end - 1])

    def _find_child_starts(self, parent: Address) -> Indexes:
        start, end = self.span(parent)
        if parent.variant is not None or (parent.symbol and self.section != DEVICE):
            return np.zeros(0, np.intp)
        if parent.scopes and self._is_one_symbol(start, end):
            return np.arange(start, end)
        first, last = self._families(parent.scopes)
        own_end = self._own(parent.scopes)[1]
        symbols = start + np.flatnonzero(np.diff(self._symbol_codes[start:own_end], prepend=-1))
        first += own_end > start
        depth = len(parent.scopes)
        runs = groupby(range(first, last), lambda index: self._paths[index][depth])
        return np.concatenate([symbols, self._family_starts[[next(run) for _, run in runs]]]).astype(np.intp)

    def _level(self, parent: Address | None, query: str, sort: str, descending: bool) -> Level:
        """The children of `parent`; of None, the section's root alone."""
        starts = self._child_starts(parent) if parent else np.zeros(1, np.intp)
        ends = np.append(starts[1:], self.span(parent)[1] if parent else len(self._order))[: len(starts)]
        places, starts_symbol = self._matching(query)
        low, high = places.searchsorted(starts), places.searchsorted(ends)
        starts, ends, low, high = (values[high > low] for values in (starts, ends, low, high))
        columns = {"name": np.arange(len(starts), dtype=float)}
        if len(starts):
            covered, offsets = slice(low[0], high[-1]), low - low[0]
            columns["count"] = np.maximum(np.add.reduceat(starts_symbol[covered], offsets, dtype=float), 1)
            for name in COLUMNS if self.section == DEVICE else ():
                values = self.search.figure(name)[self._order[places[covered]]]
                columns[name] = _rolled_up(values, offsets, FIGURES[name].rollup)
                if name == "spills":
                    columns["incomplete"] = np.logical_or.reduceat(np.isnan(values), offsets).astype(float)
        # Unknown figures go last, whichever way the sort runs.
        keys = columns.get(sort, np.zeros(len(starts)))
        shown = np.argsort(-keys if descending else keys, kind="stable")
        columns = {name: values[shown] for name, values in columns.items()}
        return Level(parent or Address(""), starts[shown], ends[shown], columns)

    def node(self, level: Level, index: int) -> Node:
        start, end = int(level.starts[index]), int(level.ends[index])
        row, parent, column = int(self._order[start]), level.parent, self.table.column
        first, last = self._family_starts.searchsorted([start, end - 1], "right") - 1
        scopes = tuple(commonprefix([self._paths[first], self._paths[last]]))
        is_leaf = False
        if not parent.section:
            address, label = Address(self.section), ""
        elif parent.symbol or (parent.scopes and self._is_one_symbol(*self.span(parent))):
            address, label, is_leaf = self.address_of(row), column("arch")[row] or "architecture unknown", True
        elif scopes == parent.scopes:
            address, label = (
                Address(self.section, scopes, column("symbol")[row]),
                self.labels(scopes)[column("name")[row]],
            )
        else:
            address, label = Address(self.section, scopes), "::".join(scopes[len(parent.scopes) :])
            if self._is_one_symbol(start, end):
                address, label = (
                    address._replace(symbol=column("symbol")[row]),
                    _whole_label(label, column("name")[row]),
                )
        has_children = not is_leaf and (not address.symbol or (self.section == DEVICE and end - start > 1))
        figures = tuple(float(level.columns[name][index]) if name in level.columns else np.nan for name in COLUMNS)
        incomplete = "incomplete" in level.columns and bool(level.columns["incomplete"][index])
        return Node(address, label, int(level.columns["count"][index]), figures, incomplete, has_children, row)

    def _labels(self, scopes: tuple[str, ...]) -> dict[str, str]:
        """By name: what tells it from the rest of its family."""
        rows = self.rows(Address(self.section, scopes), family_only=True).tolist()
        names = list(dict.fromkeys(map(self.table.column("name").__getitem__, rows)))
        return {name: label or name for name, label in zip(names, sibling_labels(names), strict=True)}


def _rolled_up(values: Numbers, offsets: Indexes, rollup: str) -> Numbers:
    """One number for the values from each offset to the next. It is unknown only if they all are."""
    worst: Numbers = (np.fmin if rollup == "lowest" else np.fmax).reduceat(values, offsets)
    if rollup == "total":
        return np.where(np.isnan(worst), np.nan, np.add.reduceat(np.nan_to_num(values), offsets))
    return worst


def _whole_label(path: str, name: str) -> str:
    """For a family of one, which needs no level of its own."""
    structure = parse(name)
    if structure.scopes[0].name == name:
        return name if "::" not in name else path
    levels = scopes_of(path)
    if [scope.name for scope in structure.scopes[-len(levels) :]] == levels:
        path = "::".join(map(str, structure.scopes[-len(levels) :]))
    return brief(f"{structure.special}{path}{structure.signature}"[:2000])
