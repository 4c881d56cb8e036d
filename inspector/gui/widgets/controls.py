"""Small pieces that the panels share. Text from an input is never taken as markup."""

import html
import os
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSettings, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QComboBox, QFileDialog, QLabel, QSizePolicy, QToolButton, QWidget

Index = QModelIndex | QPersistentModelIndex
TOP = QModelIndex()
DISPLAY, TOOLTIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole


def tooltip(text: str) -> str:
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def plain_label(text: str = "", muted: bool = False) -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    if muted:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def title_label(text: str, scale: float = 1) -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setBold(True)
    font.setPointSizeF(font.pointSizeF() * scale)
    label.setFont(font)
    return label


class ElidedLabel(QLabel):
    """Takes whatever width is left."""

    def __init__(self) -> None:
        super().__init__()
        self.colour: QColor | None = None  # muted, if none
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_text(self, text: str) -> None:
        self.setText(text)
        self.setToolTip(tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(self.colour or self.palette().placeholderText().color())
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


def button(text: str, purpose: str, clicked: Callable[[], Any]) -> QToolButton:
    result = QToolButton()
    result.setText(text)
    result.setToolTip(purpose)
    result.setAccessibleName(purpose)
    result.setAutoRaise(True)
    result.clicked.connect(lambda: clicked())
    return result


def chooser(
    purpose: str, chosen: Callable[[], Any], choices: Mapping[str, str] | None = None, width: int = 10
) -> QComboBox:
    combo = QComboBox()
    combo.setToolTip(purpose)
    combo.setAccessibleName(purpose)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumContentsLength(width)
    fill(combo, choices or {}, "")
    combo.currentIndexChanged.connect(lambda: chosen())
    return combo


def fill(combo: QComboBox, choices: Mapping[Any, str], current: object) -> None:
    """Each item's data is its place among the choices' keys, unless those are texts."""
    with QSignalBlocker(combo):
        combo.clear()
        for place, (key, title) in enumerate(choices.items()):
            combo.addItem(title, key if isinstance(key, str) else place)
            combo.setItemData(place, tooltip(title), TOOLTIP)
        combo.setCurrentIndex(list(choices).index(current) if current in choices else 0)
    combo.view().setMinimumWidth(combo.view().sizeHintForColumn(0) + 24)


def last_folder() -> str:
    return str(QSettings().value("folder", ""))


def remember_folder(path: str) -> None:
    QSettings().setValue("folder", os.path.dirname(path))


def ask_save_path(parent: QWidget, name: str, kinds: str) -> str:
    """Empty if the user thinks better of it."""
    path, _ = QFileDialog.getSaveFileName(parent, "Save As", os.path.join(last_folder(), name), kinds)
    if path:
        remember_folder(path)
        completed = path + os.path.splitext(name)[1]
        if not os.path.splitext(path)[1] and not os.path.exists(completed):  # the dialog has not asked about that one
            return completed
    return path
