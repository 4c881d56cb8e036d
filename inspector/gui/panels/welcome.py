"""The first screen, and the list of recent files."""

import os

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QPalette, QPen, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QListWidget, QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from inspector.core.export.cells import printable
from inspector.gui import resources
from inspector.gui.widgets import controls

_MOST_RECENT = 8


def recent_files() -> list[str]:
    stored = QSettings().value("recent", [], list)
    return [str(path) for path in stored] if isinstance(stored, list) else []


def add_recent(paths: list[str]) -> None:
    QSettings().setValue("recent", list(dict.fromkeys([*paths, *recent_files()]))[:_MOST_RECENT])


class Welcome(QWidget):
    open_requested = Signal()
    example_chosen = Signal(str)
    file_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        icon = QLabel()
        icon.setPixmap(QIcon(str(resources.ICON)).pixmap(72, 72))
        open_button = QPushButton("Open Files…")
        open_button.clicked.connect(self.open_requested)
        self.setFocusProxy(open_button)
        examples = QHBoxLayout()
        examples.addStretch()
        for title in resources.EXAMPLES:
            example = QPushButton(title)
            example.clicked.connect(lambda _=False, title=title: self.example_chosen.emit(title))
            examples.addWidget(example)
        examples.addStretch()
        self._recent_title = controls.plain_label("Recent", muted=True)
        self.recent = QListWidget()
        self.recent.setAccessibleName("Recent files")
        self.recent.setFixedWidth(560)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (self.recent.itemClicked, self.recent.itemActivated):
            signal.connect(lambda item: self.file_chosen.emit(item.data(Qt.ItemDataRole.UserRole)))
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addStretch()
        for part in (
            icon,
            controls.title_label("Drop libraries, build logs or folders here", 1.7),
            controls.plain_label(
                "CUDA, HIP and C++ binaries, wheels, ptxas and linker logs. Or paste a log.", muted=True
            ),
            open_button,
        ):
            layout.addWidget(part, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addSpacing(20)
        layout.addWidget(controls.plain_label("Examples", muted=True), alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addLayout(examples)
        layout.addSpacing(10)
        layout.addWidget(self._recent_title, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addWidget(self.recent, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch()

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.clear()
        for path in recent_files():
            item = QListWidgetItem(printable(f"{os.path.basename(path)}  —  {os.path.dirname(path)}"), self.recent)
            item.setData(Qt.ItemDataRole.UserRole, path)
        self.recent.setFixedHeight(self.recent.count() * max(self.recent.sizeHintForRow(0), 0) + 6)
        for part in (self._recent_title, self.recent):
            part.setVisible(self.recent.count() > 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.palette().mid().color(), 2, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(self.rect().adjusted(24, 24, -24, -24), 14, 14)
