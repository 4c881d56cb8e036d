"""Kernel Inspector. `inspector.open(...)` is the way in for scripts; see docs/python.md."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from inspector.core.model.errors import InputError

if TYPE_CHECKING:
    from inspector.core.report import Report

__all__ = ["InputError", "__version__", "open"]
__version__ = "0.1.0"


def open(
    *paths: str | os.PathLike[str], library_folders: Iterable[str | os.PathLike[str]] = (), strict: bool = True
) -> Report:
    """Read libraries, logs, snapshots and folders.

    Raises InputError if any part cannot be read. With `strict=False` the report holds what could
    be read, and its `problems` say what could not.
    """
    from inspector.core.loading.loader import Loader
    from inspector.core.model.records import EVERYTHING
    from inspector.core.report import Report

    with Loader() as loader:
        sources = loader.load([os.fspath(path) for path in paths], EVERYTHING._replace(spill_lines=True))
    report = Report(sources, [os.fspath(folder) for folder in library_folders])
    if strict and report.problems:
        raise InputError("\n".join(report.problems))
    return report
