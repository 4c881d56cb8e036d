import os

from support import BUILT

from inspector.core.loading import jobs
from inspector.core.loading.loader import Loader
from inspector.core.model.records import Wanted


def test_a_crash_costs_only_the_file_that_is_to_blame(write):
    paths = [str(write(f"{name}.cubin", (BUILT / "sm_75.cubin").read_bytes())) for name in ("a", "fatal", "c")]
    files_in_calls = []
    with Loader(isolated=True) as loader:
        submit = loader.pool.submit

        def submit_fatally(call):
            if call.function is jobs.read_files:
                read = [parts[0].path for parts in call.arguments[0]]
                files_in_calls.append(len(read))
                if paths[1] in read:
                    call = call._replace(function=os._exit, arguments=(3,))
            submit(call)

        loader.pool.submit = submit_fatally
        first, fatal, last = (source.findings for source in loader.load(paths, Wanted()))
    assert files_in_calls == [3, 1, 1, 1]
    assert fatal.problems == ["the process reading it ended unexpectedly (status 3)"] and not fatal.functions
    assert not first.problems and not last.problems and len(first.functions) == len(last.functions) > 5
