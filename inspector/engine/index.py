"""All that the window can ask about, for one set of sources."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from inspector.core.analysis import symbols
from inspector.core.analysis.arguments.family import Family
from inspector.core.analysis.build import Build
from inspector.core.analysis.missing import groups
from inspector.core.analysis.occupancy.table import with_occupancy
from inspector.core.analysis.tree import Tree
from inspector.core.model.address import DEVICE, HOST, MISSING, Address, is_host
from inspector.core.model.records import Source
from inspector.core.names.structure import scopes_of
from inspector.core.table.search import Indexes
from inspector.core.table.table import Table

_OWN_SECTION_FROM = 20_000  # host symbols


class BuildIndex:
    """Device code is ready at once. Until `complete` and `add_host` have run, their sections are `earlier`'s."""

    def __init__(self, build: Build, earlier: BuildIndex | None = None) -> None:
        self.build = build
        self.is_complete = self.has_host = False
        self.trees: dict[str, Tree] = dict(earlier.trees) if earlier else {}
        if not (earlier and build.inherits_functions(earlier.build)):
            self.trees[DEVICE] = _indexed(DEVICE, build.functions)
        # A large file has a section of its own, which outlasts the opening and closing of others.
        self._host_trees: dict[tuple[object, ...], Tree] = earlier._host_trees if earlier else {}
        self.family = lru_cache(8)(self._family)
        self.changes: Table | None = None
        self.unchecked_count = 0
        self.set_block_size(earlier.build.block_size if earlier else build.block_size)

    def complete(self) -> None:
        build = self.build
        build.named(kernel.symbol for source in build.sources for kernel in source.findings.bare_kernels)
        missing, unchecked = build.missing_search.tables
        others = {section: tree for section, tree in self.trees.items() if is_host(section)}
        self.trees = {DEVICE: self.trees[DEVICE], MISSING: _indexed(MISSING, missing), **others}
        self.unchecked_count = len(unchecked)
        self.changes = build.changes if build.old else None
        self.is_complete = True

    def add_host(self) -> None:
        """Last, as naming half a million host symbols takes longer than all the rest."""
        sections: dict[str, list[Source]] = {}
        for source in self.build.sources:
            is_large = sum(len(table.flags) for table in source.findings.tables) >= _OWN_SECTION_FROM
            sections.setdefault(f"{HOST}:{source.label}" if is_large else HOST, []).append(source)
        trees, kept = {}, {}
        for section, sources in sections.items():
            key: tuple[object, ...] = section, *((source.label, source.findings) for source in sources)
            if key not in self._host_trees:
                with self.build.workers() as loader:
                    table = symbols.table(
                        list(symbols.listings(sources, host_tables_only=True)), self.build.names, loader
                    )
                self._host_trees = {**self._host_trees, key: _indexed(section, table)}
            trees[section] = kept[key] = self._host_trees[key]
        self._host_trees = kept
        self.trees = {DEVICE: self.trees[DEVICE], MISSING: self.trees[MISSING], **trees}
        self.has_host = True

    def preparations(self) -> Iterator[object]:
        """Work for idle moments, a step at a time: the labels of large families."""
        yield None
        device = self.trees[DEVICE]
        families, codes = device.search.labels("family")
        sizes = np.bincount(codes, minlength=len(families))
        for code in np.argsort(-sizes)[: min(int((sizes > 300).sum()), 100)].tolist():
            yield device.labels(tuple(scopes_of(families[code])))

    def first_look(self, query: str = "") -> Address | None:
        """The largest group of missing symbols that is certain, or else the function whose spills matter most."""
        if self.is_complete and (is_left := self.trees[MISSING].mask(query)).any():
            missing = self.trees[MISSING].table.take(is_left.nonzero()[0].tolist())
            if any(missing.column("certain")) or not self.trees[DEVICE].mask(query).any():
                family, cause = next(iter(groups.members(missing)))
                return Address(MISSING, tuple(scopes_of(family)), cause=cause)
        device = self.trees[DEVICE]
        rows = device.mask(query).nonzero()[0]
        if not len(rows):
            return None
        if len(rows) > 1 and not np.nan_to_num(device.search.figure("spills")[rows]).any():
            return Address(DEVICE)
        return device.address_of(self.worst(rows))

    def _family(self, name: str) -> Family:
        device = self.trees[DEVICE]
        return Family(name, device.search, device.rows(Address(DEVICE, tuple(scopes_of(name))), family_only=True))

    def worst(self, rows: Indexes) -> int:
        """Of some rows of device code, in the order of `spills`; a kernel goes before its callees."""
        search = self.trees[DEVICE].search
        spills, in_loops = np.nan_to_num(search.figure("spills")[rows]), search.figure("loop_spills")[rows]
        kinds, codes = search.labels("kind")
        is_kernel = np.array([kind == "kernel" for kind in kinds])[codes[rows]]
        keys = (
            -rows, spills, is_kernel,
            np.where(np.isnan(in_loops), spills, in_loops),
            np.nan_to_num(search.figure("gpu_time_us")[rows], nan=-1), spills > 0,
        )  # fmt: skip
        return int(rows[np.lexsort(keys)[-1]])

    def focus(self, query: str, address: Address) -> int | None:
        """The row of device code that stands for an address: its own, or the worst below it that the filter leaves."""
        device = self.trees[DEVICE]
        if address.section != DEVICE:
            return None
        rows = device.rows(address, query)
        rows = rows if len(rows) else device.rows(address._replace(variant=None), query)
        return self.worst(rows) if len(rows) else None

    def selection(self, query: str, address: Address | None) -> Address | None:
        tree = self.trees.get(address.section) if address else None
        if address and tree:
            for wider in (address, address._replace(arch=None, variant=None)):
                if len(tree.rows(wider, query)) and (address.scopes or not query):
                    return wider
        return self.first_look(query)

    def set_block_size(self, block_size: int | None) -> None:
        device = self.trees[DEVICE]
        self.build.block_size = block_size
        device.search.define_figure("occupancy", lambda: with_occupancy(device.table, block_size).column("occupancy"))
        device.forget_filters()


def _indexed(section: str, table: Table) -> Tree:
    """With the indexes built now, the first keystroke in the filter is as quick as the rest."""
    tree = Tree(section, table)
    tree.search.mask("name")
    tree.level(Address(section), "", "name", False)
    return tree
