import gc
import time
import weakref
from queue import SimpleQueue

from support import BUILT

from inspector.core.address import DEVICE
from inspector.engine.messages import Finished
from inspector.engine.workspace import Workspace


def test_a_closed_file_is_freed_though_the_engine_runs_without_automatic_collection():
    messages = SimpleQueue()
    workspace = Workspace(messages.put)
    paths = [str(BUILT / "sm_90.log")]

    def change(**fields):
        workspace.change(fields)
        while not isinstance(messages.get(timeout=30), Finished):
            pass

    gc.disable()
    try:
        change(open=paths)
        tree = weakref.ref(workspace.data.trees[DEVICE])
        assert len(tree().table)
        change(close=paths)
        deadline = time.monotonic() + 10
        while tree() is not None and time.monotonic() < deadline:
            time.sleep(0.01)
        assert tree() is None
    finally:
        gc.enable()
        workspace.close()
