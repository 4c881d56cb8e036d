"""Demangles each distinct symbol once, in workers, where a hostile name can do no harm."""

import sys
from collections.abc import Iterable, Sequence
from itertools import filterfalse

from inspector.core.loading.loader import Loader
from inspector.core.loading.pool import Call, Crash
from inspector.core.names.demangle import demangle, is_tame
from inspector.core.names.structure import family

_LIGHT_COUNT = 3000
_CHUNK = 4000
_MEMORY_LIMIT = 384 << 20  # a name can be built to expand without end
_MOST_CRASHES = 3


class Names:
    def __init__(self) -> None:
        self.name: dict[str, str] = {}
        self.family: dict[str, str] = {}
        self.refused: list[str] = []

    def add(self, symbols: Iterable[str], loader: Loader) -> None:
        if new := list(filterfalse(self.name.__contains__, dict.fromkeys(symbols))):
            self._resolve(new, loader)

    def columns(self, symbols: Sequence[str]) -> dict[str, Sequence[str]]:
        return {
            "name": list(map(self.name.__getitem__, symbols)),
            "family": list(map(self.family.__getitem__, symbols)),
        }

    def _resolve(self, symbols: list[str], loader: Loader) -> None:
        light = len(symbols) <= _LIGHT_COUNT and all(map(is_tame, symbols))
        size = _CHUNK if light else min(_CHUNK, max(len(symbols) // (loader.pool.size * 4), 500))
        chunks = [symbols[start : start + size] for start in range(0, len(symbols), size)]
        crashed = self._run(chunks, loader, light)
        # Find the names to blame one by one. After a few, the other suspects are refused untried.
        suspects = [symbol for chunk in crashed for symbol in chunk]
        for chunk in self._run([list(filter(is_tame, suspects))] if suspects else [], loader, light=True):
            self._refuse(chunk)
        for symbol in filterfalse(is_tame, suspects):
            if len(self.refused) >= _MOST_CRASHES or self._run([[symbol]], loader, light=False):
                self._refuse([symbol])

    def _run(self, chunks: list[list[str]], loader: Loader, light: bool) -> list[list[str]]:
        """Returns the chunks that crashed their worker."""
        for chunk in chunks:
            loader.pool.submit(Call(chunk, _describe, (chunk,), light, memory_limit=_MEMORY_LIMIT))
        crashed = []
        for done, (chunk, result) in enumerate(loader.pool.results(), 1):
            if isinstance(result, Crash):
                crashed.append(chunk)
            else:
                self._store(chunk, *result)
            loader.progress(done / len(chunks), "Demangling names")
        return crashed

    def _store(self, symbols: list[str], names: list[str], families: list[str]) -> None:
        self.name.update(zip(symbols, names, strict=True))
        self.family.update(zip(symbols, families, strict=True))

    def _refuse(self, symbols: list[str]) -> None:
        self.refused += symbols
        self._store(symbols, symbols, symbols)


def _describe(symbols: list[str]) -> tuple[list[str], list[str]]:
    names = list(map(demangle, symbols))
    return names, list(map(sys.intern, map(family, names)))
