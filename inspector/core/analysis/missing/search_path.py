"""Where a system's loader would look for a library, worked out without running it."""

import glob
import os
import re
import struct
from collections.abc import Iterator, Sequence
from functools import cache

from inspector.core.model.paths import is_network_path
from inspector.core.model.records import SymbolTable

_DEFAULT_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib")


def candidates(name: str, chain: Sequence[SymbolTable], folders: Sequence[str]) -> Iterator[str]:
    """The files that could be dependency `name` of `chain[0]`, which the rest of the chain led to."""
    table = chain[0]
    if is_network_path(name.removeprefix("@rpath/")):
        return
    for path in {"elf": _elf, "pe": _pe, "macho": _macho}[table.platform](name, chain, folders):
        if "\0" not in path and os.path.isfile(path) and (table.platform != "elf" or _machine(path) == table.arch):
            yield path


def _elf(name: str, chain: Sequence[SymbolTable], folders: Sequence[str]) -> Iterator[str]:
    """In the order of ld.so(8). The user's folders stand where LD_LIBRARY_PATH does."""
    table = chain[0]
    if "/" in name:
        yield from _expanded([name], table)
        name = os.path.basename(name)
    searched: list[str] = []
    if not table.runpath:  # RPATH, unlike RUNPATH, also serves the dependencies' dependencies
        searched += [folder for link in chain if not link.runpath for folder in _expanded(link.rpath, link)]
    searched += [*folders, *filter(None, re.split("[:;]", os.environ.get("LD_LIBRARY_PATH", "")))]
    searched += [*_expanded(table.runpath, table), *_configured("/etc/ld.so.conf"), *_DEFAULT_FOLDERS]
    yield from (os.path.join(folder, name) for folder in searched)


def _expanded(paths: Sequence[str], table: SymbolTable) -> list[str]:
    origin = os.path.dirname(os.path.realpath(table.path)) if table.path else None
    local = [path for path in paths if path and not is_network_path(path)]
    pieces = [re.split(r"\$ORIGIN\b|\$\{ORIGIN\}|^@(?:loader|executable)_path", path) for path in local]
    return [(origin or "").join(path) for path in pieces if origin or len(path) == 1]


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


def _machine(path: str) -> str | None:
    """As SymbolTable.arch has it. The loader passes over libraries for another machine."""
    try:
        with open(path, "rb") as file:
            magic, word_size, order, machine = struct.unpack("4sBB12x2s", file.read(20))
    except (OSError, struct.error):
        return None
    number = int.from_bytes(machine, "little" if order == 1 else "big")
    return f"{number}/{32 * word_size}" if magic == b"\x7fELF" else None


def _pe(name: str, chain: Sequence[SymbolTable], folders: Sequence[str]) -> Iterator[str]:
    beside = [os.path.dirname(os.path.abspath(link.path)) for link in chain if link.path]
    for folder in (*beside, *folders, *(os.get_exec_path() if os.name == "nt" else ())):
        if os.path.isdir(folder) and os.access(folder, os.R_OK):
            yield from (os.path.join(folder, file) for file in os.listdir(folder) if file.lower() == name.lower())


def _macho(name: str, chain: Sequence[SymbolTable], folders: Sequence[str]) -> Iterator[str]:
    yield from (os.path.join(folder, os.path.basename(name)) for folder in folders)
    if name.startswith("@rpath/"):
        roots = [folder for link in chain for folder in _expanded(link.runpath, link)]
        yield from (os.path.join(root, name.removeprefix("@rpath/")) for root in roots)
    else:
        yield from _expanded([name], chain[0])
