"""How many processors this process may really use."""

import contextlib
import math
import os
from functools import cache

_MOST = 16  # beyond this, gathering the results takes longer than reading


def usable(cgroups: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> int:
    """The processors allowed by affinity and by a container's quota, at most KINSPECT_JOBS."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs = os.environ.get("KINSPECT_JOBS", "")
    return max(1, min(count, int(jobs) if jobs.isdecimal() else _MOST, *_quotas(cgroups, membership)))


@cache
def _quotas(cgroups: str, membership: str) -> list[int]:
    group = next((line[3:] for line in _words(membership) if line.startswith("0::")), "").split("/")
    # Version 2 has a limit at each level of the process's group; version 1 has two files.
    stated = [_words("/".join([cgroups, *group[:depth], "cpu.max"])) for depth in range(1, len(group) + 1)]
    stated.append(_words(f"{cgroups}/cpu/cpu.cfs_quota_us") + _words(f"{cgroups}/cpu/cpu.cfs_period_us"))
    return [math.ceil(int(pair[0]) / int(pair[1])) for pair in stated if len(pair) == 2 and pair[0].isdecimal()]


def _words(path: str) -> list[str]:
    with contextlib.suppress(OSError), open(path) as file:
        return file.read().split()
    return []
