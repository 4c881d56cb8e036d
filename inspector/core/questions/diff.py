"""What changed between two builds?"""

import os
from collections import Counter

from inspector.core.analysis.build import Build
from inspector.core.analysis.changes import diff
from inspector.core.analysis.changes.release import Release, families
from inspector.core.model.errors import InputError
from inspector.core.model.figures import COMPARED, DELTAS, FIGURES
from inspector.core.model.phrases import byte_size, counted, listed
from inspector.core.model.records import Wanted
from inspector.core.questions.question import Answer, Control, Question, Tab, option
from inspector.core.table.table import Row, Table

_GROUPINGS = {"function": "By function", "family": "By family", "arch": "By architecture", "binary": "By binary"}
_MOST_LISTINGS = 10
_RANKED = "delta_loop_spills", "delta_spills", "delta_occupancy", "delta_stack_bytes", "delta_registers"
_LEVEL: list[float] = [0] * len(_RANKED)


class Diff(Question):
    """What changed between two builds."""

    by: str = option(default="function", help="default: function", choices=_GROUPINGS, is_view=True)
    code: bool = option(default=False, help="the listings of changed functions, side by side", is_view=True)
    follows_links = compares = True

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [Tab("Changes", cls(), [Control("by", "Grouping of changes")], needs="changes")]

    def _wanted(self) -> Wanted:
        return Wanted(symbols=True, private_symbols=False, loops=True, ptx=True)

    def _answer(self, build: Build) -> Answer:
        if build.old is None:
            raise InputError("Choose Compare to see what has changed since an older build.")
        for side in build.sides:
            if all(source.is_unrecognised for source in side.sources):  # Everything would look added or removed.
                labels = ", ".join(source.label for source in side.sources)
                raise InputError(
                    "; ".join(build.problems) or f"{labels}: nothing was recognised, so there is nothing to compare"
                )
        table = build.changes.filter(self.filter, build.compared_tables)
        old, new = Release.of(build.old), Release.of(build)
        whole = [] if self.filter.strip() else _of_release(old, new)
        if self.filter.strip():
            empty = "No change matches the filter."
        elif whole:
            empty = " ".join(["No function changed.", *whole])
        else:
            empty = (
                "No changes."
                if all(map(_has_hashes, build.sides))
                else "No changes in the figures; only binaries and their snapshots show the code."
            )
        conclusion = "\n".join([headline(table), *whole, *_of_families(build, table), *_extremes(table)])
        if self.code:
            return _side_by_side(build, table)._replace(empty="No function that is in both binaries has changed.")
        if self.by == "function":
            shown = "change", "kind", "arch", *DELTAS, "delta_occupancy", "code_changed", "binary", "name"
            return Answer(table, shown, conclusion, empty, appendix=("Totals by family", diff.totals(table, "family")))
        totals = _by_binary(build, table, old, new) if self.by == "binary" else diff.totals(table, self.by)
        return Answer(totals, (*totals.names[1:], self.by), conclusion, empty)


def _has_hashes(build: Build) -> bool:
    return None not in build.compiled.rows.column("code_hash")


def headline(changes: Table) -> str:
    counts = Counter((kind == "missing", change) for kind, change in changes.fields("kind", "change"))
    more = sum((delta or 0) > 0 for delta in changes.column("delta_spills"))
    less = sum((delta or 0) < 0 for delta in changes.column("delta_spills"))
    text = ", ".join(f"{counts[False, change]:,} {change}" for change in ("changed", "added", "removed"))
    if counts[False, "renamed"]:
        text += f", {counts[False, 'renamed']:,} renamed"
    text += f"; {more:,} spill more, {less:,} spill less."
    if counts[True, "added"] or counts[True, "removed"]:
        text += f" Missing symbols: {counts[True, 'added']:,} new, {counts[True, 'removed']:,} gone."
    return text


def in_one_line(changes: Table) -> tuple[str, bool | None]:
    """What a rebuild did, and whether that is for the better."""
    if not len(changes):
        return "no function changed.", None
    ranks = [_rank(*row) for row in changes.fields("change", *_RANKED)]
    worse, better = sum(rank > _LEVEL for rank in ranks), sum(rank < _LEVEL for rank in ranks)
    fixed = sum(row == ("missing", "removed") for row in changes.fields("kind", "change"))
    broken = sum(row == ("missing", "added") for row in changes.fields("kind", "change"))
    parts = [f"{count:,} {word}" for count, word in ((worse, "worse"), (better, "better")) if count]
    extremes = " ".join(_extremes(changes)[:1])
    text = f"{', '.join(parts)}. {extremes} {headline(changes)}" if parts else headline(changes)
    return text, False if worse or broken else True if better or fixed else None


def _rank(
    change: str, loops: int | None, spills: int | None, occupancy: float | None, *others: int | None
) -> list[float]:
    """Above _LEVEL for a function that is in both builds and has become worse."""
    deltas = loops, spills, occupancy and -occupancy, *others
    return [delta or 0 for delta in deltas] if change == "changed" else _LEVEL


def _of_release(old: Release, new: Release) -> list[str]:
    sentences = []
    for verb, found in (("lost", new.lacks(old)), ("gained", old.lacks(new))):
        if names := [f"{arch} in {os.path.basename(binary)}" if binary else arch for binary, arch in found]:
            sentences.append(f"Architectures {verb}: {listed(names, 8)}.")
    if old.file_bytes and new.file_bytes and old.file_bytes != new.file_bytes:
        growth = new.file_bytes - old.file_bytes
        sentences.append(
            f"Size: {byte_size(old.file_bytes)} → {byte_size(new.file_bytes)} ({growth:+,} bytes, "
            f"{growth / old.file_bytes:+.1%})."
        )
    return sentences


def _of_families(build: Build, changes: Table) -> list[str]:
    sentences = []
    for change, other in zip(("added", "removed"), build.sides, strict=True):
        rows = changes.fields("family", "change", "kind")
        touched = {family for family, own, kind in rows if own == change and kind in ("kernel", None)}
        if touched and (whole := sorted(touched - families(other))):
            sentences.append(f"{counted(len(whole), 'family')} {change}: {listed(whole)}.")
    return sentences


def _extremes(changes: Table) -> list[str]:
    """Of the functions that are in both builds."""
    ranks = dict(enumerate(_rank(*row) for row in changes.fields("change", *_RANKED)))
    sentences = []
    for title, choose in (("regression", max), ("improvement", min)):
        at = choose(ranks, key=ranks.__getitem__, default=None)
        if at is not None and any(ranks[at]) and choose(ranks[at], _LEVEL) == ranks[at]:
            row = changes[at]
            sentences.append(f"Largest {title}: {row['family']} on {row['arch'] or 'its GPU'}, {in_words(row, 4)}.")
    return sentences


def _by_binary(build: Build, changes: Table, old: Release, new: Release) -> Table:
    """A binary whose size has changed is listed even if none of its functions has."""
    assert build.old
    if len(old.sizes) == len(new.sizes) == 1:  # It is the same binary, whatever its name.
        old = old._replace(sizes=dict(zip(new.sizes, old.sizes.values(), strict=True)))
    holders = {
        symbol: source.label
        for side in build.sides
        for source in side.sources
        for symbol in source.findings.functions.column("symbol")
    }
    only = next(iter(new.sizes)) if len(new.sizes) == 1 else None
    labels = [only or binary or holders.get(symbol) for binary, symbol in changes.fields("binary", "symbol")]
    totals = diff.totals(changes.having(binary=labels), "binary")
    rows = {row[0]: row for row in totals.fields(*totals.names)}
    for name in {**old.sizes, **new.sizes}:
        if old.sizes.get(name) != new.sizes.get(name):
            rows.setdefault(name, (name, 0, 0, 0, *[None] * len(DELTAS), 0))
    sized = [(*row, old.sizes.get(name), new.sizes.get(name)) for name, row in rows.items()]
    return Table.of((*totals.names, "old_size_bytes", "new_size_bytes"), sized)


def _side_by_side(build: Build, changes: Table) -> Answer:
    from inspector.core.analysis.changes.listings import both_listings

    changed = [
        at
        for at, (own, code) in enumerate(changes.fields("change", "code_changed"))
        if own == "changed" and code is not False
    ]
    rows = []
    notes = (
        [f"Of {len(changed):,} changed functions, {_MOST_LISTINGS} are listed; narrow the filter."]
        if len(changed) > _MOST_LISTINGS
        else []
    )
    for row in changes.take(changed[:_MOST_LISTINGS]):
        pairs, remarks = both_listings(build, row)
        notes += remarks
        for old, new, differs in pairs:
            sides = [field for side in (old, new) for field in (side[:2] if side else (None, None))]
            rows.append((row["symbol"], row["name"], row["arch"], differs, *sides))
    columns = "symbol", "name", "arch", "differs", "old_offset", "old_instruction", "new_offset", "new_instruction"
    return Answer(Table.of(columns, rows), notes=list(dict.fromkeys(notes)), layout="side by side")


def in_words(row: Row, most: int = 99) -> str:
    """One row's change."""
    if row["change"] in ("added", "removed"):
        return str(row["change"])
    columns = dict.fromkeys(
        (*COMPARED[:2], "callee_spill_bytes", "loop_spill_bytes", "registers", "occupancy", "max_threads", *COMPARED)
    )
    pairs = {FIGURES[name].title.lower(): (row[f"old_{name}"], row[f"new_{name}"]) for name in columns}
    parts = [
        f"{name} {old:,.12g} → {new:,.12g}"
        for name, (old, new) in pairs.items()
        if old != new and None not in (old, new)
    ][:most]
    if row["code_changed"] and not parts:
        parts.append("other code with the same figures")
    if row["old_name"]:
        parts.append(f"{'perhaps ' if row['matched_by'] == 'figures' else ''}renamed from {row['old_name'][:200]}")
    return ", ".join(parts)
