"""One kernel of AMD's metadata, which code objects hold as MessagePack and assembly as YAML."""

from typing import Any

from inspector.core.model.figures import Function


def kernel_of(name: str, kernel: dict[str, Any], arch: str | None) -> Function:
    def figure(key: str) -> int | None:
        value = kernel.get(key)
        return value if type(value) is int else None

    stack = figure(".private_segment_fixed_size")
    return Function(
        name,
        arch,
        "kernel",
        registers=figure(".vgpr_count"),
        scalar_registers=figure(".sgpr_count"),
        stack_bytes=stack,
        total_stack_bytes=None if kernel.get(".uses_dynamic_stack") else stack,
        shared_bytes=figure(".group_segment_fixed_size"),
        vgpr_spills=figure(".vgpr_spill_count"),
        sgpr_spills=figure(".sgpr_spill_count"),
        max_threads=figure(".max_flat_workgroup_size"),
    )
