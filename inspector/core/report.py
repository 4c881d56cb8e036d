"""What was read from some inputs, and every question that can be asked of it. See docs/python.md."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from inspector.core.analysis import kernels
from inspector.core.columns import Choice, occurring
from inspector.core.errors import InputError
from inspector.core.loading import inputs, mentions
from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Names
from inspector.core.records import Content, Source, Unseen, Wanted
from inspector.core.table import Table

if TYPE_CHECKING:
    from inspector.core.analysis.check import Verdict
    from inspector.core.analysis.missing.search import MissingSearch
    from inspector.core.analysis.rules import Rules

_MOST_PROBLEMS = 20  # of one source


class Report:
    """Each answer is worked out, and its module imported, when first asked for: a small log opens at once.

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
        for source in self.sources:
            if source.findings.mentions:
                mentions.settle(source.findings, self.named(mentions.candidates(source.findings)))

    @classmethod
    def load(
        cls, paths: Sequence[str], wanted: Wanted, library_folders: Sequence[str] = (), loader: Loader | None = None
    ) -> Report:
        with _or_new(loader) as active:
            return cls(active.load(paths, wanted), library_folders, loader)

    def named(self, symbols: Iterable[str]) -> Names:
        with _or_new(self.loader) as loader:
            self.names.add(symbols, loader)
        return self.names

    @property
    def problems(self) -> list[str]:
        """What could not be read."""
        found = []
        for source in self.sources:
            own = [f"{source.label}: {problem}" for problem in dict.fromkeys(source.findings.problems)]
            more = len(own) - _MOST_PROBLEMS
            found += own[:_MOST_PROBLEMS] + [f"{source.label}: and {more:,} more problems"] * (more > 0)
        if refused := self.names.refused:
            found.append(f"names past the limits stay mangled ({len(refused):,}): {refused[0][:60]}…")
        return found

    @property
    def unseen(self) -> list[Unseen]:
        """What is not damaged and could hold code or figures, but was not read."""
        found = (gap._replace(source=gap.source or s.label) for s in self.sources for gap in s.findings.unseen)
        return list(dict.fromkeys(found))

    @property
    def gaps(self) -> list[Unseen]:
        """The problems and the unseen parts together."""
        damaged = [Unseen(problem, None, s.label) for s in self.sources for problem in s.findings.problems]
        return list(dict.fromkeys(damaged)) + self.unseen

    def flaw(self, as_snapshot: bool) -> str | None:
        """Why an export must not replace an earlier one."""
        if any(source.findings.problems for source in self.sources):
            return "a part of the input could not be read"
        if as_snapshot and (empty := [source.label for source in self.sources if source.is_unrecognised]):
            return f"nothing was recognised in {empty[0]}"
        if as_snapshot and not self.merged.rows:
            return "no kernels were found"
        return None

    @cached_property
    def merged(self) -> kernels.Merged:
        logs = [source for source in self.sources if not source.is_binary and len(self.sources) > 1]
        if filtered := {symbol for symbol in kernels.symbols_of(logs) if "(" in symbol}:
            return kernels.merge(kernels.with_symbols_restored(self.sources, filtered, self._function_names()))
        return kernels.merge(self.sources)

    def _table(self, merged: kernels.Merged) -> Table:
        return kernels.table(merged, self.named(occurring(merged.rows.stored["symbol"])))

    @cached_property
    def functions(self) -> Table:
        """The kernel table with each function's size."""
        return self._table(self.merged)

    def _filtered(self, functions: Table, filter: str) -> Table:
        if filter.strip():
            from inspector.core.query import fields

            for field in fields(filter):
                functions = _with_field(functions, field)
        return functions.filter(filter)

    def functions_with(self, field: str) -> list[Mapping[str, Sequence[Any]]]:
        """What lets other tables be filtered by a field of their functions."""
        return [_with_field(self.functions, field).columns]

    def _function_names(self) -> Names:
        return self.named(kernels.symbols_of(self.sources))

    def summary(self) -> Table:
        from inspector.core.analysis.summary import summary

        return summary(self.sources, *self.missing_search.tables)

    def kernels(self, filter: str = "") -> Table:
        return self._filtered(self.functions, filter).only(kernels.COLUMNS)

    def spills(self, filter: str = "") -> Table:
        return kernels.worst_first(self._filtered(self._table(kernels.spilling(self.merged)), filter)).only(
            kernels.COLUMNS
        )

    def spill_lines(self, filter: str = "") -> Table:
        from inspector.core.analysis.spill_lines import spill_lines

        names = self.named(lines[0].symbol for source in self.sources for lines in source.findings.spill_lines)
        table = spill_lines(self.sources, names)
        if not filter.strip():
            return table
        chosen = {(row["symbol"], row["arch"]) for row in self.spills(filter)}
        return table.take([index for index, row in enumerate(table) if (row["symbol"], row["arch"]) in chosen])

    def symbols(self, filter: str = "", *, host_only: bool = False) -> Table:
        from inspector.core.analysis import symbols

        with _or_new(self.loader) as loader:
            return symbols.table(list(symbols.listings(self.sources, host_only)), self.names, loader, filter)

    def symbol_stream(self, loader: Loader) -> Table:
        from inspector.core.analysis import symbols

        return symbols.Stream(list(symbols.listings(self.sources)), self.names, loader)

    def occupancy(self, block_size: int = 256, dynamic_shared_bytes: int = 0, filter: str = "") -> Table:
        from inspector.core.analysis.occupancy import COLUMNS, with_occupancy

        kinds = self.merged.rows.column("kind")
        launchable = self.merged.take(Choice.where(bytes(kind == "kernel" for kind in kinds)))
        table = with_occupancy(self._table(launchable), block_size, dynamic_shared_bytes).filter(filter)
        return table.only(COLUMNS)

    def sizes(self, by: str = "family", filter: str = "") -> Table:
        from inspector.core.analysis import sizes

        if by not in sizes.GROUPINGS:
            raise InputError(f"sizes cannot be grouped by {by!r}; choose from {', '.join(sizes.GROUPINGS)}")
        return sizes.sizes(
            self.sources,
            self._function_names() if sizes.by_name(by, filter) else self.names,
            by,
            filter,
            self._filtered,
        )

    def compat(self, gpu: str, filter: str = "") -> Table:
        from inspector.core.analysis.compat import compat
        from inspector.core.gpus import gpu_named

        arch = gpu_named(gpu)
        self.named(symbol for source in self.sources for symbol, _ in source.findings.ptx_kernels)
        return compat(self.sources, self._function_names(), arch).filter(filter, self.functions_with)

    @cached_property
    def missing_search(self) -> MissingSearch:
        from inspector.core.analysis.missing.dependencies import EXPORTS
        from inspector.core.analysis.missing.search import MissingSearch

        with _or_new(self.loader) as loader:
            return MissingSearch(
                self.sources, self.library_folders, lambda paths: loader.load(paths, EXPORTS), self.named
            )

    def missing(self, filter: str = "") -> Table:
        return self.missing_search.tables[0].filter(filter).without("sources")

    def unchecked(self, filter: str = "") -> Table:
        return self.missing_search.tables[1].filter(filter).without("sources")

    def missing_groups(self, filter: str = "") -> Table:
        from inspector.core.analysis.missing.groups import groups

        return groups(self.missing(filter))

    def grid(self, family: str) -> Table:
        if family not in self.missing().columns["family"]:
            raise InputError(f"nothing is missing from a family called {family!r}")
        return self.missing_search.grid(family).table()

    def fix(self, filter: str = "") -> str:
        from inspector.core.analysis.missing.fix import fix

        return fix(self.missing(filter), self.missing_search.kernel_families())

    def hints(self, filter: str = "") -> Table:
        from inspector.core.analysis.missing import hints

        names = self.named(symbol for source in self.sources for symbol in hints.templates(source))
        return hints.hints(self.sources, names, self.missing()).filter(filter)

    @property
    def shows_links(self) -> bool:
        """Whether the inputs can tell what is missing: snapshots and bare PTX cannot."""
        return any(source.findings.tables or Content.LOG in source.contents for source in self.sources)

    def diff(self, new: Report, filter: str = "") -> Table:
        """The changes from this build to a newer one."""
        from inspector.core.analysis import diff

        pairs = diff.changed_pairs(self.merged, new.merged)
        table = diff.diff(pairs, self.named(row.symbol for pair in pairs for row in pair if row))
        if self.shows_links and new.shows_links:
            table = diff.with_missing(table, self.missing_search.identities(), new.missing_search.identities())
        return table.filter(filter, lambda field: [*self.functions_with(field), *new.functions_with(field)])

    def check(self, rules: Rules, baseline: Report | None = None, filter: str = "") -> Verdict:
        from inspector.core.analysis.check import Checker

        has_limits = bool(rules.limits) or any(exception.limits for exception in rules.exceptions)
        if not (has_limits or rules.no_missing or baseline):
            raise InputError("nothing to check: give a limit, a baseline or --no-missing")
        checker = Checker(rules, self._function_names())
        merged = self.merged
        if filter.strip() and (has_limits or baseline):
            chosen = set(
                zip(*self._filtered(self.functions, filter).only(("symbol", "arch")).columns.values(), strict=True)
            )
            merged = merged.take(Choice.where(bytes(row in chosen for row in merged.rows.fields("symbol", "arch"))))
        if (has_limits or baseline) and not merged.rows:
            checker.blind_spots.append("no kernels were found" + " that match the filter" * bool(self.merged.rows))
        checker.limits(merged)
        if baseline and not baseline.merged.rows:
            checker.blind_spots.append("the baseline holds no kernels")
        elif baseline:
            checker.baseline(baseline.merged, merged)
        if rules.no_missing:
            checker.missing(self.missing(filter), self.unchecked(filter))
            if not self.shows_links:
                checker.blind_spots.append("no-missing: the inputs hold no symbol table and no output of a known tool")
        checker.unread(self.unseen + (baseline.unseen if baseline else []))
        return checker.verdict()


def _with_field(functions: Table, field: str) -> Table:
    if field != "occupancy":
        return functions
    from inspector.core.analysis.occupancy import with_occupancy

    return with_occupancy(functions, 256)


@contextmanager
def _or_new(loader: Loader | None) -> Iterator[Loader]:
    if loader:
        yield loader
    else:
        with Loader() as own:
            yield own
