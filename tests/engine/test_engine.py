import gc
import time
import weakref
from queue import SimpleQueue

from support import BUILT

from inspector.core.model.address import DEVICE, HOST
from inspector.engine.messages import Change, Finished, Overview
from inspector.engine.workspace import Workspace


def test_a_closed_file_is_freed_though_the_engine_runs_without_automatic_collection():
    messages = SimpleQueue()
    workspace = Workspace(messages.put)
    paths = [str(BUILT / "sm_90.log")]

    def change(**fields):
        workspace.change(Change(**fields))
        while not isinstance(messages.get(timeout=30), Finished):
            pass

    gc.disable()
    try:
        change(open=paths)
        tree = weakref.ref(workspace.index.trees[DEVICE])
        assert len(tree().table)
        change(close=paths)
        deadline = time.monotonic() + 10
        while tree() is not None and time.monotonic() < deadline:
            time.sleep(0.01)
        assert tree() is None
    finally:
        gc.enable()
        workspace.close()


def test_missing_symbols_are_shown_before_many_host_symbols_are_named(monkeypatch):
    monkeypatch.setattr("inspector.engine.job._MANY", 0)
    messages = SimpleQueue()
    workspace = Workspace(messages.put)
    workspace.change(Change([str(BUILT / "grid_user.o"), str(BUILT / "libgrid.so")]))
    overviews = []
    while not isinstance(message := messages.get(timeout=30), Finished):
        if isinstance(message, Overview):
            overviews.append(message)
    workspace.close()
    early, last = overviews[-2:]
    assert (early.complete, last.complete) == (False, True) and early.missing == last.missing > 0
    assert len(workspace.index.trees[HOST].table)
