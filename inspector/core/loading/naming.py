"""Demangles symbols in workers, where a hostile name can do no harm."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import Any, Protocol, TypeVar

from inspector.core.loading.loader import Loader
from inspector.core.model.errors import Bug, InputError
from inspector.core.names.demangle import demangle_all, is_tame
from inspector.core.names.families import families
from inspector.core.table.columns import Column, mapped
from inspector.core.table.name_blocks import BLOCK
from inspector.processes.pool import Call
from inspector.processes.worker import Crash

_IN_PROCESS_COUNT = 3000
_MEMORY_LIMIT = 256 << 20  # a name can be built to expand without end
_MOST_CRASHES = 3


class Symbols(Protocol):
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[str]: ...


Described = tuple[list[str], list[str]]  # names and families
Chunk = TypeVar("Chunk", bound=Symbols)
Result = TypeVar("Result")


class Names:
    """The name and family of each symbol that has been added."""

    def __init__(self) -> None:
        self.name: dict[str, str] = {}
        self.family: dict[str, str] = {}
        self.refused: dict[str, None] = {}

    def add(self, symbols: Iterable[str], loader: Loader) -> None:
        if new := list(filterfalse(self.name.__contains__, dict.fromkeys(symbols))):
            names, families = self.describe(chunked(new, loader), loader)
            self.name.update(zip(new, names, strict=True))
            self.family.update(zip(new, families, strict=True))

    def columns(self, symbols: Column) -> dict[str, Column]:
        return {"name": mapped(self.name.__getitem__, symbols), "family": mapped(self.family.__getitem__, symbols)}

    def describe(self, chunks: Sequence[Symbols], loader: Loader) -> Described:
        """Without remembering them, which for half a million distinct symbols costs more than demangling."""
        names: list[str] = []
        families: list[str] = []
        for done, described in enumerate(self.each(chunks, _as_they_are, loader), 1):
            names += described[0]
            families += described[1]
            loader.progress(done / len(chunks), "Demangling names")
        return names, families

    def each(
        self,
        chunks: Sequence[Chunk],
        work: Callable[[Chunk, Described], Result],
        loader: Loader,
        with_families: bool = True,
    ) -> Iterator[Result]:
        """For each chunk in turn, what `work` makes of its names in the process that found them."""
        is_small_job = not loader.pool.is_running and sum(map(len, chunks)) <= _IN_PROCESS_COUNT
        in_process = is_small_job and all(all(map(is_tame, chunk)) for chunk in chunks)
        if not in_process:
            loader.pool.prepare(len(chunks))
        calls = (_call(chunk, work, with_families, in_process) for chunk in chunks)
        for chunk, result in zip(chunks, loader.pool.in_order(calls), strict=True):
            if isinstance(result, Crash) and result.is_bug:
                raise Bug(result.cause)
            yield work(chunk, self._one_by_one(chunk, loader)) if isinstance(result, Crash | InputError) else result

    def _one_by_one(self, symbols: Symbols, loader: Loader) -> Described:
        """Find the names to blame for a crash. After a few, the other suspects are refused untried."""
        described: Described = [], []
        for symbol in symbols:
            result = None
            if is_tame(symbol):
                result = _describe([symbol], _as_they_are, True)
            elif len(self.refused) < _MOST_CRASHES:
                (result,) = loader.pool.in_order([_call([symbol], _as_they_are, True, in_process=False)])
            if result is None or isinstance(result, Crash | InputError):
                self.refused[symbol] = None
                result = [symbol], [symbol]
            described[0].extend(result[0])
            described[1].extend(result[1])
        return described


def chunked(symbols: Sequence[str], loader: Loader) -> list[Sequence[str]]:
    size = min(BLOCK, max(len(symbols) // (loader.pool.size * 4), 500))
    return [symbols[start : start + size] for start in range(0, len(symbols), size)]


def _call(chunk: Chunk, work: Callable[[Chunk, Described], Any], with_families: bool, in_process: bool) -> Call:
    return Call(None, _describe, (chunk, work, with_families), in_process, memory_limit=_MEMORY_LIMIT)


def _as_they_are(chunk: Symbols, described: Described) -> Described:
    return described


def _describe(chunk: Chunk, work: Callable[[Chunk, Described], Result], with_families: bool) -> Result | InputError:
    try:
        names = demangle_all(list(chunk))
    except InputError as error:  # a name is past the limits
        return error
    return work(chunk, (names, families(names) if with_families else []))
