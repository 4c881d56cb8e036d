"""Theoretical occupancy of NVIDIA kernels, by the rules of the toolkit's cuda_occupancy.h."""

from typing import NamedTuple

from inspector.core.analysis.occupancy.fit import Demand, Fit, round_up
from inspector.core.model.arch import target

_WARP = 32
MOST_REGISTERS = 255
_CLUSTERED_BLOCKS = 8  # measured on an H100; NVIDIA does not document it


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
    (8, 8): _Multiprocessor(48, 16, 100),
    (8, 9): _Multiprocessor(48, 24, 100), (9, 0): _Multiprocessor(64, 32, 228, 64),
    (10, 0): _Multiprocessor(64, 32, 228, 64), (10, 1): _Multiprocessor(48, 24, 228, 24),
    (10, 3): _Multiprocessor(64, 32, 228, 32), (10, 7): _Multiprocessor(32, 16, 228, 16),
    (11, 0): _Multiprocessor(48, 24, 228, 24),
    (12, 0): _Multiprocessor(48, 24, 100, 24), (12, 1): _Multiprocessor(48, 24, 100, 24),
}  # fmt: skip


def _blocks_by_registers(version: tuple[int, int], registers: int, warps: int) -> int:
    sm = _MULTIPROCESSORS[version]
    per_warp = round_up(registers * _WARP, 256)
    # sm_60 has two partitions, but refuses a block that would not also fit the four of sm_61.
    if per_warp * round_up(warps, 4) > sm.block_registers:
        return 0
    partitions = 2 if version == (6, 0) else 4
    return sm.registers // partitions // per_warp * partitions // warps


def limits(arch: str | None, demand: Demand) -> Fit | None:
    gpu = target(arch)
    if gpu is None or gpu[:2] not in _MULTIPROCESSORS or demand.registers > MOST_REGISTERS:
        return None
    version, sm, shared = gpu[:2], _MULTIPROCESSORS[gpu[:2]], demand.shared_bytes
    warps = round_up(demand.threads, _WARP) // _WARP
    blocks = {"registers": _blocks_by_registers(version, demand.registers, warps), "warps": sm.warps // warps}
    blocks["blocks"] = sm.blocks
    if allocated := round_up(shared + 1024, 128) if gpu.major >= 8 else round_up(shared, 256):
        too_large = gpu.major < 7 and shared > 48 << 10
        blocks["shared memory"] = 0 if too_large else (sm.shared_kib << 10) // allocated
    if sm.barriers and demand.barriers:
        blocks["barriers"] = sm.barriers // demand.barriers
    if demand.cluster_blocks:
        blocks["clusters" if version == (9, 0) else "clusters (as on an H100)"] = _CLUSTERED_BLOCKS
    return Fit({name: count * warps for name, count in blocks.items()}, sm.warps, warps)
