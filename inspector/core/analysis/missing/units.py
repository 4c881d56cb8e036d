"""A symbol table with its place, and a symbol that one needs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from inspector.core.model import records
from inspector.core.model.records import Reference, Source, SymbolTable
from inspector.core.table import name_blocks


@cache
def _selector(required: int, forbidden: int) -> bytes:
    return bytes(flags & required == required and not flags & forbidden for flags in range(256))


def having(table: SymbolTable, required: int = 0, forbidden: int = 0) -> Iterator[str]:
    """The names with all of some flags and none of others."""
    return name_blocks.chosen(table.names, table.flags.translate(_selector(required, forbidden)))


class Unit:
    """`label` is that of its source or, for a file that was not opened, its path."""

    def __init__(self, table: SymbolTable, label: str, source: Source | None = None) -> None:
        self.table, self.label, self.source = table, label, source

    @property
    def place(self) -> str:
        return f"{self.label}({self.table.member})" if self.table.member else self.label

    @property
    def file(self) -> str:
        """What a link would name: an archive for its objects, but a package's library by itself."""
        return self.table.member if self.table.member and self.table.role != "object" else self.label

    @property
    def world(self) -> tuple[str, str | None]:
        """Only tables of one world can resolve each other."""
        return self.table.platform, self.table.arch

    @property
    def is_packaged(self) -> bool:
        """Whether it is a linked file in a wheel or the like, and so not yet where it will be loaded from."""
        return self.table.role != "object" and not self.table.path

    @property
    def location(self) -> str:
        """Its path. A package counts as a folder."""
        if self.table.path:
            return os.path.abspath(self.table.path)
        return os.path.abspath(os.path.join(self.source.path if self.source else self.label, self.table.member or ""))

    @cached_property
    def exports(self) -> set[str]:
        """An object's hidden symbols count, as other objects can still use them."""
        private = records.LOCAL if self.table.role == "object" else records.LOCAL | records.HIDDEN
        return set(having(self.table, records.DEFINED, private))

    @cached_property
    def undefined(self) -> list[str]:
        """What it cannot do without."""
        needed = having(self.table, 0, records.DEFINED | records.WEAK | records.LOCAL)
        return list(dict.fromkeys((*needed, *self.table.copied)))


class Need(NamedTuple):
    reference: Reference
    source: str
    unit: Unit | None = None  # None: a log says so
    unchecked: str | None = None  # why it cannot be told whether it is missing
    scope: Sequence[Unit] = ()  # for a linked binary, the libraries in which its loader would look
    is_certain: bool = True  # False if something that could not be seen may yet supply it


def opened_units(sources: Sequence[Source]) -> list[Unit]:
    return [Unit(table, source.label, source) for source in sources for table in source.findings.tables]
