"""Where a system's loader would look for a library, worked out without running it."""

import glob
import os
import platform
import re
import struct
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from inspector.core.analysis.missing.units import Unit
from inspector.core.model.paths import is_network_path
from inspector.core.model.patterns import Lazy

_TOKEN = Lazy(r"\$(?:ORIGIN|LIB|PLATFORM)\b|\$\{(?:ORIGIN|LIB|PLATFORM)\}|^@(?:loader|executable)_path")
_DEFAULT_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib")


class Link(NamedTuple):
    """A loaded file, and the folder that $ORIGIN stands for in it."""

    unit: Unit
    origin: str

    @property
    def search_key(self) -> object:
        """Equal for files whose needs are sought in the same places."""
        return self.origin, self.unit.world, self.unit.table.rpath, self.unit.table.runpath


def link_to(unit: Unit, found_as: str | None = None) -> Link:
    """The kernel resolves the links to a program, but the loader keeps the path by which it found a library."""
    path = found_as or unit.location
    is_resolved = unit.table.role == "program" or unit.table.platform == "macho"
    return Link(unit, os.path.dirname(os.path.realpath(path) if is_resolved else path))


def candidates(name: str, chain: Sequence[Link], folders: Sequence[str]) -> Iterator[str]:
    """The paths to try for dependency `name` of `chain[0]`, which the rest of the chain led to."""
    if not is_network_path(name.removeprefix("@rpath/")):
        paths = {"elf": _elf, "pe": _pe, "macho": _macho}[chain[0].unit.table.platform](name, chain, folders)
        yield from (path for path in paths if "\0" not in path)


def is_usable(path: str, root: Unit) -> bool:
    return os.path.isfile(path) and (root.table.platform != "elf" or machine(path) == root.table.arch)


def system_folders() -> list[str]:
    return [*_configured("/etc/ld.so.conf"), *_DEFAULT_FOLDERS]


def environment_folders(variable: str) -> list[str]:
    return list(filter(None, re.split("[:;]", os.environ.get(variable, ""))))


def python_folders(near: Sequence[str]) -> list[str]:
    """Where packages keep their libraries: in the environments that hold these paths, the active one, and our own."""
    roots = [match[0] for path in near if (match := re.match(r".*(?:site|dist)-packages", path))]
    prefixes = [
        *filter(os.path.isdir, near),
        *filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))),
        sys.prefix,
    ]
    return [folder for root in dict.fromkeys((*roots, *prefixes)) for folder in _package_folders(root)]


@cache
def _package_folders(root: str) -> list[str]:
    sites = [root, *glob.glob(os.path.join(glob.escape(root), "lib/python3*/site-packages"))]
    patterns = (os.path.join(glob.escape(site), place) for site in sites for place in ("*/lib", "nvidia/*/lib"))
    return [folder for pattern in patterns for folder in sorted(glob.glob(pattern))]


def _elf(name: str, chain: Sequence[Link], folders: Sequence[str]) -> Iterator[str]:
    """In the order of ld.so(8). The user's folders stand where LD_LIBRARY_PATH does."""
    table = chain[0].unit.table
    if "/" in name:
        yield from _expanded([name], chain[0])
        name = os.path.basename(name)
    searched: list[str] = []
    if not table.runpath:  # RPATH, unlike RUNPATH, also serves the dependencies' dependencies.
        inherited = (link for link in chain if not link.unit.table.runpath)
        searched += [folder for link in inherited for folder in _expanded(link.unit.table.rpath, link)]
    searched += [
        *folders,
        *environment_folders("LD_LIBRARY_PATH"),
        *_expanded(table.runpath, chain[0]),
        *system_folders(),
    ]
    yield from (os.path.join(folder, name) for folder in searched)


def _expanded(paths: Sequence[str], link: Link) -> list[str]:
    def value(token: re.Match[str]) -> str:
        if "LIB" in token[0]:  # Debian's glibc keeps each machine's libraries in a folder of their own.
            debian = f"lib/{platform.machine()}-linux-gnu"
            return debian if os.path.isdir(f"/{debian}") else "lib64"
        return platform.machine() if "PLATFORM" in token[0] else link.origin

    return [_TOKEN.sub(value, path) for path in paths if path and not is_network_path(path)]


@cache
def _configured(path: str, depth: int = 0) -> list[str]:
    try:
        with open(path, errors="replace") as file:
            lines = [line.partition("#")[0].strip() for line in file]
    except OSError:
        return []
    folders = []
    for line in lines:
        if line.startswith("include ") and depth < 4:
            pattern = os.path.join(os.path.dirname(path), line.split(None, 1)[1])
            folders += [
                folder for included in sorted(glob.glob(pattern)) for folder in _configured(included, depth + 1)
            ]
        elif line.startswith("/"):
            folders.append(line)
    return folders


def machine(path: str) -> str | None:
    """As SymbolTable.arch has it. The loader passes over libraries for another machine."""
    try:
        with open(path, "rb") as file:
            magic, word_size, order, machine = struct.unpack("4sBB12x2s", file.read(20))
    except (OSError, struct.error):
        return None
    number = int.from_bytes(machine, "little" if order == 1 else "big")
    return f"{number}/{32 * word_size}" if magic == b"\x7fELF" else None


def _pe(name: str, chain: Sequence[Link], folders: Sequence[str]) -> Iterator[str]:
    for folder in (*(link.origin for link in chain), *folders, *(os.get_exec_path() if os.name == "nt" else ())):
        if os.path.isdir(folder) and os.access(folder, os.R_OK):
            yield from (os.path.join(folder, file) for file in os.listdir(folder) if file.lower() == name.lower())
        else:
            yield os.path.join(folder, name)  # It may be in a package.


def _macho(name: str, chain: Sequence[Link], folders: Sequence[str]) -> Iterator[str]:
    yield from (os.path.join(folder, os.path.basename(name)) for folder in folders)
    if name.startswith("@rpath/"):
        roots = [folder for link in chain for folder in _expanded(link.unit.table.runpath, link)]
        yield from (os.path.join(root, name.removeprefix("@rpath/")) for root in roots)
    else:
        yield from _expanded([name], chain[0])
