"""Theoretical occupancy of NVIDIA kernels, by the rules of the toolkit's cuda_occupancy.h."""

from typing import NamedTuple

from inspector.core.model.arch import target
from inspector.core.model.errors import InputError
from inspector.core.table.table import Table

_WARP = 32
_MOST_THREADS, _MOST_REGISTERS = 1024, 255


class _Multiprocessor(NamedTuple):
    warps: int
    blocks: int
    shared_kib: int
    barriers: int = 0  # 0: never the limit
    registers: int = 1 << 16
    block_registers: int = 1 << 16


_MULTIPROCESSORS = {
    (3, 5): _Multiprocessor(64, 16, 48), (3, 7): _Multiprocessor(64, 16, 112, registers=1 << 17),
    (5, 0): _Multiprocessor(64, 32, 64), (5, 2): _Multiprocessor(64, 32, 96),
    (5, 3): _Multiprocessor(64, 32, 64, block_registers=1 << 15), (6, 0): _Multiprocessor(64, 32, 64),
    (6, 1): _Multiprocessor(64, 32, 96), (6, 2): _Multiprocessor(64, 32, 64, block_registers=1 << 15),
    (7, 0): _Multiprocessor(64, 32, 96), (7, 2): _Multiprocessor(64, 32, 96), (7, 5): _Multiprocessor(32, 16, 64),
    (8, 0): _Multiprocessor(64, 32, 164), (8, 6): _Multiprocessor(48, 16, 100), (8, 7): _Multiprocessor(48, 16, 164),
    (8, 9): _Multiprocessor(48, 24, 100), (9, 0): _Multiprocessor(64, 32, 228, 64),
    (10, 0): _Multiprocessor(64, 32, 228, 64), (10, 1): _Multiprocessor(48, 24, 228, 24),
    (10, 3): _Multiprocessor(64, 32, 228, 64), (11, 0): _Multiprocessor(48, 24, 228, 24),
    (12, 0): _Multiprocessor(48, 24, 100, 24), (12, 1): _Multiprocessor(48, 24, 100, 24),
}  # fmt: skip


class Occupancy(NamedTuple):
    block_size: int | None = None  # the one asked for, or the kernel's launch bound if that is lower
    blocks_per_sm: int | None = None
    occupancy: float | None = None  # percent of the multiprocessor's warps
    limited_by: str | None = None
    registers_fewer: int | None = None  # to fit one more block
    next_occupancy: float | None = None


COLUMNS = ("symbol", "name", "family", "arch", "registers", "shared_bytes", "max_threads", *Occupancy._fields, "source")


def _round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def _blocks_by_registers(version: tuple[int, int], registers: int, warps: int) -> int:
    sm = _MULTIPROCESSORS[version]
    per_warp = _round_up(registers * _WARP, 256)
    # sm_60 has two partitions, but refuses a block that would not also fit the four of sm_61.
    if per_warp * _round_up(warps, 4) > sm.block_registers:
        return 0
    partitions = 2 if version == (6, 0) else 4
    return sm.registers // partitions // per_warp * partitions // warps


def occupancy(
    arch: str | None, registers: int | None, shared: int | None, barriers: int | None, bound: int | None, block: int
) -> Occupancy:
    gpu = target(arch)
    if gpu is None or gpu[:2] not in _MULTIPROCESSORS or not registers or registers > _MOST_REGISTERS or shared is None:
        return Occupancy()
    version, sm = gpu[:2], _MULTIPROCESSORS[gpu[:2]]
    block = min(block, bound or block)
    warps = _round_up(block, _WARP) // _WARP
    limits = {"registers": _blocks_by_registers(version, registers, warps), "warps": sm.warps // warps}
    limits["blocks"] = sm.blocks
    if allocated := _round_up(shared + 1024, 128) if gpu.major >= 8 else _round_up(shared, 256):
        too_large = gpu.major < 7 and shared > 48 << 10
        limits["shared memory"] = 0 if too_large else (sm.shared_kib << 10) // allocated
    if sm.barriers and barriers:
        limits["barriers"] = sm.barriers // barriers
    blocks = min(limits.values())
    limiting = [name for name, limit in limits.items() if limit == blocks]
    result = Occupancy(block, blocks, round(100 * blocks * warps / sm.warps, 1), ", ".join(limiting))
    if limiting == ["registers"]:
        others = min(limit for name, limit in limits.items() if name != "registers")
        for fewer in range(1, registers):
            if (more := min(_blocks_by_registers(version, registers - fewer, warps), others)) > blocks:
                return result._replace(registers_fewer=fewer, next_occupancy=round(100 * more * warps / sm.warps, 1))
    return result


def with_occupancy(kernels: Table, block_size: int, dynamic_shared_bytes: int = 0) -> Table:
    """The table with the columns of Occupancy added. They are null for device functions and AMD code."""
    if not 1 <= block_size <= _MOST_THREADS:
        raise InputError(f"a block has 1 to {_MOST_THREADS:,} threads, not {block_size:,}")
    rows = list(kernels.fields("kind", "arch", "registers", "shared_bytes", "barriers", "max_threads"))
    places = {row: place for place, row in enumerate(set(rows))}
    distinct = []
    for kind, arch, registers, own, barriers, bound in places:
        shared = None if own is None else own + dynamic_shared_bytes
        is_kernel = kind == "kernel"
        distinct.append(occupancy(arch, registers, shared, barriers, bound, block_size) if is_kernel else Occupancy())
    added = Table.of(Occupancy._fields, distinct).take(list(map(places.__getitem__, rows)))
    return kernels.having(**added.stored)
