"""One kernel of AMD's metadata, which code objects hold as MessagePack and assembly as YAML."""

from typing import Any

from inspector.core.model.figures import Function


def allocated(vgprs: int, agprs: int) -> int:
    """AGPRs begin at a multiple of four, and a binary shows no more of the VGPRs than that."""
    return -(-vgprs // 4) * 4 if agprs else vgprs


def kernel_of(name: str, kernel: dict[str, Any], arch: str | None) -> Function:
    def figure(key: str) -> int | None:
        value = kernel.get(key)
        return value if type(value) is int else None

    registers, agprs = figure(".vgpr_count"), figure(".agpr_count")
    if registers is not None and agprs:
        if (arch or "").startswith("gfx908"):  # The count is the larger of two files.
            registers = allocated(registers, agprs) if registers > agprs else None
        else:
            registers = max(registers - agprs, 0)
    stack = figure(".private_segment_fixed_size")
    return Function(
        name,
        arch,
        "kernel",
        registers=registers,
        agprs=agprs,
        wave_size=figure(".wavefront_size"),
        scalar_registers=figure(".sgpr_count"),
        stack_bytes=stack,
        total_stack_bytes=None if kernel.get(".uses_dynamic_stack") else stack,
        shared_bytes=figure(".group_segment_fixed_size"),
        vgpr_spills=figure(".vgpr_spill_count"),
        sgpr_spills=figure(".sgpr_spill_count"),
        max_threads=figure(".max_flat_workgroup_size"),
    )
