"""Adds single launches up by kernel."""

from collections import Counter
from collections.abc import Iterator

from inspector.core.model.records import Launches

Configuration = tuple[int | None, int | None]  # a block's threads and its shared memory


class Tally:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str | None]] = Counter()
        self._times: dict[tuple[str, str | None], dict[Configuration, float]] = {}
        self._untimed: set[tuple[str, str | None]] = set()

    def add(
        self, name: str, arch: str | None, nanoseconds: float | None, configuration: Configuration, count: int = 1
    ) -> None:
        self._counts[name, arch] += count
        times = self._times.setdefault((name, arch), {})
        times[configuration] = times.get(configuration, 0) + (nanoseconds or 0)
        if nanoseconds is None:
            self._untimed.add((name, arch))

    def __iter__(self) -> Iterator[Launches]:
        for kernel, times in self._times.items():
            nanoseconds = None if kernel in self._untimed else sum(times.values())
            yield Launches(*kernel, self._counts[kernel], nanoseconds, *max(times, key=times.__getitem__))
