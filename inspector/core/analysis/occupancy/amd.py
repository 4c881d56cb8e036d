"""Theoretical occupancy of AMD kernels. It agrees with the waves per SIMD that Clang reports."""

import re
from typing import NamedTuple

from inspector.core.analysis.occupancy.fit import Demand, Fit, round_up

SIMDS = 4  # of a compute unit or, from gfx10 on, of a pair of them


class _Simd(NamedTuple):
    waves: int
    registers: int  # for each lane of a wave of 64
    granule: int
    shared_kib: int = 64
    barriers: int = 16


_SIMDS = (
    (r"gfx950", _Simd(8, 512, 8, 160)),
    (r"gfx9(0a|4\d|-4-generic)", _Simd(8, 512, 8)),
    (r"gfx([89]\d[\da-f]|9-generic)", _Simd(10, 256, 4)),
    (r"gfx10(1\d|-1-generic)", _Simd(20, 512, 4, 128, 32)),
    (r"gfx(110[01]|1151|120[01]|12-generic)", _Simd(16, 768, 12, 128, 32)),
    (r"gfx(103\d|110[23]|115[023]|10-3-generic|11-generic)", _Simd(16, 512, 8, 128, 32)),
)


def limits(arch: str | None, demand: Demand) -> Fit | None:
    processor = (arch or "").partition(":")[0]
    simd = next((simd for pattern, simd in _SIMDS if re.fullmatch(pattern, processor)), None)
    if simd is None or demand.wave_size not in (32, 64):
        return None
    waves = round_up(demand.threads, demand.wave_size) // demand.wave_size
    halves = 64 // demand.wave_size
    agprs = demand.agprs or 0
    registers = max(demand.registers, agprs) if processor == "gfx908" else demand.registers + agprs
    capacity = simd.waves * SIMDS
    found = {
        "registers": simd.registers * halves // round_up(registers, simd.granule * halves) * SIMDS,
        "waves": round_up(capacity // waves * waves, SIMDS),
    }
    if waves > 1:  # A block of one wave needs no barrier.
        found["barriers"] = round_up(simd.barriers * waves, SIMDS)
    if demand.shared_bytes:
        found["shared memory"] = round_up((simd.shared_kib << 10) // demand.shared_bytes * waves, SIMDS)
    if simd.waves <= 10 and (scalars := demand.scalar_registers):
        found["scalar registers"] = SIMDS * (
            10 if scalars <= 80 else 9 if scalars <= 88 else 8 if scalars <= 100 else 7
        )
    return Fit(found, capacity, waves)
