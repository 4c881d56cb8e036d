"""What a kernel asks of a multiprocessor, and what it gets."""

from typing import NamedTuple


class Demand(NamedTuple):
    threads: int  # of a block
    registers: int
    shared_bytes: int = 0  # static and dynamic
    barriers: int | None = None
    cluster_blocks: int | None = None
    scalar_registers: int | None = None
    agprs: int | None = None
    wave_size: int | None = None


class Fit(NamedTuple):
    """In warps, which AMD calls waves, on one multiprocessor or compute unit."""

    limits: dict[str, int]  # so many fit, by each resource
    capacity: int
    of_block: int

    @property
    def warps(self) -> int:
        return min(self.limits.values())

    @property
    def percent(self) -> float:
        return round(100 * self.warps / self.capacity, 1)

    @property
    def limiting(self) -> list[str]:
        warps = self.warps
        return [name for name, limit in self.limits.items() if limit == warps]


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit
