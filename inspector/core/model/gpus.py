"""GPUs by name, and which code each can run."""

import re

from inspector.core.model.arch import target
from inspector.core.model.errors import InputError

_MODELS = {
    "sm_35": "K20 K40", "sm_37": "K80", "sm_50": "M10 GTX750", "sm_52": "M40 M60 GTX970 GTX980",
    "sm_60": "P100 GP100", "sm_61": "P4 P40 GTX1050 GTX1060 GTX1070 GTX1080", "sm_70": "V100 GV100 TITANV",
    "sm_72": "XAVIER", "sm_75": "T4 GTX1650 GTX1660 RTX2060 RTX2070 RTX2080 TITANRTX", "sm_80": "A100 A30 A800",
    "sm_86": "A2 A10 A10G A16 A40 RTXA4000 RTXA5000 RTXA6000 A6000 RTX3050 RTX3060 RTX3070 RTX3080 RTX3090",
    "sm_87": "ORIN", "sm_89": "L4 L20 L40 L40S RTX6000ADA RTX4050 RTX4060 RTX4070 RTX4080 RTX4090",
    "sm_90": "H100 H200 H20 H800 GH200", "sm_100": "B100 B200 GB200", "sm_103": "B300 GB300", "sm_110": "THOR",
    "sm_120": "RTXPRO6000 RTX5050 RTX5060 RTX5070 RTX5080 RTX5090", "sm_121": "GB10 DGXSPARK",
    "gfx900": "MI25", "gfx906": "MI50 MI60", "gfx908": "MI100", "gfx90a": "MI210 MI250 MI250X",
    "gfx942": "MI300 MI300A MI300X MI325X", "gfx950": "MI350X MI355X", "gfx1030": "RX6800 RX6900",
    "gfx1100": "RX7900", "gfx1201": "RX9070",
}  # fmt: skip
MODELS = {model: arch for arch, models in _MODELS.items() for model in models.split()}
_BRAND = r"(?:NVIDIA|GEFORCE|TESLA|JETSON|AGX|AMD|INSTINCT|RADEON)*"
_EDITION = r"(?:TI|SUPER|XTX?|SXM\d?|PCIE|NVL|HBM\dE?|GENERATION|LAPTOPGPU|(?:16|24|32|40|48|80|94|96|141)GB)*"
# The processors that run each of LLVM's generic targets.
_GENERIC = {
    "gfx9-generic": "gfx90[02469c]", "gfx9-4-generic": "gfx9(42|50)", "gfx10-1-generic": r"gfx101\d",
    "gfx10-3-generic": r"gfx103\d", "gfx11-generic": r"gfx11\d\d", "gfx12-generic": r"gfx120\d",
}  # fmt: skip


def gpu_named(text: str) -> str:
    """The architecture of `sm_89`, `8.9`, `gfx90a` or a model such as `NVIDIA H100 80GB HBM3`."""
    if match := re.fullmatch(r"(?:sm_?|compute_)?([3-9]|1\d)\.?(\d)[af]?", text.strip().lower()):
        return f"sm_{match[1]}{match[2]}"
    if re.fullmatch(r"gfx[\da-f]{3,4}(?::\w+[+-])*", text.strip().lower()):
        return text.strip().lower()
    match = re.fullmatch(rf"{_BRAND}({'|'.join(MODELS)}){_EDITION}", re.sub(r"[\s_-]", "", text.upper()))
    if not match:
        raise InputError(f"unknown GPU {text!r}: give its architecture (sm_89, gfx90a) or a model such as H100")
    return MODELS[match[1]]


def runs_on(arch: str, gpu: str) -> str | None:
    """ "native", "jit" or None, for code built for `arch`."""
    code, device = target(arch), target(gpu)
    if code is None or device is None:
        (processor, *features), (actual, *modes) = arch.split(":"), gpu.split(":")
        clash = any(feature[:-1] == mode[:-1] and feature != mode for feature in features for mode in modes)
        return "native" if re.fullmatch(_GENERIC.get(processor, re.escape(processor)), actual) and not clash else None
    same, newer = code[:2] == device[:2], code[:2] <= device[:2]
    # sm_101, later renamed sm_110, is a family of its own.
    in_family = code.major == device.major and (10, 1) not in (code[:2], device[:2])
    if code.suffix == "a":
        fits = same
    elif code.virtual and not code.suffix:
        fits = newer
    else:
        fits = same or (newer and in_family)
    return None if not fits else "jit" if code.virtual else "native"
