"""Gives each kernel its launches and its GPU time."""

from collections.abc import Sequence

from inspector.core.analysis.kernels import Merged
from inspector.core.loading.naming import Names
from inspector.core.model.figures import PROFILED, Function
from inspector.core.model.functions import Functions
from inspector.core.model.gpus import preference, runs_on
from inspector.core.model.records import Launches, Source
from inspector.core.names.profiled import Matcher
from inspector.core.table.columns import plain

NOT_FOUND = "it ran, but is in no open binary"
AMBIGUOUS = "the profile's name fits several kernels"
NO_GPU = "the profile does not say which GPU ran it"


class _Profiled:
    def __init__(self, merged: Merged, names: Names) -> None:
        self._archs, self._hashes = merged.rows.column("arch"), merged.rows.column("code_hash")
        self._by_symbol: dict[str, list[int]] = {}
        for index, (symbol, kind) in enumerate(merged.rows.fields("symbol", "kind")):
            if kind != "device":
                self._by_symbol.setdefault(symbol, []).append(index)
        self._matcher = Matcher(self._by_symbol, names.name, names.family)
        self.by_row: dict[int, list[Launches]] = {}
        self.own_rows: dict[tuple[str, str | None, str], list[tuple[Launches, str]]] = {}
        self.doubtful: set[int] = set()  # rows that may have run

    def chosen_rows(self, symbol: str, gpu: str | None) -> list[int]:
        """Those of the image that the driver would load. If the GPU is unknown, all of them."""
        rows = self._by_symbol[symbol]
        if gpu is None:
            return rows
        for status in ("native", "jit"):
            if usable := [self._archs[at] for at in rows if runs_on(self._archs[at] or "", gpu) == status]:
                return [at for at in rows if self._archs[at] == max(usable, key=preference)]
        return [at for at in rows if self._archs[at] is None]

    def rows_for(self, gpu: str | None) -> list[int]:
        return [at for symbol in self._by_symbol for at in self.chosen_rows(symbol, gpu)]

    def add(self, launches: Launches, label: str) -> None:
        symbols = self._matcher.candidates(launches.name)
        rows = [at for symbol in symbols for at in self.chosen_rows(symbol, launches.arch)]
        codes = {(self._archs[at], self._hashes[at] or at) for at in rows}
        if len(codes) == 1:  # Namesakes with the same code are as good as one.
            self.by_row.setdefault(rows[0], []).append(launches)
            self.doubtful.update(rows[1:])
            return
        self.doubtful.update(rows)
        if not rows:
            key = launches.name, launches.arch, NOT_FOUND
        elif len(symbols) == 1 and launches.arch is None:
            key = symbols[0], None, NO_GPU
        else:
            key = launches.name, launches.arch, AMBIGUOUS
        self.own_rows.setdefault(key, []).append((launches, label))


def _figures(runs: list[Launches]) -> dict[str, float | None]:
    longest = max(runs, key=lambda run: run.nanoseconds or 0)
    times = [run.nanoseconds for run in runs if run.nanoseconds is not None]
    microseconds = round(sum(times) / 1e3, 3) if len(times) == len(runs) else None
    values = microseconds, sum(run.launches for run in runs), longest.block_size, longest.shared_bytes
    return dict(zip(PROFILED, values, strict=True))


def with_profiles(merged: Merged, sources: Sequence[Source], names: Names) -> Merged:
    """A kernel that could have run and did not has 0 launches. What fits no single kernel gets a row of its own."""
    profiled = _Profiled(merged, names)
    for source in sources:
        for launches in source.findings.launches:
            profiled.add(launches, source.label)
    columns: dict[str, list[float | None]] = {name: [None] * len(merged.rows) for name in PROFILED}
    for gpu in {launches.arch for source in sources for launches in source.findings.launches}:
        for at in set(profiled.rows_for(gpu)) - profiled.doubtful:
            columns["launches"][at] = columns["gpu_time_us"][at] = 0
    for at, runs in profiled.by_row.items():
        for name, value in _figures(runs).items():
            columns[name][at] = value
    rows = Functions({**{name: list(merged.rows.column(name)) for name in merged.rows.stored}, **columns})
    labels = list(plain(merged.sources))
    added = []
    for (symbol, arch, note), found in profiled.own_rows.items():
        figures = _figures([launches for launches, _ in found])
        added.append(Function(symbol, arch, "kernel", note=note)._replace(**figures))  # type: ignore[arg-type]
        labels.append(tuple(dict.fromkeys(label for _, label in found)))
    rows.extend(Functions.of(added))
    return Merged(rows, labels, [*plain(merged.logs), *[None] * len(added)])
