import gc
import shutil
import time
import weakref
from functools import partial
from queue import SimpleQueue

from support import BUILT

from inspector.core.model.address import DEVICE, HOST, MISSING
from inspector.engine.messages import Change, Finished, Overview
from inspector.engine.workspace import Workspace


def apply(workspace, messages, **fields):
    workspace.change(Change(**fields))
    while not isinstance(messages.get(timeout=30), Finished):
        pass


def test_a_closed_file_is_freed_though_the_engine_runs_without_automatic_collection():
    messages = SimpleQueue()
    workspace = Workspace(messages.put)
    paths = [str(BUILT / "sm_90.log")]

    change = partial(apply, workspace, messages)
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


def test_device_code_is_indexed_again_only_when_a_file_that_holds_some_has_changed(tmp_path):
    messages = SimpleQueue()
    workspace = Workspace(messages.put)
    change = partial(apply, workspace, messages)
    log, failure = tmp_path / "build.log", tmp_path / "link.log"
    shutil.copy(BUILT / "sm_90.log", log)
    failure.write_text("a.o:(.text+0x1): undefined reference to `absent()'\n")
    try:
        change(open=[str(log)])
        tree = workspace.index.trees[DEVICE]
        change(open=[str(failure)])
        assert workspace.index.trees[DEVICE] is tree
        assert list(workspace.index.trees[MISSING].table.column("name")) == ["absent()"]
        change(close=[str(failure)])
        assert workspace.index.trees[DEVICE] is tree
        assert not len(workspace.index.trees[MISSING].table)
        log.write_text(log.read_text().replace("sm_90", "sm_80"))
        change(reload=True)
        assert set(workspace.index.trees[DEVICE].table.column("arch")) == {"sm_80"}
    finally:
        workspace.close()
