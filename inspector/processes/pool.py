"""Worker processes that can be killed at once, and whose crash costs only the call they were making.

concurrent.futures offers neither, and its workers import the caller's main script again.
"""

from __future__ import annotations

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple

from inspector.core.model.errors import EXPECTED, Cancelled, describe, is_debugging
from inspector.processes import child, cpus, worker
from inspector.processes.worker import Crash

if TYPE_CHECKING:
    import subprocess

    from inspector.processes.forking import Fork

    Process = subprocess.Popen[bytes] | Fork

_MEMORY_LIMIT = 8 << 30
HEAVY_BYTES = 32 << 20  # calls that need this much share an allowance
_ALLOWANCE_PER_WORKER = 96 << 20


class Call(NamedTuple):
    key: Any
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    in_process: bool = False  # so quick and safe that starting a process would cost more than it saves
    memory: int = 0
    memory_limit: int = _MEMORY_LIMIT


class Pool:
    """With `may_fork`, the caller vouches that this process is small and may be copied."""

    def __init__(self, may_fork: bool = False) -> None:
        self._may_fork = may_fork
        self._ready: list[Process] = []
        self._early: dict[Any, Any] = {}  # results that came before their turn
        self.size = cpus.usable()
        self._waiting: list[Call] = []
        self._heavy_waiting: list[Call] = []
        self._heavy_bytes = 0  # in use
        self._unfinished = 0
        self._results: SimpleQueue[tuple[Any, Any] | None] = SimpleQueue()
        self._changed = threading.Condition()
        self._processes: list[Process] = []
        self._threads = 0
        self._closed = False

    @property
    def is_running(self) -> bool:
        """Once it is, even in_process calls go to the workers."""
        return self._threads > 0

    def prepare(self, count: int, warm_up: Callable[[], None] | None = None) -> None:
        """Work for so many processes is about to come. `warm_up` imports what they will need."""
        if self.is_running or self._ready:
            return
        count = min(count, self.size)
        if self._may_fork:
            from inspector.processes import forking

            if warm_up:
                warm_up()
            if forking.is_possible():
                with contextlib.suppress(OSError):  # out of processes or memory, which starting one will report
                    for _ in range(count):
                        self._ready.append(forking.Fork())
                        self._processes.append(self._ready[-1])
                return
        if warm_up:  # in all but the process that is first to get real work
            for _ in range(1, count):
                self.submit(Call(None, warm_up, ()))

    def submit(self, call: Call) -> None:
        self._unfinished += 1
        if call.in_process and not self.is_running:
            self._results.put((call.key, call.function(*call.arguments)))
            return
        with self._changed:
            (self._heavy_waiting if call.memory >= HEAVY_BYTES else self._waiting).append(call)
            self._changed.notify()
        if self._threads < min(self.size, self._unfinished):
            self._threads += 1
            threading.Thread(target=self._serve, daemon=True).start()

    def results(self) -> Iterator[tuple[Any, Any]]:
        """Keys and results as calls finish, including those submitted meanwhile."""
        while self._unfinished:
            result = None if self._closed else self._results.get()
            if result is None or self._closed:
                raise Cancelled
            self._unfinished -= 1
            yield result

    def in_order(self, calls: Iterable[Call]) -> Iterator[Any]:
        """The results of calls. Only a few run ahead, so a slow consumer does not pile them up."""
        keys: deque[object] = deque()
        for call in calls:
            keys.append(object())
            self.submit(call._replace(key=keys[-1]))
            if len(keys) > 2 * self.size:
                yield self._result_of(keys.popleft())
        yield from map(self._result_of, keys)

    def _result_of(self, key: object) -> Any:
        while key not in self._early:
            self._early.update([next(self.results())])
        return self._early.pop(key)

    def close(self, wait: bool = True) -> None:
        """Kill the workers. Any thread may call this; `results` then raises Cancelled."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            processes = self._processes.copy()
        self._results.put(None)
        for process in processes:
            process.kill()
        for process in processes if wait else ():
            process.wait()

    def _next(self) -> Call | None:
        with self._changed:
            while not self._closed:
                for index, call in enumerate(self._heavy_waiting):
                    if not self._heavy_bytes or self._heavy_bytes + call.memory <= self.size * _ALLOWANCE_PER_WORKER:
                        self._heavy_bytes += call.memory
                        return self._heavy_waiting.pop(index)
                if self._waiting:
                    return self._waiting.pop(0)
                self._changed.wait()
        return None

    def _serve(self) -> None:
        import pickle

        process = None
        while call := self._next():
            try:
                process = process or self._start()
                assert process.stdin and process.stdout
                pickle.dump((call.function, call.arguments, call.memory_limit), process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.flush()
                result = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                result = (
                    Crash.of_process(_reap(process)) if process else Crash(f"cannot start a process: {describe(error)}")
                )
                process = None
            except Exception as error:  # The call or its result could not cross the pipe.
                _reap(process)
                result, process = Crash(describe(error), is_bug=not isinstance(error, EXPECTED)), None
            with self._changed:
                if call.memory >= HEAVY_BYTES:
                    self._heavy_bytes -= call.memory
                self._changed.notify_all()
            self._results.put((call.key, result))
        _reap(process)

    def _start(self) -> Process:
        with self._changed:
            if self._ready:
                return self._ready.pop()
        process = child.start(worker.__name__, quiet=not is_debugging())
        with self._changed:
            self._processes.append(process)
            if self._closed:
                process.kill()
        return process


def _reap(process: Process | None) -> int:
    """A process closes its pipes only by ending, so by now its own exit status stands, whatever is sent to it."""
    if process is None:
        return 1
    process.kill()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with contextlib.suppress(OSError):
            pipe.close()
    return process.wait()
