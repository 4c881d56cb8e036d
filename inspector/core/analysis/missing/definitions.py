"""The definitions that can bear on missing symbols, indexed by family and by looser spellings."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import ahocorasick_rs

from inspector.core.analysis.missing.units import Unit
from inspector.core.model import records
from inspector.core.model.records import Source, SymbolTable
from inspector.core.names import spelling
from inspector.core.names.demangle import is_mangled
from inspector.core.names.entities import Entity
from inspector.core.names.structure import scopes_of
from inspector.core.table import name_blocks

_FREE_OPERATORS = "??", *(f"_Z{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
_NEEDLE = 40  # characters; the automaton takes quadratic time to build from long ones
_MOST_FOR_DFA = 2000  # needles; a DFA searches nearly twice as fast, but takes kilobytes for each
_TELLING = 6  # characters
_IDENTIFIER = re.compile(r"(?!operator$)\w+")
_CLONE = re.compile(r"\.[a-z]")  # .cold, .isra.0: parts of a function that the compiler split off


class Definition(NamedTuple):
    symbol: str
    flags: int
    unit: Unit

    @property
    def is_private(self) -> bool:
        hidden = self.flags & records.HIDDEN and self.unit.table.role != "object"
        return bool(self.flags & records.LOCAL or hidden)


class Family:
    """The definitions of one family. Each index is built when a diagnosis first asks for it."""

    def __init__(self) -> None:
        self._entities: list[Entity] = []
        self.definitions: dict[str, list[Definition]] = {}  # by name

    def add(self, entity: Entity, definition: Definition) -> None:
        if entity.name in self.definitions:
            self.definitions[entity.name].append(definition)
        else:
            self.definitions[entity.name] = [definition]
            self._entities.append(entity)

    @cached_property
    def has_kernels(self) -> bool:
        return any(found.flags & records.KERNEL for twins in self.definitions.values() for found in twins)

    @cached_property
    def entities(self) -> list[Entity]:
        """Public ones first."""
        return sorted(self._entities, key=lambda entity: all(d.is_private for d in self.definitions[entity.name]))

    def _index(self, key: Callable[[Entity], object]) -> dict[object, list[Entity]]:
        index: dict[object, list[Entity]] = {}
        for entity in self.entities:
            index.setdefault(key(entity), []).append(entity)
        return index

    @cached_property
    def by_loose(self) -> dict[object, list[Entity]]:
        return self._index(lambda entity: entity.loose)

    @cached_property
    def by_arguments(self) -> dict[object, list[Entity]]:
        return self._index(lambda entity: (entity.special, entity.arguments))

    @cached_property
    def shapes(self) -> set[str]:
        return {spelling.shape(entity.parsed()) for entity in self.entities}

    @cached_property
    def _neighbours(self) -> dict[object, Entity]:
        found: dict[object, Entity] = {}
        for entity in self.entities:
            for key in _neighbourhoods(entity):
                found.setdefault(key, entity)
        return found

    def matches(self, wanted: Entity) -> list[tuple[Entity, Definition]]:
        """The definitions of this very entity."""
        equal = (entity for entity in self.by_loose.get(wanted.loose, ()) if entity.exact == wanted.exact)
        return [(entity, found) for entity in equal for found in self.definitions[entity.name]]

    def nearest(self, wanted: Entity) -> Entity | None:
        """An instantiation that differs in as few template arguments as can be found quickly."""
        return next(filter(None, map(self._neighbours.get, _neighbourhoods(wanted))), None)


def _neighbourhoods(entity: Entity) -> Iterable[object]:
    """From narrow to wide: all arguments but one, ever fewer leading arguments, any arguments."""
    arguments = entity.arguments[:16]
    kind = entity.special, entity.parameter_count or 0
    if arguments:
        yield from ((kind, axis, arguments[:axis] + arguments[axis + 1 :]) for axis in reversed(range(len(arguments))))
        yield from ((kind, arguments[:length]) for length in reversed(range(len(arguments) - 1)))
        yield entity.special


def function_units(sources: Sequence[Source], units: Sequence[Unit]) -> list[Unit]:
    """Device functions that no symbol table lists, as tables of finished code."""
    unlinked = {
        (unit.label, unit.table.member) for unit in units if unit.world[0] == "cuda" and unit.table.role == "object"
    }
    result = []
    for source in sources:
        images: dict[tuple[str | None, str | None], dict[str, int]] = {}
        rows = source.findings.functions.fields("symbol", "kind", "member", "arch") if not source.is_loose_text else ()
        for symbol, kind, member, arch in rows:
            if (source.label, member) not in unlinked:
                flags = records.DEFINED_KERNEL if kind == "kernel" else records.DEFINED_FUNCTION
                images.setdefault((member, arch), {})[symbol] = flags
        role = "library" if source.findings.tables else "listing"
        result += [
            Unit(SymbolTable(role, "cuda", list(symbols), bytes(symbols.values()), member, arch), source.label)
            for (member, arch), symbols in images.items()
        ]
    return result


def related(units: Iterable[Unit], families: Iterable[str]) -> list[Definition]:
    """Definitions that may be of these families, chosen by their mangled text so that few need demangling."""
    needles: set[str] = set()
    for word in map(_word, families):
        if word is None:
            needles.update(_FREE_OPERATORS)
            continue
        bare = word.removeprefix("_")
        needles |= {f"{len(spelt)}{spelt[:_NEEDLE]}" for spelt in (word, bare)}
        needles |= {f"{bare[-_NEEDLE:]}@", f"{bare[-_NEEDLE:]}\0"}  # as Microsoft mangles it, and as C leaves it
    kind = ahocorasick_rs.Implementation.DFA if len(needles) <= _MOST_FOR_DFA else None
    automaton = ahocorasick_rs.BytesAhoCorasick(
        sorted(map(str.encode, needles)), ahocorasick_rs.MatchKind.LeftmostFirst, kind
    )
    return [
        Definition(symbol, unit.table.flags[index], unit)
        for unit in units
        for index, symbol in name_blocks.holding(unit.table.names, automaton.find_matches_as_indexes)
        if unit.table.flags[index] & records.DEFINED and not _CLONE.search(symbol) and symbol not in unit.table.copied
    ]


def rarest_needle(symbol: str, family: str) -> str:
    """Text that the table of names of any library that defines a symbol must hold."""
    if is_mangled(symbol) or symbol.isidentifier():
        return f"{symbol[-_NEEDLE:]}\0"
    word = max((level for level in scopes_of(family) if level.isidentifier()), key=len, default=family)
    return f"{len(word)}{word[:_NEEDLE]}"


def _word(family: str) -> str | None:
    """A name that the mangled symbols of a family hold, and few others. `call` or `run` would be in too many."""
    words = [level for level in reversed(scopes_of(family)) if _IDENTIFIER.fullmatch(level)]
    if not words:
        return None
    if family.startswith("std::"):  # Its classes may be abbreviated, and its inline namespaces vary.
        return words[0]
    return next((word for word in words if len(word) >= _TELLING), max(words, key=len))


def by_family(definitions: Iterable[Definition], entities: dict[str, Entity]) -> dict[tuple[str, bool], Family]:
    """Those that have an entity, by family and by whether they are device code."""
    families: dict[tuple[str, bool], Family] = {}
    for definition in definitions:
        if entity := entities.get(definition.symbol):
            key = spelling.without_abi(entity.family), definition.unit.table.platform == "cuda"
            if key not in families:
                families[key] = Family()
            families[key].add(entity, definition)
    return families
