"""Causes that only GPU code has."""

from inspector.core.analysis.missing.definitions import Family
from inspector.core.analysis.missing.diagnosis import Diagnosis, citing
from inspector.core.analysis.missing.units import Need
from inspector.core.model.arch import natural
from inspector.core.model.gpus import runs_on
from inspector.core.names.entities import Entity

_CUDA_LINK = (
    "Code compiled with -rdc=true has not been device-linked. Link with nvcc, or add the object that `nvcc -dlink` "
    "makes; in CMake, set CUDA_RESOLVE_DEVICE_SYMBOLS ON for the library, "
    "or CUDA_SEPARABLE_COMPILATION ON for the program."
)
_RDC = "Compile both files with -rdc=true (CMake: CUDA_SEPARABLE_COMPILATION ON), or define it in a header."
_HIP_LINK = "Code compiled with -fgpu-rdc has not been device-linked. Link with `hipcc -fgpu-rdc --hip-link`."
_HIP_RDC = "A device function is called from a file that does not define it. Compile and link both with -fgpu-rdc."


def device_link(wanted: Entity) -> Diagnosis | None:
    if "__cudaRegisterLinkedBinary" in wanted.name:
        return Diagnosis("needs-device-link", _CUDA_LINK)
    if wanted.name.startswith(("__hip_fatbin", "__hip_gpubin_handle")):
        return Diagnosis("needs-device-link", _HIP_LINK)
    return None


def on_device(wanted: Entity, family: Family | None, twin: Family | None, needs: list[Need]) -> Diagnosis | None:
    on_device, on_host = ([found for _, found in side.matches(wanted)] if side else [] for side in (family, twin))
    linkable = [found for found in on_device if found.unit.table.role == "object" and not found.is_private]
    built = sorted({found.unit.table.arch for found in linkable if found.unit.table.arch}, key=natural)
    needed = {need.reference.arch for need in needs if need.reference.arch}
    if built and (lacking := sorted((a for a in needed if not any(runs_on(b, a) for b in built)), key=natural)):
        place = linkable[0].unit.place
        detail = f"{place} defines it only for {', '.join(built)}. Compile it for {', '.join(lacking)} too."
        return Diagnosis("wrong-architecture", detail, wanted.name, place, subject=place)
    if any(need.reference.tool == "amdgcn-link" for need in needs) and not linkable:
        return Diagnosis("needs-rdc", _HIP_RDC, certain=False)
    # ptxas asks for a function only when it compiles a whole program.
    is_instantiated = linkable or not (wanted.arguments and family)
    if any(need.reference.tool == "ptxas" for need in needs) and is_instantiated:
        return Diagnosis("needs-rdc", f"A device function is called from a file that does not define it. {_RDC}")
    # Without -rdc a device function leaves no device symbol to link, only a placeholder on the host.
    sealed = [found for found in on_device if found.unit.table.role == "library"] or on_host
    if sealed and not linkable:
        place = sealed[0].unit.place
        return Diagnosis("needs-rdc", f"{place} has it, but not as relocatable device code. {_RDC}", wanted.name, place)
    return None


def private_kernel(wanted: Entity, family: Family) -> Diagnosis | None:
    matches = family.matches(wanted)
    if not matches or not all(found.is_private for _, found in matches):
        return None
    detail = (
        "{} has this kernel, but keeps its launch stub private, as nvcc does by default from CUDA 13 on. "
        "Compile it with -static-global-template-stub=false and, for a shared library, "
        "-device-entity-has-hidden-visibility=false."
    )
    return citing("hidden", detail, *matches[0])
