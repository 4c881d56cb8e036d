"""Why a kernel spills: the cap that it hit, and what lifting that would cost."""

from functools import lru_cache
from typing import NamedTuple

from inspector.core.analysis.occupancy.fit import Demand, round_up
from inspector.core.analysis.occupancy.nvidia import MOST_REGISTERS
from inspector.core.analysis.occupancy.table import Kernel, demand_of, fit_of
from inspector.core.table.table import Row, Table

_CAPS = {
    "launch-bounds": ("Its __launch_bounds__ of {} cap it", "Relax them"),
    "maxrregcount": ("The option -maxrregcount caps it", "Raise that"),
    "maxnreg": ("Its __maxnreg__ caps it", "Raise that"),
    None: ("A compiler option or an attribute caps it", "Lift that"),
}
_SHRINK = "Keep fewer values alive: unroll less, use smaller tiles, or move some to shared memory."
_STEP = 8  # registers are allotted in such steps


class Lift(NamedTuple):
    """What more registers would cost. Those that end the spills are a guess: one more for each word of the stack."""

    free_registers: int | None = None  # the most that leave its occupancy as it is
    lifted_registers: int | None = None
    lifted_block_size: int | None = None
    lifted_occupancy: float | None = None


@lru_cache(1024)
def _lifted(arch: str, demand: Demand, more: int) -> Lift:
    now, free = fit_of(arch, demand), demand.registers
    for registers in range(round_up(free + 1, 4), MOST_REGISTERS + 2, 4):
        fit = fit_of(arch, demand._replace(registers=min(registers, MOST_REGISTERS)))
        if not (now and fit and fit.warps == now.warps):
            break
        free = min(registers, MOST_REGISTERS)
    registers = min(demand.registers + more, MOST_REGISTERS)
    for threads in (demand.threads, *range((demand.threads - 1) // 32 * 32, 0, -32)):
        fit = fit_of(arch, demand._replace(registers=registers, threads=threads))
        if fit and fit.warps >= fit.of_block:
            return Lift(free, registers, threads, fit.percent)
    return Lift()


def _lift(row: Row) -> Lift:
    demand = demand_of(Kernel._make(map(row.__getitem__, Kernel._fields)), row["block_size"])
    if demand is None or row["occupancy"] is None or demand.registers >= MOST_REGISTERS:
        return Lift()
    stack = max(row["total_stack_bytes"] or 0, row["stack_bytes"] or 0, 4)
    stored = row["spill_store_bytes"] if row["spill_store_bytes"] and not row["callee_spill_bytes"] else stack
    return _lifted(row["arch"], demand, round_up(min(stack, stored), 4) // 4)


def _cost(row: Row, lift: Lift) -> str:
    if lift.lifted_registers is None:
        return "."
    block = (
        f"blocks of at most {lift.lifted_block_size} threads, and "
        if lift.lifted_block_size != row["block_size"]
        else ""
    )
    if lift.lifted_occupancy == row["occupancy"]:
        change = f"the same occupancy, {row['occupancy']:g}%"
    else:
        change = f"{lift.lifted_occupancy:g}% occupancy instead of {row['occupancy']:g}%"
    text = f": at a guess it needs up to {lift.lifted_registers}, which would mean {block}{change}."
    if row["registers"] < (lift.free_registers or 0) < lift.lifted_registers:
        text += f" Up to {lift.free_registers} cost no occupancy."
    return text


def _bounds(row: Row) -> str:
    """The second bound is not recorded, but shows in the cap."""
    threads = row["max_threads"] or 1
    blocks = (1 << 16) // (row["register_cap"] * round_up(threads, 32))
    return f"{threads:,} threads" + (f" and {blocks} blocks" if blocks > 1 else "")


def _reason(row: Row, lift: Lift) -> str | None:
    registers, cap = row["registers"], row["register_cap"]
    if row["kind"] == "device":
        if (
            row["saved_register_bytes"]
            and row["saved_register_bytes"] == row["spill_store_bytes"] + row["spill_load_bytes"]
        ):
            return "It only saves and restores its caller's registers. Inline it to be rid of that."
        return "It shares the register cap of the kernel that calls it."
    if registers is None:
        return None
    if row["vgpr_spills"] is not None:
        if not row["vgpr_spills"]:
            return "Only scalar registers spill. They go to the lanes of a vector register, which costs little."
        if registers >= MOST_REGISTERS:
            return f"It uses all {registers} VGPRs that a thread can have. {_SHRINK}"
        bound = f" of {row['max_threads']:,} threads" if row["max_threads"] else ""
        return (
            f"Its launch bound{bound}, or amdgpu_waves_per_eu, holds it to {registers} VGPRs. Relax "
            f"that{_cost(row, lift)}"
        )
    if registers > MOST_REGISTERS - _STEP and row["cap_reason"] in ("hardware", None):
        return f"It has reached the hardware's limit of {MOST_REGISTERS} registers. {_SHRINK}"
    if cap is None:
        return f"The input does not say what holds it to {registers} registers; the binary does."
    if registers <= cap - _STEP:
        return (
            f"ptxas chose {registers} registers, though it may use {cap}. "
            f"__launch_bounds__(THREADS, 1) asks it for more{_cost(row, lift)}"
        )
    cause, cure = _CAPS.get(row["cap_reason"], _CAPS[None])
    return f"{cause.format(_bounds(row))} at {cap} registers. {cure}{_cost(row, lift)}"


def with_reasons(spilling: Table) -> Table:
    """Adds `reason` and the columns of Lift to a table that has those of occupancy."""
    rows = []
    for row in spilling:
        lift = _lift(row)
        rows.append((_reason(row, lift), *lift))
    return spilling.having(**Table.of(("reason", *Lift._fields), rows).stored)
