"""Finds the functions that have only another name: by their code or, where that is unknown or new, by their names."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from inspector.core.loading.naming import Names
from inspector.core.model.figures import Function
from inspector.core.names.structure import parse, scopes_of


class _Candidate(NamedTuple):
    family: str
    arguments: tuple[str, ...]
    parameters: tuple[str, ...] | None
    codes: frozenset[tuple[str | None, str]]  # each architecture and the hash there
    figures: frozenset[tuple[object, ...]]
    has_body: bool


Keys = Callable[[_Candidate], Iterable[Hashable]]


def _candidate(rows: list[Function], names: Names) -> _Candidate:
    structure = parse(names.name[rows[0].symbol])
    return _Candidate(
        names.family[rows[0].symbol],
        structure.arguments,
        structure.parameters,
        frozenset((row.arch, row.code_hash) for row in rows if row.code_hash),
        frozenset((row.arch, row.registers, row.spill_store_bytes, row.shared_bytes) for row in rows),
        any(row.body not in ("empty", "trap") for row in rows),
    )


def _beginnings(candidate: _Candidate) -> list[tuple[str, ...]]:
    """Its arguments as they were before one or more defaulted parameters were added."""
    return [candidate.arguments[:length] for length in range(len(candidate.arguments))]


def renames(
    gone: dict[str, list[Function]], come: dict[str, list[Function]], names: Names
) -> Iterator[tuple[str, str, str]]:
    """The old and the new key of each, and what they were matched by. The surest rules come first."""
    old, new = ({key: _candidate(rows, names) for key, rows in side.items()} for side in (gone, come))

    def matched(
        by: str, of_old: Keys, of_new: Keys | None = None, is_unique: bool = True
    ) -> Iterator[tuple[str, str, str]]:
        groups: dict[Hashable, tuple[list[str], list[str]]] = {}
        for side, (candidates, keys) in enumerate(((old, of_old), (new, of_new or of_old))):
            for symbol, candidate in candidates.items():
                for key in keys(candidate):
                    groups.setdefault(key, ([], []))[side].append(symbol)
        for those, these in groups.values():
            if len(those) == len(these) == 1 or not is_unique:
                left = sorted(filter(old.__contains__, those)), sorted(filter(new.__contains__, these))
                for was, now in zip(*left, strict=False):
                    del old[was], new[now]
                    yield was, now, by

    yield from matched("code", lambda one: [(one.codes, one.arguments)] if one.codes else [])
    yield from matched(
        "code",
        lambda one: [(one.codes, one.family, one.arguments)] if one.codes else [],
        lambda one: [(one.codes, one.family, start) for start in _beginnings(one)],
        is_unique=False,
    )
    yield from matched("name", lambda one: [(one.family, one.arguments)])
    yield from matched(
        "name",
        lambda one: [(one.family, one.arguments)],
        lambda one: [(one.family, start) for start in _beginnings(one)],
    )
    yield from matched("code", lambda one: [one.codes] if one.codes else [], is_unique=False)
    yield from matched("code", lambda one: sorted(one.codes, key=repr) if one.has_body else [])
    yield from matched("name", lambda one: [(scopes_of(one.family)[-1], one.arguments, one.parameters)])
    if not any(one.codes for one in old.values()) or not any(one.codes for one in new.values()):
        yield from matched(
            "figures", lambda one: [(one.arguments, one.parameters, one.figures)] if one.arguments else []
        )
