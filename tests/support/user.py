"""Drives the real window as a user would."""

import csv

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from inspector.gui.window import Window

LEFT, CONTROL, NONE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, qtbot, monkeypatch, folder):
        self.qtbot, self._monkeypatch, self._folder = qtbot, monkeypatch, folder
        self.window = Window()
        self.bench, self.client = self.window.workbench, self.window.state.client
        qtbot.addWidget(self.window)
        self.window.show()
        self.window.activateWindow()
        qtbot.waitUntil(self.window.isActiveWindow)

    def settle(self):
        self.qtbot.waitUntil(lambda: self.client.is_idle, timeout=30_000)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        enter = QDragEnterEvent(QPoint(300, 300), actions, data, LEFT, NONE)
        drop = QDropEvent(QPointF(300, 300), actions, data, LEFT, Qt.KeyboardModifier.ShiftModifier)
        for event in (enter, drop):
            QApplication.sendEvent(self.window, event)
        assert enter.isAccepted() and drop.dropAction() == Qt.DropAction.CopyAction
        self.settle()

    def press(self, key, modifier=NONE):
        self.qtbot.keyClick(self.window.focusWidget() or self.window, key, modifier)
        self.settle()

    def filter(self, text):
        self.press("f", CONTROL)
        self.qtbot.keyClicks(self.window.focusWidget(), text)
        self.settle()

    def click(self, view, index):
        view.scrollTo(index)
        self.qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())
        self.settle()

    def click_item(self, panel, text):
        item = next(item for item in panel.items.values() if text in item.text(0))
        self.click(panel.view, panel.view.indexFromItem(item))
        return item

    def saving(self, name):
        path = self._folder / name
        self._monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        return path

    def export(self, panel):
        path = self.saving("export.csv")
        self.qtbot.mouseClick(panel.export_button, LEFT)
        self.settle()
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))

    @property
    def tree(self):
        return [item.text(0) for item in self.bench.tree.items.values()]

    @property
    def details(self):
        return self.bench.details.view.toPlainText().replace("\xa0", " ")

    @property
    def sources(self):
        return [source.label for source in self.window.state.overview.sources]

    @property
    def problems(self):
        return self.window.banner.label.text() if self.window.banner.isVisible() else ""
