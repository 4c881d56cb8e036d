"""GPUs by name, and which code each can run."""

import re

from inspector.core.model.arch import natural, target
from inspector.core.model.errors import InputError

_MODELS = {
    "sm_35": "K20 K40", "sm_37": "K80", "sm_50": "M10 GTX750", "sm_52": "M40 M60 GTX970 GTX980", "sm_53": "TX1",
    "sm_60": "P100 GP100", "sm_61": "P4 P40 P4000 P5000 P6000 GTX1050 GTX1060 GTX1070 GTX1080 TITANXP", "sm_62": "TX2",
    "sm_70": "V100 GV100 TITANV", "sm_72": "XAVIER",
    "sm_75": "T4 T4G T400 T600 T1000 GTX1650 GTX1660 RTX2060 RTX2070 RTX2080 TITANRTX QUADRORTX",
    "sm_80": "A100 A30 A800",
    "sm_86": "A2 A10 A10G A16 A40 A2000 A4000 A4500 A5000 A5500 A6000 RTX3050 RTX3060 RTX3070 RTX3080 RTX3090",
    "sm_87": "ORIN", "sm_89": "L2 L4 L20 L40 L40S ADA RTX4050 RTX4060 RTX4070 RTX4080 RTX4090",
    "sm_90": "H100 H200 H20 H800 GH200", "sm_100": "B100 B200 GB200", "sm_103": "B300 GB300", "sm_110": "THOR",
    "sm_120": "RTXPRO RTX5050 RTX5060 RTX5070 RTX5080 RTX5090", "sm_121": "GB10 DGXSPARK",
    "gfx900": "MI25", "gfx906": "MI50 MI60", "gfx908": "MI100", "gfx90a": "MI210 MI250",
    "gfx942": "MI300 MI300A MI308 MI325", "gfx950": "MI350 MI355", "gfx1030": "RX6800 RX6900 RX6950 W6800",
    "gfx1100": "RX7900 W7800 W7900", "gfx1101": "RX7700 RX7800", "gfx1102": "RX7600", "gfx1200": "RX9060",
    "gfx1201": "RX9070 R9700",
}  # fmt: skip
MODELS = {model: arch for arch, models in _MODELS.items() for model in models.split()}
_EDITION = r"(?:TI|SUPER|XTX?|[SXDMC]|SXM\d?|PCIE|NVL|(?<=RTX)\d{4}|(?<=PRO)\d{4}D?)*"
# The GPUs that most users have, each with a name that they know it by.
COMMON = {
    "sm_70": "V100", "sm_75": "T4", "sm_80": "A100", "sm_86": "RTX 3090", "sm_89": "RTX 4090", "sm_90": "H100",
    "sm_100": "B200", "sm_103": "B300", "sm_120": "RTX 5090",
    "gfx90a": "MI250", "gfx942": "MI300", "gfx950": "MI350", "gfx1030": "RX 6800", "gfx1100": "RX 7900",
    "gfx1201": "RX 9070",
}  # fmt: skip
_JETSON = (5, 3), (6, 2), (7, 2), (8, 7), (10, 1), (11, 0)
_RENAMED = {(10, 1): (11, 0)}  # in CUDA 13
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
    words = re.findall(r"[A-Z\d]+", text.upper().partition("(UUID")[0])[:20]
    phrases = ["".join(words[start : start + length]) for length in (2, 1) for start in range(len(words))]
    models = "|".join(MODELS)
    for pattern in (rf"(?:RTX|RTX\d\d\d\d)?({models})", rf"(?:RTX)?({models}){_EDITION}"):
        for phrase in phrases:
            if match := re.fullmatch(pattern, phrase):
                return MODELS[match[1]]
    raise InputError(f"unknown GPU {text!r}: give its architecture (sm_89, gfx90a) or a model such as H100")


def preference(arch: str) -> tuple[bool, list[tuple[int, str]]]:
    """Of the images that a GPU can run, the driver takes the one that sorts last."""
    return "generic" not in arch, natural(arch)


def runs_on(arch: str, gpu: str) -> str | None:
    """ "native", "jit" or None, for code built for `arch`."""
    code, device = target(arch), target(gpu)
    if arch == "amdgcnspirv":
        return "jit" if gpu.startswith("gfx") else None
    if code is None or device is None:
        (processor, *features), (actual, *modes) = arch.split(":"), gpu.split(":")
        clash = any(feature[:-1] == mode[:-1] and feature != mode for feature in features for mode in modes)
        return "native" if re.fullmatch(_GENERIC.get(processor, re.escape(processor)), actual) and not clash else None
    version = _RENAMED.get(device[:2], device[:2])
    same, newer = _RENAMED.get(code[:2], code[:2]) == version, code[:2] <= version
    # Machine code passes neither between desktop and Jetson GPUs, nor from one Jetson to another.
    in_family = code.major == device.major and code[:2] not in _JETSON and version not in _JETSON
    if code.suffix == "a":
        fits = same
    elif code.virtual and not code.suffix:
        fits = newer
    else:
        fits = same or (newer and in_family)
    return None if not fits else "jit" if code.virtual else "native"
