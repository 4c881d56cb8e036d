"""Turns symbols into entities, in the workers that demangle them."""

from collections.abc import Iterable
from functools import partial

from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Described, Names, Symbols, chunked
from inspector.core.names.entities import Entity, entity_of, kin


def by_symbol(
    symbols: Iterable[str], families: Iterable[str] | None, names: Names, loader: Loader
) -> dict[str, Entity]:
    """If `families` are given, the symbols that are not of their kin are left out."""
    work = partial(_of_chunk, None if families is None else set(map(kin, families)))
    chunks = chunked(list(dict.fromkeys(symbols)), loader)
    found: dict[str, Entity] = {}
    for number, entities in enumerate(names.each(chunks, work, loader)):
        found.update((chunks[number][index], entity) for index, entity in entities)
        loader.progress((number + 1) / len(chunks), "Comparing names")
    if families is None:  # These were asked for by symbol, as they will be again when one is shown.
        names.name.update((symbol, entity.name) for symbol, entity in found.items())
        names.family.update((symbol, entity.family) for symbol, entity in found.items())
    return found


def _of_chunk(wanted: set[str] | None, chunk: Symbols, described: Described) -> list[tuple[int, Entity]]:
    """Each with its place in the chunk, so that the symbols need not cross the pipe again."""
    return [
        (index, entity_of(name, family))
        for index, (name, family) in enumerate(zip(*described, strict=True))
        if wanted is None or kin(family) in wanted
    ]
