"""Holds a build to its limits. What could not be seen is reported, and never passes."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from inspector.core.analysis.changes.pairs import Pair
from inspector.core.analysis.kernels import Merged
from inspector.core.analysis.occupancy.table import occupancy_of
from inspector.core.analysis.rules import Rules
from inspector.core.loading.naming import Names
from inspector.core.model.figures import BY_LIMIT, FIGURES, UNDETERMINED_STACK, Function, comparable, value_of
from inspector.core.model.phrases import counted
from inspector.core.model.records import Source
from inspector.core.names.spelling import stable_symbol
from inspector.core.table.table import Table

COLUMNS = ("rule", "name", "arch", "value", "limit", "symbol", "family", "message", "binary")
Figures = tuple[float | None, int | None]  # a value and its limit


class Verdict(NamedTuple):
    violations: Table
    blind_spots: list[str]  # why a rule could not be checked


class Checker:
    def __init__(self, rules: Rules, names: Names) -> None:
        self._names = names
        self._limits = cache(rules.limits_for)
        self._violations: list[tuple[Any, ...]] = []
        self._unknown: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], str] = {}
        self.blind_spots: list[str] = []

    def _limits_of(self, row: Function) -> dict[str, int] | None:
        return self._limits(self._names.family[row.symbol], row.arch)

    def _violation(
        self,
        rule: str,
        symbol: str,
        arch: str | None,
        why: str,
        figures: Figures = (None, None),
        binary: str | None = None,
    ) -> None:
        name = self._names.name[symbol]
        message = f"{name}{f' on {arch}' if arch else ''} {why}."
        self._violations.append((rule, name, arch, *figures, symbol, self._names.family[symbol], message, binary))

    def _of_whole(self, rule: str, binary: str, arch: str | None, why: str, figures: Figures = (None, None)) -> None:
        self._violations.append((rule, binary, arch, *figures, None, None, f"{binary} {why}.", binary))

    def _unseen(self, rule: str, row: Function, why: str | None = None) -> None:
        key = rule, why or row.note or "the input does not state it"
        self._unknown[key] += 1
        self._examples.setdefault(key, self._names.family[row.symbol])

    def limits(self, kernels: Merged) -> None:
        for row in kernels.rows:
            for rule, limit in (self._limits_of(row) or {}).items():
                value = _value(rule, row, limit)
                if value is not None and (value < limit if rule.startswith("min-") else value > limit):
                    figure = FIGURES[BY_LIMIT[rule]]
                    why = f"breaks {rule}: {value:,} {figure.unit}, against a limit of {limit:,}"
                    self._violation(rule, row.symbol, row.arch, why, (value, limit), row.binary)
                # A callee's registers and stack are counted in those of its kernel.
                elif value is None and (row.kind != "device" or "spill" in rule):
                    self._unseen(rule, row, _why_unknown(rule, row))

    def baseline(self, old: Merged, new: Merged, pairs: list[Pair]) -> None:
        for before, after, _ in pairs:
            limits = self._limits_of(after) if after else None
            if after is None or limits is None:
                continue
            was, now = comparable(before, after, "spills") if before else (0, value_of(after, "spills"))
            if was is not None and now is not None and now > was:
                self._violation(
                    "baseline", after.symbol, after.arch, f"spills {now:,}, up from {was:,}", (now, was), after.binary
                )
        unknown_before = {(stable_symbol(row.symbol), row.arch) for row in old.rows if value_of(row, "spills") is None}
        for row in new.rows:
            now = value_of(row, "spills")
            if now == 0 or self._limits_of(row) is None:
                continue
            if now is None:
                self._unseen("baseline", row)
            elif unknown_before & {(stable_symbol(row.symbol), arch) for arch in (row.arch, None)}:
                self._unseen("baseline", row, "the baseline does not state what they were; save a new one")

    def lost_architectures(self, lost: list[tuple[str, str]]) -> None:
        """Each with its binary."""
        for binary, arch in lost:
            if self._limits("", arch) is not None:
                self._of_whole("baseline", binary, arch, f"has lost its code for {arch}")

    def same_code(self, old: Merged, new: Merged, pairs: list[Pair]) -> None:
        for pair in pairs:
            row = pair.new or pair.old
            if row and pair.change != "renamed" and self._limits_of(row) is not None:
                why = "has other code" if pair.change == "changed" else f"was {pair.change}"
                self._violation("same-code", row.symbol, row.arch, why, binary=row.binary)
        for side, rows in (("baseline", old.rows), ("input", new.rows)):
            for row in rows if None in rows.column("code_hash") else ():
                if row.code_hash is None and self._limits_of(row) is not None:
                    self._unseen("same-code", row, f"the {side} does not show it, as a binary or a new snapshot would")

    def runs_on(self, gpu: str, compat: Table) -> None:
        reasons = {"none": "has no kernel image", "stub": "is a stub: its body was compiled out"}
        unknown = 0
        for symbol, family, status, binary in compat.fields("symbol", "family", "status", "binary"):
            if status in (*reasons, None) and self._limits(family, gpu) is not None:
                if status:
                    self._violation("gpu", symbol, gpu, reasons[status], binary=binary)
                unknown += status is None
        if unknown:
            self.blind_spots.append(
                f"gpu: {gpu} is unknown for {counted(unknown, 'kernel')}: a log or snapshot lists no PTX"
            )
        if not len(compat):
            self.blind_spots.append("gpu: no kernels were found")

    def sizes(self, sources: Sequence[Source], limit: int) -> None:
        binaries = [source for source in sources if source.is_binary]
        for source in binaries:
            if source.size > limit:
                self._of_whole(
                    "max-size", source.label, None, f"has {source.size:,} bytes, over {limit:,}", (source.size, limit)
                )
        if not binaries:
            self.blind_spots.append("max-size: no binary was given")

    def missing(self, missing: Table, unchecked: Table) -> None:
        for row in missing:
            if self._limits(row["family"], None) is not None:
                self._violation("no-missing", row["symbol"], None, "is missing")
        reasons = Counter(row["detail"] for row in unchecked if self._limits(row["family"], None) is not None)
        self.blind_spots += [f"no-missing: {count:,} symbols are unchecked. {why}" for why, count in reasons.items()]

    def verdict(self) -> Verdict:
        unknown = [
            f"{rule}: {_subject(rule)} unknown for {counted(count, 'function')}, "
            f"such as {self._examples[rule, why]}: {why}"
            for (rule, why), count in self._unknown.items()
        ]
        rows = sorted(self._violations, key=lambda row: (row[0], -abs((row[4] or 0) - (row[3] or 0)), row[1]))
        return Verdict(Table.of(COLUMNS, rows), self.blind_spots + unknown)


def _subject(rule: str) -> str:
    return "code" if rule == "same-code" else FIGURES[BY_LIMIT.get(rule, "spills")].words[-1]


def _why_unknown(rule: str, row: Function) -> str | None:
    if rule == "max-loop-spill-bytes" and value_of(row, "spills"):
        return "loops are known only in NVIDIA binaries from sm_70 on, and in snapshots saved with --loops"
    return "AMD spills are counted in registers" if rule == "max-spill-bytes" and value_of(row, "spills") else None


def _value(rule: str, row: Function, limit: int) -> float | None:
    """What a limit is held against. It is None if the input does not show whether the limit is kept."""
    if rule == "min-occupancy":
        return occupancy_of(row)
    if rule == "max-stack-bytes":
        if row.note == UNDETERMINED_STACK and (row.stack_bytes or 0) <= limit:  # Its own frame is only a lower bound.
            return None
        return max((size for size in (row.stack_bytes, row.total_stack_bytes) if size is not None), default=None)
    value, spills = value_of(row, BY_LIMIT[rule]), value_of(row, "spills")
    is_amd = row.spill_store_bytes is None
    if rule == "max-spill-bytes" and value and is_amd:  # Each spilled register takes at least four bytes.
        return 4 * value if 4 * value > limit else None
    if rule == "max-loop-spill-bytes" and value is None and spills is not None and spills <= (0 if is_amd else limit):
        return spills  # It keeps the limit even if all its spills are in loops.
    return value
