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
        self.bench, self.state, self.client = self.window.workbench, self.window.state, self.window.state.client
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
        self.window.filter.offers.popup().hide()
        self.window.activateWindow()  # Off screen, a popup takes that away for good.
        self.qtbot.waitUntil(self.window.isActiveWindow)
        self.settle()

    def click(self, view, index):
        view.scrollTo(index)
        self.qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())
        self.settle()

    def click_item(self, panel, text):
        item = next(item for item in panel.items.values() if text in item.text(0))
        self.click(panel.view, panel.view.indexFromItem(item))
        return item

    def show(self, title):
        self.bench.reveal(title)
        self.settle()
        return self.bench.questions[title]

    def open_row(self, panel, row, column=0):
        self.click(panel.view, panel.model.index(row, column))
        self.qtbot.keyClick(panel.view, Qt.Key.Key_Return)
        self.settle()

    def follow(self, panel, text):
        """Clicks a link."""
        cursor = panel.view.document().find(text)
        cursor.setPosition(cursor.selectionStart() + 2)
        panel.view.setTextCursor(cursor)
        self.qtbot.mouseClick(panel.view.viewport(), LEFT, pos=panel.view.cursorRect(cursor).center())
        self.settle()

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
