"""Keeps what has been read in step with the session and with the disk."""

import os
from collections.abc import Callable, Collection, Iterable
from copy import copy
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


def _enclosing(path: str) -> set[str]:
    """A file and the folders that it lies in, by its own name and by where its links lead."""
    return {str(place) for name in (path, os.path.realpath(path)) for place in (Path(name), *Path(name).parents)}


def _within(roots: Iterable[str]) -> Callable[[str], bool]:
    """Tests whether a path is one of the roots or lies in one."""
    names = {name for root in roots for name in (os.path.normpath(root), os.path.realpath(root))}
    return lambda path: bool(names) and not names.isdisjoint(_enclosing(path))


def changed_session(session: Session, change: Change) -> Session:
    is_closing = _within(change.close)
    opened = tuple(filterfalse(is_closing, dict.fromkeys((*session.opened, *change.open))))
    closed = [*filterfalse(_within(change.open), session.closed), *change.close]
    return Session(
        opened,
        tuple(filter(_within(opened), closed)),
        tuple(filterfalse(is_closing, session.baseline if change.baseline is None else change.baseline)),
        session.library_folders if change.folders is None else tuple(change.folders),
        session.header_folders if change.header_folders is None else tuple(change.header_folders),
    )


class OpenFiles(NamedTuple):
    session: Session
    entries: dict[str, Entry]  # by path, in the order of opening

    def listed(self, items: Iterable[Input]) -> list[Input]:
        closed = set(map(os.path.realpath, self.session.closed))
        return [item for item in items if os.path.realpath(item.path) not in closed]

    def outdated(self, items: Iterable[Input], change: Change, unsettled: Collection[str]) -> list[Input]:
        """Those that must be read. A file that is still being written is left for later."""
        is_opening = _within(change.open)
        return [
            item
            for item in items
            if change.reload
            or is_opening(item.path)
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
            path for path, (item, source) in self.entries.items() if source or inputs.signature(path) != item.signature
        ]
        holders = set().union(*map(_enclosing, alive))
        opened = tuple(root for root in self.session.opened if os.path.realpath(root) in holders or root in holders)
        sides = set(map(_within(self.session.baseline), alive))
        session = self.session._replace(opened=opened, baseline=self.session.baseline if len(sides) == 2 else ())
        return OpenFiles(session, {path: self.entries[path] for path in filter(_within(opened), self.entries)})

    def old_paths(self) -> set[str]:
        return set(filter(_within(self.session.baseline), self.entries))

    @property
    def sources(self) -> list[Source]:
        return inputs.with_distinct_labels([source for _, source in self.entries.values() if source])
