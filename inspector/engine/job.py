"""One change of what is open: reads what is new, and shows each stage as soon as it is ready."""

import os
import time
from collections.abc import Callable, Collection
from copy import copy

from inspector.core.analysis.build import Build
from inspector.core.loading.inputs import Input
from inspector.core.loading.loader import Loader
from inspector.core.loading.naming import Names
from inspector.core.model.records import EVERYTHING, Source
from inspector.core.questions import wording
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Change, Finished
from inspector.engine.open_files import OpenFiles, changed_session

_PREVIEW_AFTER = 0.3  # seconds of loading after which what has been read is shown
_MANY = 100_000  # symbols, whose naming the rest should not wait for


class Job:
    """`unsettled` is given if the watcher has started it: those files are still being written."""

    def __init__(self, change: Change, unsettled: Collection[str] | None = None) -> None:
        self._change, self._unsettled = change, unsettled or ()
        self.is_automatic = unsettled is not None

    def run(
        self,
        files: OpenFiles,
        earlier: BuildIndex,
        loaders: tuple[Loader, Loader],
        publish: Callable[[BuildIndex, OpenFiles], None],
    ) -> Finished | None:
        """The second loader names the preview's functions. The last thing published is the job's result."""
        loader, names = loaders[0], earlier.build.names
        files = files._replace(session=changed_session(files.session, self._change))
        items = files.listed(loader.expand(files.session.opened))
        outdated = files.outdated(items, self._change, self._unsettled)
        if self.is_automatic and not outdated and files.entries.keys() <= {item.path for item in items}:
            return None  # Only files that are none of our business have changed.
        loader.progress(-1, "Reading")
        previewed, due = False, time.monotonic() + _PREVIEW_AFTER

        def preview(so_far: Callable[[], list[Source]]) -> None:
            nonlocal previewed
            sources = so_far() if not previewed and time.monotonic() > due else []
            if any(source.findings.functions for source in sources):
                previewed = True
                partial = files.updated(items, outdated, sources)
                publish(BuildIndex(_build(partial, loaders[1], names), earlier), partial)

        loaded = loader.read(outdated, EVERYTHING, None if self.is_automatic or self._change.baseline else preview)
        result = files.updated(items, outdated, loaded).tidied()
        names.refused = {}
        index = BuildIndex(_build(result, loader, names if result.sources else Names()), earlier)
        if index.build.old is None:
            index.build.old = self._previous(earlier.build, files, outdated, result)
        if previewed:
            publish(index, result)
            index = copy(index)  # What is being shown must not change under the requests.
        loader.progress(-1, "Looking for missing symbols")
        index.complete()
        symbol_count = sum(len(table.names) for source in index.build.sources for table in source.findings.tables)
        if not self.is_automatic and symbol_count > _MANY:
            publish(index, result)
            index = copy(index)
        index.add_host()
        loader.progress(-1, "Finishing")
        for side in index.build.sides:
            side.loader = None
        publish(index, result)
        return self._outcome(loaded, loader, names)

    def _previous(self, build: Build, before: OpenFiles, read: list[Input], after: OpenFiles) -> Build | None:
        """After a rebuild, what was open until then is the old side."""
        if not self.is_automatic and (self._change.open or self._change.close or self._change.baseline is not None):
            return None
        is_rebuild = any(item.path in before.entries and before.entries[item.path].item != item for item in read)
        # A file that is half written, or gone for a moment, must not become the old side.
        if not is_rebuild or build.problems or not build.sources or not after.sources:
            return build.old if build.old and build.old.is_outdated else None
        previous = build.against(None)
        previous.is_outdated = True
        return previous

    def _outcome(self, loaded: list[Source], loader: Loader, names: Names) -> Finished:
        # During a rebuild a file is gone for a while. The list of sources says so, which is enough.
        present = [source for source in loaded if not self.is_automatic or os.path.lexists(source.path)]
        fresh = Build(present, loader=loader, names=names)
        notes = wording.remarks(fresh.sources)[:3]
        if self.is_automatic and present:
            notes.insert(0, f"Reloaded {', '.join(source.label for source in present)}.")
        return Finished(fresh.problems, " ".join(notes))


def _build(files: OpenFiles, loader: Loader, names: Names) -> Build:
    old_paths, folders = files.old_paths(), files.session.library_folders
    new = Build([source for source in files.sources if source.path not in old_paths], folders, loader, names)
    old = Build([source for source in files.sources if source.path in old_paths], folders, loader, names)
    new.header_folders = files.session.header_folders
    return new.against(old if old.sources else None)
