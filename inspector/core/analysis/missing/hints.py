"""Gaps that nothing references. They are guesses, kept rare enough to be worth reading."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from inspector.core.analysis.compat import binaries
from inspector.core.analysis.missing.units import having
from inspector.core.loading.naming import Names
from inspector.core.model import records
from inspector.core.model.arch import natural
from inspector.core.model.records import Source
from inspector.core.names.spelling import brief
from inspector.core.names.structure import parse
from inspector.core.table.table import Table

COLUMNS = ("kind", "family", "name", "detail", "source")
_SMALLEST_GRID = 6
_MOST_HOLES = 2
_FEWEST_SIBLINGS = 3


def templates(source: Source, with_host: bool) -> set[str]:
    """Kernels, and the host functions that may have been instantiated explicitly."""
    found = {symbol for symbol, kind in source.findings.functions.fields("symbol", "kind") if kind == "kernel"}
    for table in source.findings.tables:
        if with_host and table.platform != "cuda":
            exported = having(table, records.DEFINED, records.LOCAL | records.HIDDEN)
            found.update(symbol for symbol in exported if "I" in symbol or "?$" in symbol)
    return found


def hints(sources: Sequence[Source], names: Names, missing: Table, with_host: bool) -> Table:
    referenced = {(row["family"], parse(row["name"]).arguments) for row in missing}
    rows = []
    for source in sources:
        families: dict[str, list[str]] = {}
        for symbol in sorted(templates(source, with_host)):
            families.setdefault(names.family[symbol], []).append(symbol)
        archs: dict[str, set[str | None]] = {}
        for binary in binaries([source]):
            for symbol, images in binary.kernels.items():
                archs.setdefault(symbol, set()).update(arch for arch, _ in images)
        holes: dict[tuple[tuple[str, ...], str], list[str]] = {}
        for family, symbols in sorted(families.items()):
            if not family.startswith(("std::", "__gnu_cxx::")):
                for hole, detail in _holes([names.name[symbol] for symbol in symbols]):
                    if (family, hole) not in referenced:
                        holes.setdefault((hole, detail), []).append(family)
                for symbol, detail in _lacking({symbol: archs[symbol] for symbol in symbols if symbol in archs}):
                    rows.append(("architecture", family, names.name[symbol], detail, source.label))
        # The members of a class all have its holes.
        for (hole, detail), (family, *others) in holes.items():
            also = f" So it is with {len(others):,} more, such as {others[0]}." if others else ""
            rows.append(("hole", family, f"{family}<{', '.join(map(brief, hole))}>", detail + also, source.label))
    return Table.of(COLUMNS, rows)


def _holes(names: list[str]) -> Iterator[tuple[tuple[str, ...], str]]:
    if len(names) < _SMALLEST_GRID - 1:
        return
    present: set[tuple[str, ...]] = set()
    seen: list[set[str]] = []
    for name in names:
        arguments = parse(name).arguments
        seen = seen if present else [set() for _ in arguments]
        for values, argument in zip(seen, arguments, strict=False):
            values.add(argument)
        # A few names show that most families are no grid, or far from a full one.
        if len(arguments) != len(seen) or not seen or prod(map(len, seen)) > len(names) + _MOST_HOLES:
            return
        present.add(arguments)
    axes = list(map(sorted, seen))
    size = prod(map(len, axes))
    # Flags exclude each other by design; a grid of types or sizes is meant to be full.
    real = [
        axis for axis, values in enumerate(axes) if len(values) > 1 and not set(values) <= {"true", "false", "0", "1"}
    ]
    if (
        len(real) < 2
        or size < _SMALLEST_GRID
        or not 0 < size - len(present) <= min(_MOST_HOLES, size // _SMALLEST_GRID)
    ):
        return
    for hole in product(*axes):
        if hole not in present:
            yield hole, f"{len(present):,} of the {size:,} combinations of its arguments are defined, but not this one."


def _lacking(built: dict[str, set[str | None]]) -> Iterator[tuple[str, str]]:
    sets = Counter(map(frozenset, built.values()))
    if len(sets) < 2:
        return
    usual, siblings = sets.most_common(1)[0]
    odd = {symbol: usual - archs for symbol, archs in built.items() if archs != usual}
    if siblings >= _FEWEST_SIBLINGS and len(odd) <= min(_MOST_HOLES, siblings // _FEWEST_SIBLINGS):
        for symbol, lacking in odd.items():
            if listed := sorted(filter(None, lacking), key=natural):
                yield symbol, f"It lacks {', '.join(listed)}, which its {siblings:,} siblings have."
