"""Draws a cell of a tree or a table with its bar and its colour."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from inspector.engine.messages import Row
from inspector.gui.widgets import theme
from inspector.gui.widgets.controls import Index


class Cells(QStyledItemDelegate):
    def __init__(self, parent: QObject, row_at: Callable[[Index], Row | None]) -> None:
        super().__init__(parent)
        self._row_at = row_at

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if (row := self._row_at(index)) and (tone := row.tones.get(index.column())):
            palette = QPalette(option.palette)
            palette.setColor(QPalette.ColorRole.Text, theme.tone(tone))
            option.palette = palette

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        row, box = self._row_at(index), option.rect.adjusted(2, 2, -2, -2)
        if row and (share := row.bars.get(index.column())):
            box.setWidth(max(round(box.width() * share), 1))
            painter.fillRect(box, theme.tone("bar", strong=False))
        elif row and (tone := row.tones.get(index.column())):
            painter.fillRect(box, theme.tone(tone, strong=False))
