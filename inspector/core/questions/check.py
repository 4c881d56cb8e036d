"""Does this build keep its limits?"""

from functools import cached_property

from inspector.core.analysis.build import Build
from inspector.core.analysis.check import Checker
from inspector.core.analysis.rules import Rules, read_rules
from inspector.core.model.errors import InputError
from inspector.core.model.figures import BY_LIMIT, FIGURES
from inspector.core.model.phrases import counted
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Option, Question, option
from inspector.core.table.columns import Choice


class Check(Question):
    """Fail a build that breaks its limits."""

    baseline: str = option(default="", help="fail on spills that are new or have grown since this", metavar="OLD")
    no_missing: bool = option(default=False, help="fail on any missing symbol")
    config: str = option(default="", help="limits and exceptions; options override its limits", metavar="TOML")
    follows_links = True

    def baseline_path(self) -> str | None:
        return self.baseline or None

    @cached_property
    def _rules(self) -> Rules:
        rules = read_rules(self.config) if self.config else Rules({})
        given = {rule: getattr(self, rule.replace("-", "_")) for rule in BY_LIMIT}
        limits = {**rules.limits, **{rule: limit for rule, limit in given.items() if limit is not None}}
        return rules._replace(limits=limits, no_missing=rules.no_missing or self.no_missing)

    def _wanted(self) -> Wanted:
        rules = self._rules
        limited = {*rules.limits, *(rule for exception in rules.exceptions for rule in exception.limits)}
        needs_loops = any(FIGURES[BY_LIMIT[rule]].needs == "loops" for rule in limited)
        return Wanted(symbols=rules.no_missing, loops=needs_loops)

    def _answer(self, build: Build) -> Answer:
        rules = self._rules
        has_limits = bool(rules.limits) or any(exception.limits for exception in rules.exceptions)
        if not (has_limits or rules.no_missing or build.old):
            raise InputError("nothing to check: give a limit, a baseline or --no-missing")
        checker = Checker(rules, build.function_names())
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
        return Answer(
            violations, ("rule", "arch", "value", "limit", "name"), verdict, verdict, blind_spots, status=status
        )

    def _check_functions(self, build: Build, checker: Checker) -> None:
        merged = build.compiled
        if self.filter.strip():
            chosen = set(build.filtered(build.functions, self.filter).fields("symbol", "arch"))
            merged = merged.take(Choice.where(bytes(row in chosen for row in merged.rows.fields("symbol", "arch"))))
        if not build.compiled.rows:
            checker.blind_spots.append("no kernels were found")
        elif not merged.rows:
            checker.blind_spots.append("no kernels were found that match the filter")
        checker.limits(merged)
        if build.old and not build.old.compiled.rows:
            checker.blind_spots.append("the baseline holds no kernels")
        elif build.old:
            checker.baseline(build.old.compiled, merged)

    def _qualified(self, answer: Answer, build: Build) -> Answer:
        """The verdict and its notes already say what was not seen."""
        return answer


# Each figure that has a limit adds its own option.
Check.options = {
    **{rule.replace("-", "_"): Option(None, FIGURES[column].limit_help, "N") for rule, column in BY_LIMIT.items()},
    **Check.options,
}
