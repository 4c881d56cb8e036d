"""Notices when open files are rebuilt, links are retargeted, and folders gain or lose files."""

import time
from collections.abc import Sequence

from inspector.core.loading import inputs
from inspector.core.loading.inputs import Signature

_SHORTEST_PAUSE = 0.7  # seconds
_IDLE_SHARE = 20  # The pause is this many times as long as a look, which in a large folder takes a while.


class Watcher:
    def __init__(self) -> None:
        self.pause = _SHORTEST_PAUSE
        self._handled: dict[str, Signature] = {}
        self._last_look: dict[str, Signature] = {}

    def look(self, roots: Sequence[str]) -> set[str] | None:
        """If a file has changed and then stayed the same, the files that are still changing. Otherwise None."""
        start = time.monotonic()
        earlier, now = self._last_look, inputs.signatures(roots)
        self._last_look, self.pause = now, max(_SHORTEST_PAUSE, _IDLE_SHARE * (time.monotonic() - start))
        changed = {path for path in now | self._handled if now.get(path) != self._handled.get(path)}
        unsettled = {path for path in changed if now.get(path) != earlier.get(path)}
        if changed == unsettled:
            return None
        self._handled = {**now, **{path: self._handled.get(path) for path in unsettled}}
        return unsettled
