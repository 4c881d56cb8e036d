"""The main window: takes files in by every route, and holds the panels."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QMouseEvent
from PySide6.QtWidgets import QMainWindow, QStackedLayout, QVBoxLayout, QWidget

from inspector.core.export.cells import printable
from inspector.engine.messages import Overview
from inspector.gui import resources
from inspector.gui.bars import RebuildLine
from inspector.gui.commands import Commands
from inspector.gui.menus import Menus
from inspector.gui.panels import welcome
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import theme
from inspector.gui.workbench import Workbench

TITLE = "Kernel Inspector"


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        theme.apply(str(QSettings().value("theme", theme.THEMES[0])))
        self.state = state = ViewState(self)
        self.welcome = welcome.Welcome()
        self.workbench = Workbench(state)
        self.commands = commands = Commands(self, state, self.workbench)
        self.filter, self.banner, self.status = commands.filter, commands.banner, commands.status
        self._pages = QStackedLayout()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workbench)
        self.setCentralWidget(centre := QWidget())
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self.rebuild_line = RebuildLine(state)
        for bar in (self.filter.error, self.banner, self.rebuild_line):
            layout.addWidget(bar)
        layout.addLayout(self._pages, 1)
        self.setStatusBar(self.status)
        self.menus = Menus(self, commands)
        self.setWindowIcon(QIcon(str(resources.ICON)))
        self.setAcceptDrops(True)
        self.filter.setAcceptDrops(False)
        screen = self.screen().availableGeometry()
        self.resize(max(min(screen.width() * 9 // 10, 1800), 1280), max(min(screen.height() * 9 // 10, 1100), 720))
        if isinstance(geometry := QSettings().value("layout/window"), QByteArray):
            self.restoreGeometry(geometry)
        self.welcome.open_requested.connect(commands.choose_files)
        self.welcome.example_chosen.connect(commands.open_example)
        self.welcome.file_chosen.connect(lambda path: commands.open([path]))
        self.filter.returnPressed.connect(self.workbench.tree.setFocus)
        state.client.changed.connect(self._show_overview)
        self._show_overview(state.overview)

    def _show_overview(self, overview: Overview) -> None:
        page = self.workbench if overview.sources else self.welcome
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            (self.workbench.tree if overview.sources else page).setFocus()
        labels = [printable(source.label) for source in overview.sources]
        names = ", ".join(labels) if len(labels) < 3 else f"{labels[0]} and {len(labels) - 1:,} more"
        self.setWindowTitle(f"{names} – {TITLE}" if names else TITLE)
        self.menus.update()
        if not overview.sources and not self.commands.lost:
            self.filter.clear()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.BackButton:
            self.state.back()
        elif event.button() == Qt.MouseButton.ForwardButton:
            self.state.forward()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if not event.source() and (event.mimeData().hasUrls() or event.mimeData().hasText()):
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.commands.take(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the file manager would delete the file
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        QSettings().setValue("layout/window", self.saveGeometry())
        self.hide()
        self.state.client.close()
