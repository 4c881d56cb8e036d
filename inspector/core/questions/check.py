"""Does this build keep its limits?"""

from functools import cached_property

from inspector.core.analysis.build import Build
from inspector.core.analysis.changes.pairs import changed_pairs
from inspector.core.analysis.changes.release import Release
from inspector.core.analysis.check import Checker
from inspector.core.analysis.kernels import Merged
from inspector.core.analysis.rules import Rules, read_rules, size_in
from inspector.core.model.errors import InputError
from inspector.core.model.figures import BY_LIMIT, FIGURES
from inspector.core.model.gpus import gpu_named
from inspector.core.model.phrases import counted
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.compat import Compat
from inspector.core.questions.question import Answer, Option, Question, option
from inspector.core.table.columns import Choice
from inspector.core.table.table import Table

_MOST_LOCATED = 200  # violations whose source lines are looked up


class Check(Question):
    """Fail a build that breaks its limits."""

    baseline: str = option(default="", help="fail on spills that are new or have grown since this", metavar="OLD")
    no_missing: bool = option(default=False, help="fail on any missing symbol")
    same_code: bool = option(default=False, help="with --baseline: fail if any function's code differs; names may")
    gpu: tuple[str, ...] = option(
        default=(), help="fail if a kernel has no image, or only a stub, for it; repeatable", metavar="GPU"
    )
    max_size: str = option(default="", help="fail on a larger file, such as 100MB or 1.5GiB", metavar="SIZE")
    config: str = option(default="", help="limits and exceptions; options override its limits", metavar="TOML")
    follows_links = True
    formats = *Question.formats, "sarif"

    def baseline_path(self) -> str | None:
        return self.baseline or None

    @cached_property
    def _rules(self) -> Rules:
        rules = read_rules(self.config) if self.config else Rules({})
        given = {rule: getattr(self, rule.replace("-", "_")) for rule in BY_LIMIT}
        limits = {**rules.limits, **{rule: limit for rule, limit in given.items() if limit is not None}}
        return Rules(
            limits, rules.no_missing or self.no_missing, rules.exceptions,
            tuple(dict.fromkeys(map(gpu_named, self.gpu or rules.gpus))),
            size_in(self.max_size) if self.max_size else rules.max_size, rules.same_code or self.same_code,
        )  # fmt: skip

    def _wanted(self) -> Wanted:
        rules = self._rules
        limited = {*rules.limits, *(rule for exception in rules.exceptions for rule in exception.limits)}
        needs_loops = any(FIGURES[BY_LIMIT[rule]].needs == "loops" for rule in limited)
        return Wanted(symbols=rules.no_missing, loops=needs_loops, ptx=bool(rules.gpus or self.baseline))

    def _answer(self, build: Build) -> Answer:
        rules = self._rules
        has_limits = bool(rules.limits) or any(exception.limits for exception in rules.exceptions)
        if rules.same_code and not build.old:
            raise InputError("--same-code needs a --baseline to compare with")
        if not (has_limits or rules.no_missing or build.old or rules.gpus or rules.max_size is not None):
            raise InputError("nothing to check: give a limit, a baseline, a GPU or --no-missing")
        checker = Checker(rules, build.function_names())
        for gpu in rules.gpus:
            checker.runs_on(gpu, Compat(filter=self.filter).on(build, gpu))
        if rules.max_size is not None:
            checker.sizes(build.sources, rules.max_size)
        if has_limits or build.old:
            self._check_functions(build, checker)
        if rules.no_missing:
            checker.missing(*(table.filter(self.filter) for table in build.missing_search.tables))
            if not build.shows_links:
                checker.blind_spots.append("no-missing: the inputs hold no symbol table and no output of a known tool")
        # An exception that ignores every family on an architecture also excuses what was not read for it.
        unseen = [part for part in build.unseen if not part.arch or rules.limits_for("", part.arch) is not None]
        checker.blind_spots += wording.briefly(unseen)
        violations, blind_spots = checker.verdict()
        if len(violations):
            status, verdict = 1, f"Check failed: {counted(len(violations), 'violation')}."
        elif blind_spots or build.problems:
            status, verdict = 2, "Check incomplete."
        else:
            status, verdict = 0, "Check passed."
        notes = [*blind_spots, *self._idle_exceptions(build)]
        shown = (
            "rule",
            "arch",
            "value",
            "limit",
            "binary",
            "name" if any(violations.column("value")) and all(violations.column("symbol")) else "message",
        )
        return Answer(_located(violations, build), shown, verdict, verdict, notes, status=status)

    def _idle_exceptions(self, build: Build) -> list[str]:
        if not self._rules.exceptions:
            return []
        names = build.function_names()
        places = {(names.family[symbol], arch) for symbol, arch in build.compiled.rows.fields("symbol", "arch")}
        places.update(
            [(family, gpu) for family, _ in places for gpu in self._rules.gpus],
            (("", part.arch) for part in build.unseen),
        )
        if build.old:
            places.update(("", arch) for arch in Release.of(build.old).archs[None])
        if self._rules.no_missing:
            places.update((family, None) for table in build.missing_search.tables for family in table.column("family"))
        idle = [one for one in self._rules.exceptions if not any(one.matches(*place) for place in places)]
        return [f"The exception with {one.text} matches nothing." for one in idle]

    def _check_functions(self, build: Build, checker: Checker) -> None:
        merged = self._chosen(build)
        if not build.compiled.rows:
            checker.blind_spots.append("no kernels were found")
        elif not merged.rows:
            checker.blind_spots.append("no kernels were found that match the filter")
        checker.limits(merged)
        if build.old and not build.old.compiled.rows:
            checker.blind_spots.append("the baseline holds no kernels")
        elif build.old:
            self._compare(build, build.old, merged, checker)

    def _chosen(self, build: Build) -> Merged:
        if not self.filter.strip():
            return build.compiled
        chosen = set(build.filtered(build.functions, self.filter).fields("symbol", "arch"))
        return build.compiled.take(
            Choice.where(bytes(row in chosen for row in build.compiled.rows.fields("symbol", "arch")))
        )

    def _compare(self, build: Build, old: Build, merged: Merged, checker: Checker) -> None:
        before = self._chosen(old)
        pairs = changed_pairs(old.compiled, build.compiled, build.named)
        if self.filter.strip():
            chosen = {*merged.rows.fields("symbol", "arch"), *before.rows.fields("symbol", "arch")}
            pairs = [pair for pair in pairs if (row := pair.new or pair.old) and row[:2] in chosen]
        build.named(row.symbol for pair in pairs for row in pair[:2] if row)
        checker.baseline(old.compiled, merged, pairs)
        release, archs = Release.of(build), set(before.rows.column("arch"))
        checker.lost_architectures([
            (binary or build.sources[0].label, arch)
            for binary, arch in release.lacks(Release.of(old))
            if not release.replaces(binary, arch) and (arch in archs or not self.filter.strip())
        ])  # fmt: skip
        if self._rules.same_code:
            build.named(before.rows.column("symbol"))
            checker.same_code(before, merged, pairs)

    def _qualified(self, answer: Answer, build: Build) -> Answer:
        """The verdict and its notes already say what was not seen."""
        return answer


def _located(violations: Table, build: Build) -> Table:
    """Adds `file` and `line`: the line that spills most or begins the function, or else the input itself."""
    lines = _source_lines(violations, build)
    holders = {}
    for source in reversed(build.sources) if len(violations) else ():
        holders[source.label] = source.path, None
        holders.update(
            {symbol: (source.path, line) for symbol, line in source.findings.functions.fields("symbol", "log_line")}
        )
    places = [
        lines.get((symbol, arch)) or holders.get(symbol) or holders.get(binary) or (build.sources[0].path, None)
        for symbol, arch, binary in violations.fields("symbol", "arch", "binary")
    ]
    return violations.having(**Table.of(("file", "line"), places).stored)


def _source_lines(violations: Table, build: Build) -> dict[tuple[str, str], tuple[str, int]]:
    if not len(violations) or not any(any(source.findings.debugged) for source in build.sources):
        return {}
    from inspector.core.analysis.code.listing import fetch, telling_line

    chosen = set(list(violations.fields("symbol", "arch"))[:_MOST_LOCATED])
    rows = build.functions.take(
        [at for at, row in enumerate(build.functions.fields("symbol", "arch")) if row in chosen]
    )
    with build.workers() as loader:
        return {one.code[:2]: line for one in fetch(build, list(rows), loader) if (line := telling_line(one))}


# Each figure that has a limit adds its own option.
Check.options = {
    **{rule.replace("-", "_"): Option(None, FIGURES[column].limit_help, "N") for rule, column in BY_LIMIT.items()},
    **Check.options,
}
