"""Exports and snapshots."""

from inspector.core.export import files, formats
from inspector.core.model.errors import InputError
from inspector.core.questions import wording
from inspector.core.questions.kernels import Kernels
from inspector.core.table.table import Table
from inspector.engine.index import BuildIndex


def export(index: BuildIndex, path: str, table: Table) -> int:
    _check_whole(index)
    inputs = [source.path for source in index.build.all_sources]
    files.write_file(path, files.encoded(formats.as_csv(table), for_excel=True), inputs, wording.flaw(index.build))
    return len(table)


def save_snapshot(index: BuildIndex, path: str) -> int:
    _check_whole(index)
    build = index.build.against(None)
    if flaw := wording.flaw(build):  # It is made to be a baseline, and would be a wrong one.
        raise InputError(f"No snapshot was saved, because {flaw}. Reload or close the sources that are marked.")
    answer = Kernels().ask(build)
    inputs = [source.path for source in index.build.all_sources if not source.is_snapshot]
    blocks = files.encoded(formats.as_json(answer.rows, answer.gaps))
    files.write_file(path, blocks, inputs, wording.flaw(build, as_snapshot=True))
    return len(answer.rows)


def _check_whole(index: BuildIndex) -> None:
    """Reading may have begun while the user was choosing the file's name."""
    if not index.has_host:
        raise InputError("Nothing was saved, because reading has not finished.")
