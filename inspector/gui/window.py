"""The main window: takes files in by every route, and holds the panels."""

import os
from collections.abc import Sequence

from PySide6.QtCore import QByteArray, QMimeData, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QStackedLayout, QVBoxLayout, QWidget

from inspector.core.analysis.advice import counted
from inspector.core.export.cells import printable
from inspector.core.paths import is_stream
from inspector.engine.messages import FILES, Change, Finished, Overview, Session
from inspector.gui import resources, theme, welcome, widgets
from inspector.gui.bars import Banner, FilterBox, StatusBar
from inspector.gui.menus import Menus
from inspector.gui.panel import Panel
from inspector.gui.shared import Shared
from inspector.gui.workbench import Workbench

TITLE = "Kernel Inspector"


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        theme.apply(str(QSettings().value("theme", theme.THEMES[0])))
        self.shared = shared = Shared(self)
        self._lost: Session | None = None  # what was open when the engine died, until it is open again
        self.filter = FilterBox(shared)
        self.banner = Banner()
        self.status = StatusBar(shared)
        self.welcome = welcome.Welcome()
        self.workbench = Workbench(shared)
        self._pages = QStackedLayout()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workbench)
        self.setCentralWidget(centre := QWidget())
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.banner)
        layout.addLayout(self._pages, 1)
        self.setStatusBar(self.status)
        self.menus = Menus(self)
        self.setWindowIcon(QIcon(str(resources.ICON)))
        self.setAcceptDrops(True)
        self.filter.setAcceptDrops(False)
        self.resize(1280, 720)
        if isinstance(geometry := QSettings().value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)
        self.welcome.open_requested.connect(self.choose_files)
        self.welcome.example_chosen.connect(self.open_example)
        self.welcome.file_chosen.connect(lambda path: self.open([path]))
        self.filter.returnPressed.connect(self.workbench.tree.setFocus)
        shared.client.changed.connect(self._show_overview)
        shared.client.finished.connect(self._finished)
        shared.client.failed.connect(self._failed)
        shared.client.scratch.saved.connect(lambda path: shared.client.change(Change([path])))
        shared.client.scratch.failed.connect(self._failed)
        shared.client.lost.connect(self._recover)
        self._show_overview(shared.overview)

    def _show_overview(self, overview: Overview) -> None:
        page = self.workbench if overview.sources else self.welcome
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            (self.workbench.tree if overview.sources else page).setFocus()
        labels = [printable(source.label) for source in overview.sources]
        names = ", ".join(labels) if len(labels) < 3 else f"{labels[0]} and {len(labels) - 1:,} more"
        self.setWindowTitle(f"{names} – {TITLE}" if names else TITLE)
        self.menus.update()
        if not overview.sources and not self._lost:
            self.filter.clear()

    def _finished(self, finished: Finished) -> None:
        self._lost = None
        if finished.problems:
            self.banner.report(finished.problems)

    def _failed(self, problem: str) -> None:
        self.status.say("")
        self.banner.report([problem])

    def _recover(self) -> None:
        """Open again what was open. If that is what kills the engine, it waits for the user to ask."""
        session, was_restoring = self._lost or self.shared.session, self._lost is not None
        self._lost = session
        self.shared.client.changed.emit(Overview([]))
        self.status.finished(Finished([]))
        self.shared.set_block_size(self.shared.block_size)
        outcome = "Reload (F5) tries again." if was_restoring else "What was open is being read again."
        self.banner.report([f"The analysis process ended unexpectedly, perhaps for lack of memory. {outcome}"])
        if not was_restoring:
            self._restore(session)

    def _restore(self, session: Session) -> None:
        self.shared.client.change(Change(session.opened, session.closed, session.baseline, session.library_folders))

    @staticmethod
    def _paths(overview: Overview) -> list[str]:
        return [source.path for source in overview.sources]

    def open(self, paths: Sequence[str], baseline: Sequence[str] | None = None) -> None:
        for path in filter(is_stream, paths):
            self.status.say("Waiting for the end of the piped input…")
            self.shared.client.scratch.save_stream(path)
        if absolute := [os.path.abspath(path) for path in paths if not is_stream(path)]:
            self.banner.hide()
            welcome.add_recent(list(filter(os.path.exists, absolute)))
            self.shared.client.change(Change(open=absolute, baseline=baseline))

    def open_text(self, text: bytes) -> None:
        self.banner.hide()
        self.shared.client.scratch.save_text(text)

    def open_example(self, title: str) -> None:
        files, baseline = map(resources.example_paths, resources.EXAMPLES[title])
        examples = [path for path in self._paths(self.shared.overview) if path.startswith(str(resources.FOLDER))]
        self.shared.client.change(Change(open=files, baseline=baseline, close=examples))

    def _take(self, data: QMimeData) -> None:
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
        self._take(QApplication.clipboard().mimeData() or QMimeData())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if not event.source() and (event.mimeData().hasUrls() or event.mimeData().hasText()):
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self._take(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the file manager would delete the file
        event.accept()

    def _ask_files(self, title: str) -> list[str]:
        paths, _ = QFileDialog.getOpenFileNames(self, title, widgets.last_folder())
        if paths:
            widgets.remember_folder(paths[0])
        return paths

    def choose_files(self) -> None:
        self.open(self._ask_files("Open Libraries or Logs"))

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open Folder", widgets.last_folder()):
            self.open([folder])

    def choose_library_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Look Here for Dependencies", widgets.last_folder()):
            self.shared.client.change(Change(folders=[*self.shared.session.library_folders, folder]))

    def toggle_comparing(self) -> None:
        """Of two open files the first is taken as the old build; otherwise the user names it."""
        overview = self.shared.overview
        if overview.comparing or len(overview.sources) == 2:
            self.shared.client.change(Change(baseline=[] if overview.comparing else self._paths(overview)[:1]))
        elif old := self._ask_files("Choose the Old Build: a Library, a Log or a Snapshot"):
            self.open(old, baseline=old)

    def reload(self) -> None:
        self.banner.hide()
        if self._lost:
            self._restore(self._lost)
        else:
            self.shared.client.change(Change(reload=True))

    def close_all(self) -> None:
        self.banner.hide()
        self.shared.client.change(Change(close=self.shared.overview.session.opened))

    def escape(self) -> None:
        if self.status.is_busy:
            self.status.cancel()
        elif self.banner.isVisible():
            self.banner.hide()
        else:
            self.filter.clear()

    def focused_panel(self) -> Panel:
        widget: QWidget | None = self.focusWidget()
        while widget and not isinstance(widget, Panel):
            widget = widget.parentWidget()
        return widget if isinstance(widget, Panel) else self.workbench.tree

    def export_focused(self) -> None:
        self.focused_panel().export_button.click()

    def save_snapshot(self) -> None:
        def done(rows: int) -> None:
            self.status.say(f"Saved {counted(rows, 'row')} to {os.path.basename(path)}.")

        if self.shared.may_save() and (path := widgets.ask_save_path(self, "kernels.json", "Snapshot (*.json)")):
            self.shared.client.ask(f"export {path}", "save_snapshot", path, then=done, lane=FILES)

    def set_theme(self, name: str) -> None:
        QSettings().setValue("theme", name)
        theme.apply(name)
        self.shared.client.changed.emit(self.shared.overview)

    def closeEvent(self, event: QCloseEvent) -> None:
        QSettings().setValue("layout/window", self.saveGeometry())
        self.hide()
        self.shared.client.close()
