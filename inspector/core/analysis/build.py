"""What was read from some inputs, and the results that several questions share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

from inspector.core.analysis import kernels
from inspector.core.loading import inputs, mentions
from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Names
from inspector.core.model.errors import InputError
from inspector.core.model.figures import SPILLS
from inspector.core.model.phrases import first_of
from inspector.core.model.records import Content, Findings, Source, Unseen, Wanted
from inspector.core.table import query
from inspector.core.table.columns import occurring
from inspector.core.table.table import Table

if TYPE_CHECKING:
    from inspector.core.analysis.arguments.parameters import Parameters
    from inspector.core.analysis.compat import Binary
    from inspector.core.analysis.missing.search import MissingSearch
    from inspector.core.names.entities import Entity
    from inspector.core.table.search import Searchable

_MOST_PROBLEMS = 20  # of one source
_MOST_REMEMBERED = 12  # tables


class Build:
    """Each result is worked out, and its module imported, when first asked for: a small log opens at once.

    While `loader` is set, its workers do the reading and demangling; otherwise new ones are started as needed.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        library_folders: Sequence[str] = (),
        loader: Loader | None = None,
        names: Names | None = None,
    ) -> None:
        self.sources = inputs.with_distinct_labels(sources)
        self.library_folders, self.loader, self.names = library_folders, loader, names or Names()
        self.old: Build | None = None  # the build that this one is compared with
        self.block_size: int | None = None  # for occupancy, where a question has no option for it
        self.is_outdated = False  # Its files have been rebuilt, so nothing more can be read from them.
        self.header_folders: Sequence[str] = ()
        self._parameters: dict[tuple[str, ...], Parameters] = {}
        self._remembered: dict[Hashable, Table] = {}
        for source in self.sources:
            if source.findings.mentions:
                mentions.settle(source.findings, self.named(mentions.candidates(source.findings)))

    def against(self, old: Build | None) -> Build:
        compared = copy(self)
        compared.old = old
        return compared

    def inherits_functions(self, earlier: Build) -> bool:
        """Takes over an earlier build's functions, if no file that tells of any has come, gone or changed."""
        if self._origins() != earlier._origins() or self.names is not earlier.names:
            return False
        self.compiled, self.merged, self.functions = earlier.compiled, earlier.merged, earlier.functions
        return True

    def _origins(self) -> list[tuple[str, Findings]]:
        telling = (source for source in self.sources if source.findings.functions or source.findings.launches)
        return [(source.label, source.findings) for source in telling]

    @property
    def sides(self) -> list[Build]:
        return [self.old, self] if self.old else [self]

    @contextmanager
    def workers(self) -> Iterator[Loader]:
        if self.loader:
            yield self.loader
        else:
            with Loader() as loader:
                yield loader

    def named(self, symbols: Iterable[str]) -> Names:
        with self.workers() as loader:
            self.names.add(symbols, loader)
        return self.names

    def function_names(self) -> Names:
        return self.named(kernels.symbols_of(self.sources))

    def remembered(self, key: Hashable, make: Callable[[], Table]) -> Table:
        """A table that is made once, as the window asks for it again with each change of the filter."""
        table = self._remembered.get(key)
        if table is None:
            table = make()
            self._remembered = {**dict(list(self._remembered.items())[-_MOST_REMEMBERED:]), key: table}
        return table

    @property
    def problems(self) -> list[str]:
        """What could not be read, on either side."""
        found = []
        for side in self.sides:
            for source in side.sources:
                own = first_of(list(dict.fromkeys(source.findings.problems)), _MOST_PROBLEMS, "and {:,} more problems")
                found += [f"{source.label}: {problem}" for problem in own]
            if refused := side.names.refused:
                found.append(f"names past the limits stay mangled ({len(refused):,}): {next(iter(refused))[:60]}…")
        return found

    @property
    def all_sources(self) -> list[Source]:
        return [source for side in self.sides for source in side.sources]

    @property
    def unseen(self) -> list[Unseen]:
        """What is not damaged and could hold code or figures, but was not read."""
        found = (gap._replace(source=gap.source or s.label) for s in self.all_sources for gap in s.findings.unseen)
        return list(dict.fromkeys(found))

    @property
    def gaps(self) -> list[Unseen]:
        """The problems and the unseen parts together."""
        damaged = [Unseen(problem, None, s.label) for s in self.all_sources for problem in s.findings.problems]
        return list(dict.fromkeys(damaged)) + self.unseen

    @property
    def shows_links(self) -> bool:
        """Whether the inputs can tell what is missing: snapshots and bare PTX cannot."""
        return any(source.findings.tables or Content.LOG in source.contents for source in self.sources)

    @cached_property
    def merged(self) -> kernels.Merged:
        """The functions, with what the profiles say of them."""
        if not self.is_profiled:
            return self.compiled
        from inspector.core.analysis.profiles import with_profiles

        return with_profiles(self.compiled, self.sources, self.function_names())

    @property
    def is_profiled(self) -> bool:
        return any(source.findings.launches for source in self.sources)

    @cached_property
    def has_figures(self) -> bool:
        """Whether anything states registers, stack or spills."""
        stored = self.compiled.rows.stored
        return any(
            value is not None
            for name in ("registers", "stack_bytes", *SPILLS)
            for value in occurring(stored.get(name, ()))
        )

    @property
    def has_launches(self) -> bool:
        """From a profile, or from a snapshot that was saved beside one."""
        return self.is_profiled or any("launches" in source.findings.functions.stored for source in self.sources)

    @cached_property
    def compiled(self) -> kernels.Merged:
        holding = [source for source in self.sources if source.findings.functions]
        logs = [source for source in holding if not source.is_binary and len(holding) > 1]
        if demangled := {symbol for symbol in kernels.symbols_of(logs) if "(" in symbol}:
            return kernels.merge(kernels.with_symbols_restored(self.sources, demangled, self.function_names()))
        return kernels.merge(self.sources)

    def table_of(self, merged: kernels.Merged) -> Table:
        """Only these functions are named."""
        return kernels.table(merged, self.named(occurring(merged.rows.stored["symbol"])))

    @cached_property
    def functions(self) -> Table:
        return self.table_of(self.merged)

    def filtered(self, functions: Table, filter: str) -> Table:
        """Of a table of functions. A figure that is worked out from the others is added if the filter needs it."""
        return self.with_fields(functions, query.fields(filter) if filter.strip() else ()).filter(filter)

    def function_tables(self, field: str) -> list[Searchable]:
        """What lets other tables be filtered by a field of their functions."""
        return [self.with_fields(self.functions, [field]).search]

    def compared_tables(self, field: str) -> list[Searchable]:
        return [table for side in self.sides for table in side.function_tables(field)]

    def with_fields(self, functions: Table, fields: Iterable[str]) -> Table:
        if "occupancy" not in fields:
            return functions
        from inspector.core.analysis.occupancy.table import with_occupancy

        return with_occupancy(functions, self.block_size)

    @cached_property
    def binaries(self) -> list[Binary]:
        """Those that hold kernels."""
        from inspector.core.analysis.compat import binaries

        return list(binaries(self.sources))

    def read_again(self, sources: Sequence[Source], wanted: Wanted) -> list[Findings]:
        """For what takes too long to be read before it is asked for."""
        with self.workers() as loader:
            by_path = {again.path: again for again in loader.load([source.path for source in sources], wanted)}
        for source in sources:
            again = by_path.get(source.path)
            if not again or again.size != source.size or set(again.findings.problems) - set(source.findings.problems):
                raise InputError(f"{source.label} has changed or gone since it was opened; open it again")
        return [by_path[source.path].findings for source in sources]

    def read_host_symbols(self) -> None:
        """Into the findings of each source that has any."""
        unread = [one for one in self.sources if one.findings.host_sections and not one.findings.host_symbols]
        wanted = Wanted(device_code=False, functions=False, host_symbols=True)
        for source, again in zip(unread, self.read_again(unread, wanted), strict=True):
            source.findings.host_symbols = again.host_symbols

    def parameters(self, header_folders: Sequence[str] = ()) -> Parameters:
        from inspector.core.analysis.arguments.parameters import Parameters

        folders = (*self.header_folders, *header_folders)
        if folders not in self._parameters:
            with self.workers() as loader:
                self._parameters[folders] = Parameters(self.sources, folders, loader)
        return self._parameters[folders]

    @cached_property
    def missing_search(self) -> MissingSearch:
        from inspector.core.analysis.missing.search import MissingSearch

        return MissingSearch(self.sources, self.library_folders, self._read_exports, self.named, self._entities)

    def _entities(self, symbols: Iterable[str], families: Iterable[str] | None) -> dict[str, Entity]:
        from inspector.core.loading import entities

        with self.workers() as loader:
            return entities.by_symbol(symbols, families, self.names, loader)

    def _read_exports(self, paths: list[str]) -> list[Source]:
        with self.workers() as loader:
            return loader.load(paths, Wanted(device_code=False, functions=False, symbols=True, private_symbols=False))

    @cached_property
    def changes(self) -> Table:
        """From the old build to this one."""
        from inspector.core.analysis.changes import diff
        from inspector.core.analysis.changes.pairs import changed_pairs

        assert self.old
        pairs = changed_pairs(self.old.compiled, self.compiled, self.named)
        table = diff.diff(pairs, self.named(row.symbol for pair in pairs for row in pair[:2] if row))
        if self.old.shows_links and self.shows_links:
            table = diff.with_missing(table, self.old.missing_search.identities(), self.missing_search.identities())
        return table
