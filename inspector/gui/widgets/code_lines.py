"""Coloured lines of source or of machine code. Only those in view are ever looked at."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QRect, Qt
from PySide6.QtGui import QColor, QFontDatabase, QPainter
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from inspector.core.export.cells import printable
from inspector.gui.widgets import controls, theme
from inspector.gui.widgets.controls import DISPLAY, TOOLTIP, TOP, Index

SOURCE = re.compile(
    r"(?P<muted>//.*|/\*.*|^\s*\*.*)|(?P<fair>^\s*#\s*\w+|\b\d[\w.]*|\"[^\"]*\")|(?P<keyword>\b(?:__\w+__|auto"
    r"|bool|break|case"
    r"|char|class|const|constexpr|continue|def|do|double|else|float|for|if|inline|int|long|namespace|return|short"
    r"|static|struct"
    r"|switch|template|typename|unsigned|using|void|while)\b)"
)
MACHINE = re.compile(
    r"(?P<muted>^@\S+|//.*)|(?P<keyword>(?:^|(?<=\d ))[A-Za-z][\w.]{2,}(?= |$|;))|(?P<bar>\b(?:U?[RP](?:\d+|Z|T)"
    r"|[vsa]\d+|[vsa]\[[\d:]+\])|%\w+)"
    r"|(?P<fair>-?\b(?:0x[\da-f]+|\d[\d.e+-]*))"
)
_LONGEST = 300


class CodeLine(NamedTuple):
    margin: str
    text: str
    depth: int = 0  # of the loops around it
    tone: str = ""
    remark: str = ""


class _Model(QAbstractTableModel):
    def __init__(self, view: "CodeLines") -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else self._view.count

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else 1

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, TOOLTIP):
            return None
        line = self._view.line(index.row())
        text = printable(f"{line.text[:_LONGEST]} {line.remark}".strip())
        return text if role == DISPLAY else controls.tooltip(text)


class _Painter(QStyledItemDelegate):
    def __init__(self, view: "CodeLines") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, rect, line = self._view, option.rect, self._view.line(index.row())
        step = view.fontMetrics().horizontalAdvance("0")
        if line.tone or index.row() in view.marked:
            painter.fillRect(rect, theme.tone(line.tone or "bar", strong=False))
        if index.row() in view.marked:
            painter.fillRect(QRect(rect.left(), rect.top(), 3, rect.height()), theme.tone("bar"))
        if index == view.currentIndex():
            painter.setPen(theme.tone("bar"))
            painter.drawRect(rect.adjusted(0, 0, -1, -1))
        left = rect.left() + 5

        def write(text: str, colour: QColor) -> None:
            nonlocal left
            painter.setPen(colour)
            painter.drawText(
                QRect(left, rect.top(), rect.right() - left, rect.height()), Qt.AlignmentFlag.AlignVCenter, text
            )
            left += view.fontMetrics().horizontalAdvance(text)

        write(f"{line.margin} ", theme.muted())
        for _ in range(line.depth):
            painter.fillRect(QRect(left, rect.top(), 2, rect.height()), theme.tone("keyword"))
            left += step
        text, position, plain = printable(line.text[:_LONGEST]), 0, view.palette().text().color()
        for token in view.syntax.finditer(text):
            write(text[position : token.start()], plain)
            write(token[0], theme.muted() if token.lastgroup == "muted" else theme.tone(token.lastgroup or "bar"))
            position = token.end()
        write(text[position:], plain)
        write(f"  {line.remark}", theme.tone(line.tone) if line.tone else theme.muted())


class CodeLines(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.count, self.syntax = 0, SOURCE
        self.line: Callable[[int], CodeLine] = lambda _: CodeLine("", "")
        self.marked: Collection[int] = ()
        self._model = _Model(self)
        self.setAccessibleName(name)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.setFont(font)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(8)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 1)

    def show_lines(self, count: int, line: Callable[[int], CodeLine], syntax: re.Pattern[str]) -> None:
        self._model.beginResetModel()
        self.count, self.line, self.syntax, self.marked = count, line, syntax, ()
        self._model.endResetModel()

    def mark(self, rows: Collection[int], reveal: int | None = None) -> None:
        self.marked = rows
        if reveal is not None:
            self.scrollTo(self._model.index(reveal, 0), QAbstractItemView.ScrollHint.PositionAtCenter)
        self.viewport().update()

    def go_to(self, row: int) -> None:
        self.setCurrentIndex(self._model.index(row, 0))
        self.scrollTo(self.currentIndex(), QAbstractItemView.ScrollHint.PositionAtCenter)
