"""Loads each linked binary as its loader would, on its own and without running anything."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from inspector.core.analysis.missing import known, runtime, search_path
from inspector.core.analysis.missing.units import Unit
from inspector.core.model.records import HOST_PLATFORMS, Source

Reader = Callable[[list[str]], list[Source]]
Chain = tuple[search_path.Link, ...]  # a library, the one that needs it, and so on up to the binary that is judged


class Absent(NamedTuple):
    """A library that the loader would not find."""

    name: str
    needer: Unit
    elsewhere: str | None = None  # a file of that name that it would not find, or could not use
    is_for_another_machine: bool = False


class Scope:
    """A binary and the libraries that are loaded with it."""

    def __init__(self, root: Unit) -> None:
        self.root, self.units = root, [root]
        self.absent: list[Absent] = []
        self.by_name: dict[str, Unit | None] = dict.fromkeys(_names(root), root)

    def library(self, name: str) -> Unit | None:
        return self.by_name.get(_bare(name, self.root))


class Dependencies:
    def __init__(self, opened: list[Unit], folders: Sequence[str], read: Reader) -> None:
        self._folders, self._read = folders, read
        self.units: list[Unit] = []  # those that were not opened
        linked = [unit for unit in opened if unit.table.platform in HOST_PLATFORMS and unit.table.role != "object"]
        self._by_path: dict[str, list[Unit]] = {}
        self._by_name: dict[str, list[Unit]] = {}
        for unit in linked:
            self._by_path.setdefault(os.path.realpath(unit.location), []).append(unit)
            for name in _names(unit):
                self._by_name.setdefault(name, []).append(unit)
                if unit.is_packaged:  # A package's links are not kept, and its libraries' sonames stand for them.
                    self._by_path.setdefault(os.path.realpath(os.path.join(unit.location, "..", name)), [unit])
        self._candidates: dict[object, list[str]] = {}
        # All objects of one world get the same libraries from a compiler driver, so one stands for them.
        objects = {unit.world: unit for unit in opened if (unit.table.platform, unit.table.role) == ("elf", "object")}
        self.scopes = list(map(Scope, linked))
        self.implicit = {world: Scope(unit) for world, unit in objects.items()}
        level: list[tuple[Scope, Chain]]
        level = [(scope, (search_path.link_to(scope.root),)) for scope in (*self.scopes, *self.implicit.values())]
        while level:
            level = self._follow(level)

    def _follow(self, level: list[tuple[Scope, Chain]]) -> list[tuple[Scope, Chain]]:
        """Load what the head of each chain needs, breadth first as the loader does, and return the new chains."""
        wanted = []
        for scope, chain in level:
            for name in (*chain[0].unit.table.needed, *(_present_anyway(scope.root) if len(chain) == 1 else ())):
                if (
                    _bare(name, scope.root) not in scope.by_name
                ):  # One that is loaded serves all later needs of its name.
                    scope.by_name[_bare(name, scope.root)] = None
                    wanted.append((scope, chain, name, self._locate(name, scope, chain)))
        self._read_files(path for *_, path in wanted if path)
        following = []
        for scope, chain, name, path in wanted:
            found = self._unit_at(path, scope.root) if path else None
            if path is None or found is None:
                found = self._note_absence(name, scope, chain)
            if found:
                scope.by_name[_bare(name, scope.root)] = found
                if found not in scope.units:
                    scope.units.append(found)
                    following.append((scope, (search_path.link_to(found, path), *chain)))
        return following

    def _read_files(self, paths: Iterable[str]) -> None:
        unread = sorted(set(map(os.path.realpath, paths)) - self._by_path.keys())
        for source in self._read(unread) if unread else ():
            tables = [] if source.findings.problems else source.findings.tables
            self._by_path[source.path] = [Unit(table, source.path) for table in tables if table.role != "object"]
            self.units += self._by_path[source.path]

    def _unit_at(self, path: str, root: Unit) -> Unit | None:
        return next((unit for unit in self._by_path.get(os.path.realpath(path), ()) if unit.world == root.world), None)

    def _namesakes(self, name: str, root: Unit) -> list[Unit]:
        return [unit for unit in self._by_name.get(_bare(name, root), ()) if unit.world == root.world]

    def _locate(self, name: str, scope: Scope, chain: Chain) -> str | None:
        root, namesakes = scope.root, self._namesakes(name, scope.root)
        for unit in namesakes:  # To open a library beside a binary is to say that it is the one to use.
            if unit.source and not unit.source.incidental and unit.source is not root.source:
                return unit.location
        for path in self._paths(name, chain):
            if self._unit_at(path, root) or search_path.is_usable(path, root):
                return path
        if root.table.platform != "elf":  # Their loaders search folders that we cannot know.
            return namesakes[0].location if namesakes else None
        if root.table.role == "library" and known.of_file(name):  # `import torch` loads these before any extension.
            installed = (
                os.path.join(folder, name) for folder in search_path.python_folders([root.location, *self._folders])
            )
            return (
                namesakes[0].location
                if namesakes
                else next((p for p in installed if search_path.is_usable(p, root)), None)
            )
        return None

    def _paths(self, name: str, chain: Chain) -> list[str]:
        """Those that exist, of the ones that the loader would try. A folder's binaries mostly try the same."""
        key = name, tuple(link.search_key for link in chain)
        if key not in self._candidates:
            tried = search_path.candidates(name, chain, self._folders)
            self._candidates[key] = [
                path for path in tried if os.path.isfile(path) or os.path.realpath(path) in self._by_path
            ]
        return self._candidates[key]

    def _note_absence(self, name: str, scope: Scope, chain: Chain) -> Unit | None:
        """Returns an open library of that name, with which the symbols can be judged all the same."""
        needer, namesakes = chain[0].unit, self._namesakes(name, scope.root)
        if name in needer.table.optional or name not in needer.table.needed:
            return None
        unusable = [*self._paths(name, chain), *(unit.place for unit in self._by_name.get(_bare(name, needer), ()))]
        if namesakes:
            scope.absent.append(Absent(name, needer, namesakes[0].place))
            return namesakes[0]
        scope.absent.append(Absent(name, needer, unusable[0], True) if unusable else Absent(name, needer))
        return None


def _present_anyway(root: Unit) -> Sequence[str]:
    """What a compiler driver adds to a link, or what the program that loads a library has loaded before."""
    if root.table.platform != "elf" or root.table.role == "program":
        return ()
    if root.table.role == "object":
        return runtime.IMPLICIT_LIBRARIES
    is_for_python = any(symbol.startswith("Py") for symbol in root.undefined)
    return ("libc.so.6", "libm.so.6") if is_for_python else ("libc.so.6",)


def _bare(name: str, unit: Unit) -> str:
    name = name.replace("\\", "/").rpartition("/")[2]
    return name.lower() if unit.table.platform == "pe" else name


def _names(unit: Unit) -> list[str]:
    table = unit.table
    names = (table.soname, table.path or table.member or unit.label) if table.role != "object" else ()
    return list(dict.fromkeys(_bare(name, unit) for name in names if name))
