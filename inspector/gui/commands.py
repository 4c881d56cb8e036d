"""What the user can do, whichever key, menu, button or drop asks for it."""

import os
from collections.abc import Sequence

from PySide6.QtCore import QMimeData, QSettings
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from inspector.core.model.paths import is_stream
from inspector.core.model.phrases import counted
from inspector.engine.messages import Change, Finished, Jump, Overview, SaveSnapshot, Session
from inspector.gui import editor, resources
from inspector.gui.bars import Banner, FilterBox, StatusBar
from inspector.gui.panels import welcome
from inspector.gui.panels.panel import Panel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls, theme
from inspector.gui.workbench import Workbench


class Commands:
    def __init__(self, parent: QWidget, state: ViewState, workbench: Workbench) -> None:
        self._parent, self.state, self.workbench = parent, state, workbench
        self.filter, self.banner, self.status = FilterBox(state), Banner(), StatusBar(state)
        self.lost: Session | None = None  # what was open when the engine died, until it is open again
        state.client.finished.connect(self._finished)
        state.client.failed.connect(self._failed)
        state.client.scratch.saved.connect(lambda path: state.client.change(Change([path])))
        state.client.scratch.failed.connect(self._failed)
        state.client.lost.connect(self._recover)
        state.edit_requested.connect(self._edit)

    def _edit(self, file: str, line: int) -> None:
        if problem := editor.open_line(self._parent, file, line):
            self._failed(problem)

    def start_filter(self) -> None:
        self.filter.setFocus()
        self.filter.selectAll()

    def narrow_to_family(self) -> None:
        if self.state.selection and self.state.selection.scopes:
            self.state.go(Jump(query=f'family:"{self.state.selection.family}"'))

    def choose_header_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self._parent, "Name Parameters From These Headers", controls.last_folder()
        ):
            self.state.client.change(Change(header_folders=[*self.state.session.header_folders, folder]))

    def _finished(self, finished: Finished) -> None:
        self.lost = None
        if finished.problems:
            self.banner.report(finished.problems)

    def _failed(self, problem: str) -> None:
        self.status.say("")
        self.banner.report([problem])

    def _recover(self) -> None:
        """Open again what was open. If that is what kills the engine, it waits for the user to ask."""
        session, was_restoring = self.lost or self.state.session, self.lost is not None
        self.lost = session
        self.state.client.changed.emit(Overview([]))
        self.status.finished(Finished([]))
        self.state.set_block_size(self.state.block_size)
        outcome = "Reload (F5) tries again." if was_restoring else "What was open is being read again."
        self.banner.report([f"The analysis process ended unexpectedly, perhaps for lack of memory. {outcome}"])
        if not was_restoring:
            self._restore(session)

    def _restore(self, session: Session) -> None:
        self.state.client.change(
            Change(session.opened, session.closed, session.baseline, session.library_folders, session.header_folders)
        )

    @staticmethod
    def _paths(overview: Overview) -> list[str]:
        return [source.path for source in overview.sources]

    def open(self, paths: Sequence[str], baseline: Sequence[str] | None = None) -> None:
        for path in filter(is_stream, paths):
            self.status.say("Waiting for the end of the piped input…")
            self.state.client.scratch.save_stream(path)
        if absolute := [os.path.abspath(path) for path in paths if not is_stream(path)]:
            self.banner.hide()
            welcome.add_recent(list(filter(os.path.exists, absolute)))
            self.state.client.change(Change(open=absolute, baseline=baseline))

    def open_text(self, text: bytes) -> None:
        self.banner.hide()
        self.state.client.scratch.save_text(text)

    def open_example(self, title: str) -> None:
        files, baseline = map(resources.example_paths, resources.EXAMPLES[title])
        examples = [path for path in self._paths(self.state.overview) if path.startswith(str(resources.FOLDER))]
        self.state.client.change(Change(open=files, baseline=baseline, close=examples))

    def take(self, data: QMimeData) -> None:
        files = [url.toLocalFile() for url in data.urls() if url.isLocalFile()]
        if files:
            self.open(files)
        elif data.hasUrls():
            self.banner.report(["Only files on this computer can be opened: download it first."])
        elif text := data.text():
            self.open_text(text.encode(errors="replace"))
        else:
            self.status.say("The clipboard holds no text and no files.")

    def paste(self) -> None:
        self.take(QApplication.clipboard().mimeData() or QMimeData())

    def _ask_files(self, title: str) -> list[str]:
        paths, _ = QFileDialog.getOpenFileNames(self._parent, title, controls.last_folder())
        if paths:
            controls.remember_folder(paths[0])
        return paths

    def choose_files(self) -> None:
        self.open(self._ask_files("Open Libraries or Logs"))

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._parent, "Open Folder", controls.last_folder()):
            self.open([folder])

    def choose_library_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(
            self._parent, "Look Here for Dependencies", controls.last_folder()
        ):
            self.state.client.change(Change(folders=[*self.state.session.library_folders, folder]))

    def toggle_comparing(self) -> None:
        """Of two open files the first is taken as the old build; otherwise the user names it."""
        overview = self.state.overview
        if overview.comparing or len(overview.sources) == 2:
            self.state.client.change(Change(baseline=[] if overview.comparing else self._paths(overview)[:1]))
        elif old := self._ask_files("Choose the Old Build: a Library, a Log or a Snapshot"):
            self.open(old, baseline=old)

    def reload(self) -> None:
        self.banner.hide()
        if self.lost:
            self._restore(self.lost)
        else:
            self.state.client.change(Change(reload=True))

    def close_all(self) -> None:
        self.banner.hide()
        # Only a new process gives all the memory back.
        session, self.lost = self.state.session._replace(opened=(), closed=(), baseline=()), None
        self.state.client.restart()
        self.state.client.changed.emit(Overview([], session=session))
        self.status.finished(Finished([]))
        self.state.set_block_size(self.state.block_size)
        self._restore(session)

    def escape(self) -> None:
        if self.status.is_busy:
            self.status.cancel()
        elif self.banner.isVisible():
            self.banner.hide()
        else:
            self.filter.clear()

    def focused_panel(self) -> Panel:
        widget: QWidget | None = self._parent.focusWidget()
        while widget and not isinstance(widget, Panel):
            widget = widget.parentWidget()
        return widget if isinstance(widget, Panel) else self.workbench.tree

    def export_focused(self) -> None:
        self.focused_panel().export_button.click()

    def save_snapshot(self) -> None:
        def done(rows: int) -> None:
            self.status.say(f"Saved {counted(rows, 'row')} to {os.path.basename(path)}.")

        if self.state.may_save() and (
            path := controls.ask_save_path(self._parent, "kernels.json", "Snapshot (*.json)")
        ):
            self.state.client.ask(f"export {path}", SaveSnapshot(path), then=done)

    def set_theme(self, name: str) -> None:
        QSettings().setValue("theme", name)
        theme.apply(name)
        self.state.client.changed.emit(self.state.overview)
