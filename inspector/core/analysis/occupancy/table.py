"""The occupancy of each kernel in a table."""

from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from inspector.core.analysis.occupancy import amd, nvidia
from inspector.core.analysis.occupancy.fit import Demand, Fit
from inspector.core.model.errors import InputError
from inspector.core.model.figures import WHOLE_SPILLS, Function
from inspector.core.table.table import Table

MOST_THREADS = 1024
_USUAL_THREADS = 256


class Kernel(NamedTuple):
    """The fields of a function that decide its occupancy."""

    kind: str | None
    arch: str | None
    registers: int | None
    shared_bytes: int | None
    dynamic_shared_bytes: int | None
    launch_shared_bytes: int | None
    required_threads: int | None
    max_threads: int | None
    launch_threads: int | None
    barriers: int | None
    cluster_blocks: int | None
    scalar_registers: int | None
    agprs: int | None
    wave_size: int | None


class Occupancy(NamedTuple):
    block_size: int | None = None
    blocks_per_sm: int | None = None
    occupancy: float | None = None  # percent of the multiprocessor's warps
    limited_by: str | None = None
    registers_fewer: int | None = None  # to fit one more block
    next_occupancy: float | None = None
    block_size_from: str | None = None  # "required", "given", "profile", "launch bound" or "assumed"
    block_shared_bytes: int | None = None  # static and dynamic
    waves_per_simd: int | None = None  # for AMD


COLUMNS = (
    "symbol", "name", "family", "arch", "registers", "shared_bytes", "max_threads", *Occupancy._fields[:6], "source",
    *Occupancy._fields[6:], "warps", "stages",
)  # fmt: skip


def block_of(kernel: Kernel, given: int | None) -> tuple[int, str]:
    """The threads of a block, and where that number comes from."""
    if kernel.required_threads:
        return kernel.required_threads, "required"
    if given and given <= (kernel.max_threads or given):
        return given, "given"
    if kernel.launch_threads and not given:
        return kernel.launch_threads, "profile"
    if kernel.max_threads:
        return kernel.max_threads, "launch bound"
    return _USUAL_THREADS, "assumed"


def demand_of(kernel: Kernel, block_size: int | None, dynamic_shared_bytes: int = 0) -> Demand | None:
    if kernel.kind != "kernel" or kernel.registers is None or kernel.shared_bytes is None:
        return None
    shared = kernel.shared_bytes + (dynamic_shared_bytes or kernel.dynamic_shared_bytes or 0)
    if not dynamic_shared_bytes:
        shared = max(shared, kernel.launch_shared_bytes or 0)
    return Demand(
        block_of(kernel, block_size)[0], max(kernel.registers, 1), shared, kernel.barriers, kernel.cluster_blocks,
        kernel.scalar_registers, kernel.agprs, kernel.wave_size,
    )  # fmt: skip


@lru_cache(1 << 15)
def fit_of(arch: str | None, demand: Demand) -> Fit | None:
    return nvidia.limits(arch, demand) or amd.limits(arch, demand)


def occupancy(kernel: Kernel, block_size: int | None = None, dynamic_shared_bytes: int = 0) -> Occupancy:
    demand = demand_of(kernel, block_size, dynamic_shared_bytes)
    fit = fit_of(kernel.arch, demand) if demand else None
    if demand is None or fit is None:
        return Occupancy()
    result = Occupancy(
        demand.threads, fit.warps // fit.of_block, fit.percent, ", ".join(fit.limiting), None, None,
        block_of(kernel, block_size)[1], demand.shared_bytes, fit.warps // amd.SIMDS if kernel.wave_size else None,
    )  # fmt: skip
    if fit.limiting == ["registers"]:
        for registers in range((demand.registers - 1) // 4 * 4, 0, -4):  # No GPU allots them in finer steps.
            better = fit_of(kernel.arch, demand._replace(registers=registers))
            if better and better.warps > fit.warps:
                return result._replace(registers_fewer=demand.registers - registers, next_occupancy=better.percent)
    return result


_fields_of = attrgetter(*Kernel._fields)


def occupancy_of(row: Function) -> float | None:
    """At its own block size."""
    return _percent(_fields_of(row))


@lru_cache(1 << 14)
def _percent(fields: tuple[Any, ...]) -> float | None:
    return occupancy(Kernel._make(fields)).occupancy


def with_occupancy(functions: Table, block_size: int | None, dynamic_shared_bytes: int = 0) -> Table:
    """The table with the columns of Occupancy added. They are null for device functions."""
    if block_size is not None and not 1 <= block_size <= MOST_THREADS:
        raise InputError(f"a block has 1 to {MOST_THREADS:,} threads, not {block_size:,}")
    rows = list(zip(functions.fields(*Kernel._fields), map(any, functions.fields(*WHOLE_SPILLS)), strict=True))
    places = {row: place for place, row in enumerate(set(rows))}
    distinct = []
    for fields, is_spilling in places:
        result = occupancy(Kernel._make(fields), block_size, dynamic_shared_bytes)
        # A kernel that spills has too few registers already.
        distinct.append(result._replace(registers_fewer=None, next_occupancy=None) if is_spilling else result)
    added = Table.of(Occupancy._fields, distinct).take(list(map(places.__getitem__, rows)))
    return functions.having(**added.stored)
