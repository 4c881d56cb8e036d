"""Which driver a release of CUDA needs, after the toolkit's release notes and the release history of the PTX ISA.

A release is a number such as 124 for 12.4.
"""

# The first branch of the Linux driver for each release.
_BRANCHES = {
    80: 367, 90: 384, 91: 390, 92: 396, 100: 410, 101: 418, 102: 440, 110: 450, 111: 455, 112: 460, 113: 465, 114: 470,
    115: 495, 116: 510, 117: 515, 118: 520, 120: 525, 121: 530, 122: 535, 123: 545, 124: 550, 125: 555, 126: 560,
    127: 565, 128: 570, 129: 575, 130: 580, 131: 590, 132: 595,
}  # fmt: skip
# Versions of PTX that do not follow the rule by which 7.1 came with 11.1, and 9.0 with 13.0.
_BY_PTX = {
    (5, 0): 80, (6, 0): 90, (6, 1): 91, (6, 2): 92, (6, 3): 100, (6, 4): 101, (6, 5): 102,
    (8, 6): 127, (8, 7): 128, (8, 8): 129,
}  # fmt: skip
_BY_GPU = {
    "sm_70": 90, "sm_75": 100, "sm_80": 110, "sm_86": 111, "sm_87": 114, "sm_89": 118, "sm_90": 118, "sm_100": 128,
    "sm_101": 128, "sm_103": 129, "sm_110": 130, "sm_120": 128, "sm_121": 129,
}  # fmt: skip
FOR_ZSTD = 124, "its compression"


def for_ptx(major: int, minor: int) -> tuple[int, str]:
    """The driver compiles PTX itself, so it must be as new as that."""
    return _BY_PTX.get((major, minor), (major + 4) * 10 + minor if major >= 7 else 80), f"PTX {major}.{minor}"


def for_machine_code(toolkit: int) -> tuple[int, str]:
    """From CUDA 11 on, any driver for the same major release will do."""
    return toolkit // 10 * 10 if toolkit >= 110 else toolkit, f"machine code of CUDA {release_name(toolkit)}"


def for_gpu(gpu: str) -> tuple[int, str]:
    return _BY_GPU.get(gpu, 0), "the GPU itself"


def release_name(release: int) -> str:
    return f"{release // 10}.{release % 10}"


def branch(release: int) -> int | None:
    """None for a release that is newer than this table."""
    return _BRANCHES.get(release)
