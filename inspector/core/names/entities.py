"""A name in the forms by which a missing symbol is compared with defined ones."""

from functools import lru_cache
from typing import NamedTuple

from inspector.core.names import spelling
from inspector.core.names.structure import Structure, parse


class Entity(NamedTuple):
    """Workers make these by the hundred thousand, so it holds only what every comparison needs."""

    name: str
    family: str
    exact: str  # the same for one entity, whichever tool spelt it
    loose: str  # also the same for another ABI, and for types that look alike
    special: str  # such as "vtable for "
    arguments: tuple[str, ...]
    parameter_count: int | None  # None if it is not a function

    @property
    def plain(self) -> str:
        """The same for one entity under any ABI."""
        return spelling.without_abi(self.exact)

    @property
    def is_function(self) -> bool:
        return self.parameter_count is not None

    def parsed(self) -> Structure:
        return parse(self.name)


@lru_cache(maxsize=1 << 12)  # A constructor or a destructor has several symbols.
def entity_of(name: str, family: str) -> Entity:
    structure = parse(name)
    exact = spelling.name_key(name, structure)
    loose = spelling.without_lookalikes(spelling.without_abi(exact))
    arguments = tuple(map(spelling.plain_type, structure.arguments))
    count = None if structure.parameters is None else len(structure.parameters)
    return Entity(name, family, exact, loose, structure.special, arguments, count)


@lru_cache(maxsize=1 << 12)
def kin(family: str) -> str:
    """The same for families that only an ABI sets apart, or the underscore that Mach-O writes before a C name."""
    return spelling.without_abi(family).lstrip("_")
