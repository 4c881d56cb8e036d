"""Names a place in the results, in a way that survives filtering, sorting and reloading."""

from typing import NamedTuple

DEVICE, HOST, MISSING = "device", "host", "missing"


def is_host(section: str) -> bool:
    """The symbols of a large file have a section of their own, such as `host:libfoo.so`."""
    return section.partition(":")[0] == HOST


class Address(NamedTuple):
    section: str
    scopes: tuple[str, ...] = ()  # a namespace or a family
    symbol: str | None = None
    arch: str | None = None
    variant: int | None = None  # set for a single row: its place among those of its symbol and architecture
    cause: str | None = None  # narrows a family of missing symbols to one group

    @property
    def family(self) -> str:
        return "::".join(self.scopes)


class AxisKey(NamedTuple):
    """What runs along one side of a heatmap."""

    kind: str
    path: tuple[int, ...] = ()  # of a template argument


FAMILY, INSTANTIATION, ARCH, SOURCE = map(AxisKey, ("family", "instantiation", "arch", "source"))
OPERATION = AxisKey("operation")  # a family and, if it is a template over functors, the functor
ARGUMENT = AxisKey("argument")  # of many families: the strongest of each
