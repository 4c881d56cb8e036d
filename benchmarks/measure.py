"""Times whole processes, and finds the peak memory of a process together with its children."""

import contextlib
import statistics
import subprocess
import time

import psutil


def _start(command):
    # Output goes through a pipe, as it would to grep or a file: grep stops early if it sees /dev/null.
    return subprocess.Popen(["bash", "-o", "pipefail", "-c", f"({command}) 2>/dev/null | cat >/dev/null"])


def seconds(commands, runs):
    """The median time of each command. They take turns, so that a busy moment hits all alike."""
    times = [[] for _ in commands]
    for _ in range(runs):
        for command, results in zip(commands, times, strict=True):
            start = time.perf_counter()
            if _start(command).wait():
                raise SystemExit(f"This failed, so its time means nothing: {command}")
            results.append(time.perf_counter() - start)
    return [statistics.median(results) for results in times]


def peak_megabytes(command):
    """The largest sum of resident sets, sampled every 10 ms. Shared pages count once for each process."""
    process, peak = _start(command), 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(child.memory_info().rss for child in psutil.Process(process.pid).children(True)))
        time.sleep(0.01)
    return peak / 1e6
