"""Searches this machine's libraries for the ones that may define some symbols.

Only each file's table of names is looked at, which for two thousand libraries takes a fraction of a second.
"""

import glob
import os
import re
import shutil
import struct
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

import ahocorasick_rs

from inspector.core.analysis.missing import search_path
from inspector.core.model.paths import is_network_path
from inspector.core.readers.host import linker_script
from inspector.core.readers.logs.link_commands import library_stem

_LIBRARY = re.compile(r"lib.+\.(?:a|so(?P<version>(?:\.\d+)*))")
_SHT_DYNSYM = 11
_LARGEST_TABLE = 256 << 20
_MOST_FILES = 24


class Libraries:
    """Those that a link on this machine could name, in the order in which they are best suggested."""

    def __init__(self, folders: Sequence[str], near: Sequence[str]) -> None:
        self._system = [*search_path.system_folders(), *sorted(glob.glob("/usr/lib/gcc/*/*"), reverse=True)]
        own = [
            *folders,
            *search_path.environment_folders("LIBRARY_PATH"),
            *search_path.environment_folders("LD_LIBRARY_PATH"),
        ]
        searched = [*own, *_toolkit_folders(), *self._system, *search_path.python_folders([*folders, *near])]
        self.paths: dict[str, str] = {}  # by stem
        for folder in dict.fromkeys(searched):
            if not is_network_path(folder):
                for path in self._libraries_in(folder):
                    self.paths.setdefault(library_stem(path), path)

    def _libraries_in(self, folder: str) -> list[str]:
        """As for a linker, libfoo.so comes before libfoo.a. Packages for Python ship only libfoo.so.1."""
        try:
            matches = list(filter(None, map(_LIBRARY.fullmatch, os.listdir(folder))))
        except (OSError, ValueError):
            return []
        usable = [match for match in matches if not (match["version"] and folder in self._system)]
        usable.sort(key=lambda match: (len(match["version"] or ""), match[0].endswith(".a"), len(match[0]), match[0]))
        return [os.path.join(folder, match[0]) for match in usable]

    def flag(self, path: str) -> str:
        folder, name = os.path.split(path)
        library = f"-l{library_stem(name)}" if name.endswith((".so", ".a")) else f"-l:{name}"
        return library if folder in self._system else f"-L{folder} {library}"

    def holding(self, needles: Collection[str]) -> list[str]:
        """The libraries whose names hold most of the needles."""
        automaton = ahocorasick_rs.BytesAhoCorasick(sorted(map(str.encode, needles)))
        counts = {}
        for path in self.paths.values():
            with suppress(OSError, struct.error):
                if found := {
                    hit[0] for table in _name_tables(path) for hit in automaton.find_matches_as_indexes(table)
                }:
                    counts[path] = len(found)
        return sorted(counts, key=lambda path: -counts[path])[:_MOST_FILES]


def _toolkit_folders() -> list[str]:
    nvcc = shutil.which("nvcc")
    roots = [*map(os.environ.get, ("CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "CONDA_PREFIX"))]
    roots += [
        nvcc and os.path.dirname(os.path.dirname(os.path.realpath(nvcc))),
        "/usr/local/cuda",
        *sorted(glob.glob("/usr/local/cuda-*"), reverse=True),
        "/opt/cuda",
        "/opt/rocm",
    ]
    return [
        os.path.join(root, folder) for root in roots if root for folder in ("lib64", "lib64/stubs", "lib", "lib/stubs")
    ]


def _name_tables(path: str, may_be_script: bool = True) -> Iterator[bytes]:
    """A shared library's dynamic names, or an archive's index."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        head = file.read(linker_script.SIZE_LIMIT)
        if head.startswith(b"\x7fELF\2\1"):
            yield from _dynamic_names(file, head)
        elif head.startswith(b"!<arch>\n/") and head[56:66].strip().isdigit():
            yield _read(file, 68, int(head[56:66]))
        elif may_be_script and b"\0" not in head:
            for named in linker_script.named_files(path, head):
                yield from _name_tables(named, may_be_script=False)


def _dynamic_names(file: BinaryIO, head: bytes) -> Iterator[bytes]:
    """This does without `Elf`, which would load numpy for every log."""
    table, count = struct.unpack_from("<Q12xH", head, 0x28)
    sections = list(struct.iter_unpack("<4xI16xQQI20x", _read(file, table, count * 64)))
    for kind, _, _, link in sections:
        if kind == _SHT_DYNSYM and link < len(sections):
            yield _read(file, *sections[link][1:3])


def _read(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(min(offset, 1 << 62))
    return file.read(min(size, _LARGEST_TABLE))
