"""Keeps what has been read in step with the session and with the disk."""

import os
from collections.abc import Collection, Iterable
from copy import copy
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from inspector.core.loading import inputs
from inspector.core.loading.inputs import Input
from inspector.core.model.records import Source
from inspector.engine.messages import Change, Session


class Entry(NamedTuple):
    item: Input
    source: Source | None  # None for a file in a folder that turned out to hold nothing


@lru_cache(maxsize=1 << 12)
def _folders(folder: str) -> frozenset[str]:
    """A folder and those that it lies in."""
    return frozenset(map(str, (Path(folder), *Path(folder).parents)))


def _enclosing(path: str, real_path: str) -> set[str]:
    """A file and the folders that it lies in, by its own name and by where its links lead."""
    names = {os.path.normpath(path), real_path}
    return names.union(*(_folders(os.path.dirname(name)) for name in names))


class _Roots:
    """Some files and folders."""

    def __init__(self, roots: Iterable[str]) -> None:
        self._names = {name for root in roots for name in (os.path.normpath(root), os.path.realpath(root))}

    def hold(self, item: Input) -> bool:
        """Whether it is one of them or lies in one."""
        return self.hold_path(item.path, item.real_path)

    def hold_path(self, path: str, real_path: str | None = None) -> bool:
        if not self._names:
            return False
        return not self._names.isdisjoint(_enclosing(path, real_path or os.path.realpath(path)))


def changed_session(session: Session, change: Change) -> Session:
    is_closing = _Roots(change.close).hold_path
    opened = tuple(filterfalse(is_closing, dict.fromkeys((*session.opened, *change.open))))
    closed = [*filterfalse(_Roots(change.open).hold_path, session.closed), *change.close]
    return Session(
        opened,
        tuple(filter(_Roots(opened).hold_path, closed)),
        tuple(filterfalse(is_closing, session.baseline if change.baseline is None else change.baseline)),
        session.library_folders if change.folders is None else tuple(change.folders),
        session.header_folders if change.header_folders is None else tuple(change.header_folders),
    )


class OpenFiles(NamedTuple):
    session: Session
    entries: dict[str, Entry]  # by path, in the order of opening

    def listed(self, items: Iterable[Input]) -> list[Input]:
        closed = set(map(os.path.realpath, self.session.closed))
        return [item for item in items if item.real_path not in closed]

    def outdated(self, items: Iterable[Input], change: Change, unsettled: Collection[str]) -> list[Input]:
        """Those that must be read. A file that is still being written is left for later."""
        opening = _Roots(change.open)
        return [
            item
            for item in items
            if change.reload
            or opening.hold(item)
            or (item.path not in unsettled and (item.path not in self.entries or self.entries[item.path].item != item))
        ]

    def updated(self, items: list[Input], read: list[Input], sources: list[Source]) -> "OpenFiles":
        """`items` is all that the session holds now, and `sources` is what has come of reading some of it."""
        fresh, found = {item.path for item in read}, {source.path: source for source in sources}
        entries = {}
        for item in items:
            if item.path in fresh:
                entries[item.path] = Entry(item, self._kept(item, found.get(item.path)))
            elif item.path in self.entries:
                entries[item.path] = self.entries[item.path]
        return self._replace(entries=entries)

    def _kept(self, item: Input, source: Source | None) -> Source | None:
        """A file that the user named and that has become unreadable keeps what was read before, and says so."""
        if source is None or source.findings.formats or item.incidental:
            return source
        earlier = self.entries[item.path].source if item.path in self.entries else None
        if earlier is None:
            return None
        findings = copy(earlier.findings)
        findings.problems = [f"shown as it was last read: {problem}" for problem in source.findings.problems]
        return earlier._replace(findings=findings)

    def tidied(self) -> "OpenFiles":
        """Forget what could not be opened, unless it was being written, and end a comparison that lacks a side."""
        alive = [
            item for item, source in self.entries.values() if source or inputs.signature(item.path) != item.signature
        ]
        holders = {name for item in alive for name in _enclosing(item.path, item.real_path)}
        opened = tuple(root for root in self.session.opened if os.path.realpath(root) in holders or root in holders)
        sides = set(map(_Roots(self.session.baseline).hold, alive))
        session = self.session._replace(opened=opened, baseline=self.session.baseline if len(sides) == 2 else ())
        return OpenFiles(session, self._within(opened))

    def old_paths(self) -> set[str]:
        return set(self._within(self.session.baseline))

    def _within(self, paths: Iterable[str]) -> dict[str, Entry]:
        roots = _Roots(paths)
        return {path: entry for path, entry in self.entries.items() if roots.hold(entry.item)}

    @property
    def sources(self) -> list[Source]:
        return inputs.with_distinct_labels([source for _, source in self.entries.values() if source])
