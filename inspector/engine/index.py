"""All that the window can ask about, for one set of sources."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from inspector.core.analysis import symbols
from inspector.core.analysis.build import Build
from inspector.core.analysis.missing import groups
from inspector.core.analysis.occupancy.table import with_occupancy
from inspector.core.analysis.tree import Tree
from inspector.core.model.address import DEVICE, HOST, MISSING, Address
from inspector.core.names.structure import scopes_of
from inspector.core.table.table import Table


class BuildIndex:
    """Device code is ready at once. Until `complete` and `add_host` have run, their sections are `earlier`'s."""

    def __init__(self, build: Build, earlier: BuildIndex | None = None) -> None:
        self.build = build
        self.is_complete = self.has_host = False
        self.trees: dict[str, Tree] = {DEVICE: _indexed(DEVICE, build.functions)}
        self.trees.update({name: tree for name, tree in (earlier.trees if earlier else {}).items() if name != DEVICE})
        self.changes: Table | None = None
        self.unchecked_count = 0
        self.set_block_size(earlier.build.block_size if earlier else build.block_size)

    def complete(self) -> None:
        build = self.build
        build.named(kernel.symbol for source in build.sources for kernel in source.findings.ptx_kernels)
        missing, unchecked = build.missing_search.tables
        self._put(MISSING, missing)
        self.unchecked_count = len(unchecked)
        self.changes = build.changes if build.old else None
        self.is_complete = True

    def add_host(self) -> None:
        """Last, as naming half a million host symbols takes longer than all the rest."""
        listed = list(symbols.listings(self.build.sources, host_tables_only=True))
        with self.build.workers() as loader:
            self._put(HOST, symbols.table(listed, self.build.names, loader))
        self.has_host = True

    def _put(self, section: str, table: Table) -> None:
        trees = {**self.trees, section: _indexed(section, table)}
        self.trees = {name: trees[name] for name in (DEVICE, MISSING, HOST) if name in trees}

    def preparations(self) -> Iterator[object]:
        """Work for idle moments, a step at a time: the labels of large families."""
        yield None
        device = self.trees[DEVICE]
        families, codes = device.search.labels("family")
        sizes = np.bincount(codes, minlength=len(families))
        for code in np.argsort(-sizes)[: min(int((sizes > 300).sum()), 100)].tolist():
            yield device.labels(tuple(scopes_of(families[code])))

    def first_look(self) -> Address | None:
        """The largest group of missing symbols, or else the function that spills most."""
        if self.is_complete and len(missing := self.trees[MISSING].table):
            family, cause = next(iter(groups.members(missing)))
            return Address(MISSING, tuple(scopes_of(family)), cause=cause)
        device = self.trees[DEVICE]
        spills = np.nan_to_num(device.search.figure("spills"))
        if self.changes is not None or not len(spills):
            return None
        return (
            device.address_of(int(spills.argmax()))._replace(arch=None, variant=None)
            if spills.any()
            else Address(DEVICE)
        )

    def set_block_size(self, block_size: int | None) -> None:
        device = self.trees[DEVICE]
        self.occupancy = with_occupancy(device.table, block_size)
        self.build.block_size = block_size
        device.search.replace_figure("occupancy", self.occupancy.column("occupancy"))
        device.forget_filters()


def _indexed(section: str, table: Table) -> Tree:
    """With the indexes built now, the first keystroke in the filter is as quick as the rest."""
    tree = Tree(section, table)
    tree.search.mask("name")
    tree.level(Address(section), "", "name", False)
    return tree
