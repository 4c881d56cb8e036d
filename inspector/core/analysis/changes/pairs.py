"""Pairs each function of an old build with what has become of it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, zip_longest
from operator import attrgetter
from typing import Any, NamedTuple

from inspector.core.analysis.changes.renames import renames
from inspector.core.analysis.kernels import Merged
from inspector.core.loading.naming import Names
from inspector.core.model.arch import natural
from inspector.core.model.figures import COMPARED, DELTAS, Function, value_of
from inspector.core.names.spelling import stable_symbol
from inspector.core.table.columns import Choice, occurring

_TRAITS = *COMPARED, "code_hash"
_traits = attrgetter(*_TRAITS)


class Pair(NamedTuple):
    old: Function | None
    new: Function | None
    matched_by: str | None = None  # if it has another name now: its "code", its "name" or its "figures"

    @property
    def change(self) -> str:
        if not (self.old and self.new):
            return "added" if self.new else "removed"
        return "changed" if _differ(self.old, self.new) else "renamed"


def changed_pairs(old: Merged, new: Merged, named: Callable[[Iterable[str]], Names]) -> list[Pair]:
    """For each function that was added, removed, renamed or changed."""
    symbols = {*occurring(old.rows.stored["symbol"]), *occurring(new.rows.stored["symbol"])}
    stable = dict(zip(symbols, map(stable_symbol, symbols), strict=True))
    # The binaries of two packages are compared one by one, as far as they have kept their names.
    shared = set(old.rows.column("binary")) & set(new.rows.column("binary"))
    stated = [name for name in ("arch", *_TRAITS, "binary") if name in old.rows.stored or name in new.rows.stored]
    keyed = []
    for rows in (old.rows, new.rows):
        keys = zip(map(stable.__getitem__, rows.column("symbol")), *map(rows.column, stated), strict=True)
        keyed.append(dict(zip(keys, count())))
    suspects = {key[0] for key in keyed[0].keys() ^ keyed[1].keys()}
    binaries: dict[str | None, tuple[dict[str, list[Function]], dict[str, list[Function]]]] = {}
    for side, (rows, positions) in enumerate(zip((old.rows, new.rows), keyed, strict=True)):
        for row in rows.take(Choice([at for key, at in positions.items() if key[0] in suspects])):
            functions = binaries.setdefault(row.binary if row.binary in shared else None, ({}, {}))[side]
            functions.setdefault(stable[row.symbol], []).append(row)
    return [pair for before, after in binaries.values() for pair in _pairs_of_binary(before, after, named)]


def _pairs_of_binary(
    before: dict[str, list[Function]], after: dict[str, list[Function]], named: Callable[[Iterable[str]], Names]
) -> Iterator[Pair]:
    gone = {symbol: rows for symbol, rows in before.items() if symbol not in after}
    come = {symbol: rows for symbol, rows in after.items() if symbol not in before}
    if gone and come:
        names = named(rows[0].symbol for rows in (*gone.values(), *come.values()))
        for was, now, matched_by in renames(gone, come, names):
            for old, new in _by_architecture(before.pop(was), after.pop(now)):
                changed = [pair._replace(matched_by=matched_by) for pair in _pairs(old, new)]
                yield from changed or [Pair(max(old, key=_badness), max(new, key=_badness), matched_by)]
    for symbol in {**before, **after}:
        for old, new in _by_architecture(before.get(symbol, []), after.get(symbol, [])):
            yield from _pairs(old, new)


def _by_architecture(before: list[Function], after: list[Function]) -> Iterable[tuple[list[Function], list[Function]]]:
    if any(side and not any(row.arch for row in side) for side in (before, after)):
        return [(before, after)]  # One side is a log that names no architecture.
    archs: dict[str | None, tuple[list[Function], list[Function]]] = {}
    for side, rows in enumerate((before, after)):
        for row in rows:
            archs.setdefault(row.arch, ([], []))[side].append(row)
    return [archs[arch] for arch in sorted(archs, key=natural)] if len(archs) > 1 else archs.values()


def _pairs(before: list[Function], after: list[Function]) -> list[Pair]:
    """A function may have several variants. Those without an equal are paired worst with worst."""
    if len(before) <= 1 and len(after) <= 1:
        old, new = before[0] if before else None, after[0] if after else None
        return [] if old and new and not _differ(old, new) else [Pair(old, new)]
    sides = [sorted(_unmatched(*two), key=_badness, reverse=True) for two in ((before, after), (after, before))]
    if not any(sides):
        return []
    # A variant that came or went beside others that stayed is a change from, or to, the worst of those.
    worst = [max(rows, key=_badness, default=None) for rows in (before, after)]
    return [Pair(old or worst[0], new or worst[1]) for old, new in zip_longest(*sides)]


def _differ(old: Function, new: Function) -> bool:
    """In something that both state."""
    return any(was != now and None not in (was, now) for was, now in zip(_traits(old), _traits(new), strict=True))


def _unmatched(rows: list[Function], others: list[Function]) -> list[Function]:
    """Those that differ from each of the others. An index spares comparing each variant with all others."""
    kinds: dict[tuple[bool, ...], list[tuple[Any, ...]]] = {}
    for traits in map(_traits, others):
        kinds.setdefault(_stated(traits), []).append(traits)
    indexes: dict[tuple[tuple[bool, ...], ...], set[tuple[Any, ...]]] = {}

    def has_equal(traits: tuple[Any, ...]) -> bool:
        own = _stated(traits)
        for kind, members in kinds.items():
            if (own, kind) not in indexes:
                indexes[own, kind] = {_masked(member, own) for member in members}
            if _masked(traits, kind) in indexes[own, kind]:
                return True
        return False

    return [row for row in rows if not has_equal(_traits(row))]


def _stated(traits: tuple[Any, ...]) -> tuple[bool, ...]:
    return tuple([value is not None for value in traits])


def _masked(traits: tuple[Any, ...], stated: tuple[bool, ...]) -> tuple[Any, ...]:
    return tuple([value if is_stated else None for value, is_stated in zip(traits, stated, strict=True)])


def _badness(row: Function) -> tuple[int, ...]:
    return tuple(value_of(row, column) or 0 for column in DELTAS.values())
