"""Each command: what to read, which answer to take, and what to say about it."""

from __future__ import annotations

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from inspector.cli.output import Result, on_terminal
from inspector.core.analysis import advice
from inspector.core.errors import InputError
from inspector.core.loading.loader import Loader
from inspector.core.records import Wanted
from inspector.core.report import Report

_FIGURES = (
    "arch", "kind", "registers", "stack_bytes", "spill_store_bytes", "spill_load_bytes", "vgpr_spills", "sgpr_spills",
    "shared_bytes", "code_bytes", "argument_count", "copies", "source", "name",
)  # fmt: skip
_LINKS = Wanted(symbols=True)


class Commands:
    def __init__(self, options: Namespace, loader: Loader) -> None:
        self._options, self._loader = options, loader
        self._filter: str = options.filter
        self.reports: list[Report] = []

    def _open(self, wanted: Wanted, paths: Sequence[str] = ()) -> Report:
        if self._filter:
            from inspector.core.query import parse

            terms = parse(self._filter)  # a bad filter is refused before the wait
            wanted = wanted._replace(sizes=wanted.sizes or any(term.field == "size" for term in terms))
        folders = getattr(self._options, "library_folder", [])
        for folder in folders:
            if not os.path.isdir(folder):
                raise InputError(f"{folder}: no such library folder")
        self.reports.append(Report.load(paths or self._options.files, wanted, folders, self._loader))
        return self.reports[-1]

    def _no_kernels(self, report: Report, otherwise: str = advice.NO_MATCH) -> str:
        return otherwise if report.merged.rows else advice.no_kernels(report.sources)

    def summary(self) -> Result:
        report = self._open(Wanted(symbols=True, private_symbols=True, ptx=True))
        table = report.summary()
        if self._filter:
            table = table.having(name=table.columns["source"]).filter(self._filter).only(table.columns)
        return Result(table, layout="records", empty=advice.NO_MATCH)

    def kernels(self) -> Result:
        report = self._open(Wanted())
        return Result(report.kernels(self._filter), _FIGURES, self._no_kernels(report))

    def spills(self) -> Result:
        report = self._open(Wanted(spill_lines=self._options.lines))
        notes = advice.unknown_spills(report.merged.rows)
        empty = (
            advice.NO_MATCH if self._filter else "No function is known to spill." if notes else "No function spills."
        )
        if not self._options.lines:
            return Result(report.spills(self._filter), _FIGURES, self._no_kernels(report, empty), notes)
        table = report.spill_lines(self._filter)
        if None in table.columns["file"]:
            notes.append(advice.NO_LINES)
        if not len(table) and len(report.spills(self._filter)):
            empty = "Source lines come from NVIDIA binaries built with -lineinfo, and these inputs hold none."
        shown = "spill_store_bytes", "spill_load_bytes", "arch", "file", "line", "name"
        return Result(table, shown, self._no_kernels(report, empty), notes)

    def symbols(self) -> Result:
        options, report = self._options, self._open(_LINKS)
        # To fit a terminal or to pick some rows, all names must be known first.
        is_fitted = options.format == "markdown" or (options.format == "table" and on_terminal(options.output))
        table = report.symbols(self._filter) if self._filter or is_fitted else report.symbol_stream(self._loader)
        empty = advice.NO_MATCH if self._filter else "No symbols were found."
        return Result(table, ("side", "defined", "binding", "source", "member", "name"), empty, needs_workers=True)

    def missing(self) -> Result:
        options = self._options
        report = self._open(_LINKS._replace(ptx=options.hints))
        if options.hints:
            return Result(report.hints(self._filter), ("kind", "name", "detail"), "No hints.", layout="records")
        unchecked = report.unchecked(self._filter)
        if options.unchecked:
            return Result(unchecked, ("source", "detail", "name"), "Nothing is unchecked.")
        notes = advice.unchecked(unchecked)
        empty = advice.NO_MATCH if len(report.missing()) else advice.nothing_missing(report.sources, len(unchecked))
        if options.grid and self._filter:
            raise InputError("--grid shows a whole family, and takes no filter")
        if options.grid:
            return Result(report.grid(options.grid), layout="grid", empty="The family has no template arguments.")
        if options.groups:
            return Result(report.missing_groups(self._filter), empty=empty, notes=notes, layout="groups")
        table = report.missing(self._filter)
        if options.fix:
            if len(table):
                empty = "No explicit instantiation would help; `kinspect missing` tells what would."
            return Result(report.fix(self._filter), empty=empty, notes=notes)
        shown = "name", "cause", "detail", "nearest", "arch", "hint", "referenced_by"
        return Result(table, shown, empty, notes, "records", f"{advice.counted(len(table), 'missing symbol')}.")

    def sizes(self) -> Result:
        report = self._open(Wanted(sizes=True))
        table = report.sizes(self._options.by, self._filter)
        total = "Wasted" if self._options.by == "duplicates" else "Total"
        size, stored = sum(table.columns["bytes"]), sum(table.columns["stored_bytes"])
        return Result(
            table,
            (*list(table.columns)[1:], "name"),
            advice.no_sizes(report.sources, self._filter),
            headline=f"{total}: {size:,} bytes, {stored:,} as stored.",
        )

    def occupancy(self) -> Result:
        report = self._open(Wanted())
        table = report.occupancy(self._options.block_size, self._options.dynamic_shared_bytes, self._filter)
        unknown = table.columns["occupancy"].count(None)
        notes = [f"Occupancy is unknown for {advice.counted(unknown, 'kernel')}: {advice.OCCUPANCY_NEEDS}."] * bool(
            unknown
        )
        shown = "arch", "registers", "shared_bytes", "block_size", "blocks_per_sm", "occupancy", "limited_by"
        return Result(table, (*shown, "registers_fewer", "next_occupancy", "name"), self._no_kernels(report), notes)

    def compat(self) -> Result:
        from inspector.core.analysis.compat import headline
        from inspector.core.gpus import gpu_named

        gpu = gpu_named(self._options.gpu)
        report = self._open(Wanted(ptx=True))
        table = report.compat(gpu, self._filter)
        shown = "status", "arch" if Counter(table.columns["status"])["none"] == 0 else "available", "source", "name"
        return Result(table, shown, self._no_kernels(report), headline=headline(table, gpu))

    def diff(self) -> Result:
        from inspector.core.analysis import diff

        options = self._options
        old, new = (
            self._open(Wanted(symbols=True, private_symbols=False), [path]) for path in (options.old, options.new)
        )
        for side, path in ((old, options.old), (new, options.new)):
            if all(source.is_unrecognised for source in side.sources):  # Everything would look added or removed.
                raise InputError(
                    "; ".join(side.problems) or f"{path}: nothing was recognised, so there is nothing to compare"
                )
        table = old.diff(new, self._filter)
        headline = diff.headline(table) if len(table) or not self._filter else "No change matches the filter."
        if options.by == "family":
            families = diff.by_family(table)
            return Result(families, (*list(families.columns)[1:], "family"), headline, headline=headline)
        appendix = ("Totals by family", diff.by_family(table)) if options.format == "markdown" else None
        return Result(table, diff.SHOWN, headline, headline=headline, appendix=appendix)

    def check(self) -> Result:
        from inspector.core.analysis.rules import LIMITS, Rules, read_rules

        options = self._options
        rules = read_rules(options.config) if options.config else Rules({})
        given = {name: getattr(options, name.replace("-", "_")) for name in LIMITS}
        limits = {**rules.limits, **{name: limit for name, limit in given.items() if limit is not None}}
        rules = rules._replace(limits=limits, no_missing=rules.no_missing or options.no_missing)
        report = self._open(Wanted(symbols=rules.no_missing))
        baseline = self._open(Wanted(), [options.baseline]) if options.baseline else None
        violations, blind_spots = report.check(rules, baseline, self._filter)
        unread = any(side.problems for side in self.reports)
        status = 1 if len(violations) else 2 if blind_spots or unread else 0
        headline = (
            "Check passed.",
            f"Check failed: {advice.counted(len(violations), 'violation')}.",
            "Check incomplete.",
        )
        shown = "rule", "arch", "value", "limit", "name"
        return Result(violations, shown, headline[status], blind_spots, headline=headline[status], status=status)
