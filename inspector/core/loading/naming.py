"""Demangles symbols in workers, where a hostile name can do no harm."""

import sys
from collections.abc import Iterable, Sequence
from itertools import filterfalse

from inspector.core.errors import InputError
from inspector.core.loading.loader import Loader
from inspector.core.loading.pool import Call, Crash
from inspector.core.names.demangle import demangle, is_tame
from inspector.core.names.structure import family

_LIGHT_COUNT = 3000
_CHUNK = 4000
_MEMORY_LIMIT = 256 << 20  # a name can be built to expand without end
_MOST_CRASHES = 3

Described = tuple[list[str], list[str]]  # names and families


class Names:
    """The name and family of each symbol that has been added."""

    def __init__(self) -> None:
        self.name: dict[str, str] = {}
        self.family: dict[str, str] = {}
        self.refused: list[str] = []

    def add(self, symbols: Iterable[str], loader: Loader) -> None:
        if new := list(filterfalse(self.name.__contains__, dict.fromkeys(symbols))):
            names, families = self.describe(new, loader)
            self.name.update(zip(new, names, strict=True))
            self.family.update(zip(new, families, strict=True))

    def columns(self, symbols: Sequence[str]) -> dict[str, Sequence[str]]:
        names, families = (list(map(known.__getitem__, symbols)) for known in (self.name, self.family))
        return {"name": names, "family": families}

    def describe(self, symbols: Sequence[str], loader: Loader, with_families: bool = True) -> Described:
        """Without remembering them, which for half a million distinct symbols costs more than demangling."""
        light = len(symbols) <= _LIGHT_COUNT and all(map(is_tame, symbols))
        size = _CHUNK if light else min(_CHUNK, max(len(symbols) // (loader.pool.size * 4), 500))
        chunks = [symbols[start : start + size] for start in range(0, len(symbols), size)]
        names: list[str] = []
        families: list[str] = []
        for chunk, result in zip(chunks, _run(chunks, loader, light, with_families), strict=True):
            described = result or self._one_by_one(chunk, loader)
            names += described[0]
            families += described[1]
        return names, families

    def _one_by_one(self, symbols: Sequence[str], loader: Loader) -> Described:
        """Find the names to blame for a crash. After a few, the other suspects are refused untried."""
        described = []
        for symbol in symbols:
            if is_tame(symbol):
                result = _describe([symbol], True)
            else:
                result = _run([[symbol]], loader, False, True)[0] if len(self.refused) < _MOST_CRASHES else None
            self.refused += [symbol] * (result is None)
            described.append(result or ([symbol], [symbol]))
        return [names[0] for names, _ in described], [families[0] for _, families in described]


def _run(chunks: list[Sequence[str]], loader: Loader, light: bool, with_families: bool) -> list[Described | None]:
    """None for a chunk that crashed its worker, or holds a name past the limits."""
    for number, chunk in enumerate(chunks):
        loader.pool.submit(Call(number, _describe, (chunk, with_families), light, memory_limit=_MEMORY_LIMIT))
    results: list[Described | None] = [None] * len(chunks)
    for done, (number, result) in enumerate(loader.pool.results(), 1):
        results[number] = None if isinstance(result, Crash) else result
        loader.progress(done / len(chunks), "Demangling names")
    return results


def _describe(symbols: Sequence[str], with_families: bool) -> Described | None:
    try:
        names = list(map(demangle, symbols))
    except InputError:
        return None
    return names, list(map(sys.intern, map(family, names))) if with_families else []
