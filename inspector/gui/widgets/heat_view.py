"""The heatmap as a table view, which brings keyboard access, screen readers and fixed headers with it."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from inspector.core.model.address import FAMILY
from inspector.engine.messages import Map, MapSpec
from inspector.gui.widgets import controls
from inspector.gui.widgets.controls import DISPLAY, TOOLTIP, TOP, Index
from inspector.gui.widgets.heat_painter import HeatPainter

_SPOKEN = Qt.ItemDataRole.AccessibleTextRole
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class _Model(QAbstractTableModel):
    def __init__(self, view: "HeatView") -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self._view.picture.rows)

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self._view.picture.columns)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role not in (TOOLTIP, _SPOKEN):
            return None
        picture = self._view.picture
        description = self._view.heat().describe(self._view.cell_of(index))
        text = f"{picture.rows[index.row()]}\n{picture.columns[index.column()]}\n{description}"
        text += "\nClick to drill in." if picture.spec.down == FAMILY and role == TOOLTIP else ""
        return controls.tooltip(text) if role == TOOLTIP else text

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, TOOLTIP):
            return None
        labels = self._view.picture.columns if orientation == _ACROSS else self._view.picture.rows
        label = labels[section] if section < len(labels) else ""
        return label if role == DISPLAY else controls.tooltip(label)


class _Cells(QStyledItemDelegate):
    def __init__(self, view: "HeatView") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view = self._view
        view.heat().cell(painter, option.rect, view.cell_of(index))
        if index == view.currentIndex():
            painter.setPen(QPen(view.palette().highlight().color(), 3 if view.hasFocus() else 2))
            painter.drawRect(option.rect.adjusted(1, 1, -1, -1))


class _Labels(QHeaderView):
    """Flat labels, shortened at the end that tells less."""

    def __init__(self, orientation: Qt.Orientation, view: "HeatView") -> None:
        super().__init__(orientation, view)
        self._view = view
        self.setSectionsClickable(True)
        self.viewport().setBackgroundRole(QPalette.ColorRole.Base)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setResizeContentsPrecision(0)
        self.setMinimumSectionSize(8)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        picture, current, is_row = self._view.picture, self._view.currentIndex(), self.orientation() == _DOWN
        label = (picture.rows if is_row else picture.columns)[section]
        is_current = section == (current.row() if is_row else current.column())
        painter.fillRect(rect, self.palette().base())
        painter.setPen((self.palette().link() if is_current else self.palette().text()).color())
        end = Qt.TextElideMode.ElideRight if label.startswith(("<", "…")) else Qt.TextElideMode.ElideLeft
        box = rect.adjusted(4, 0, -6, 0) if is_row else rect
        side = Qt.AlignmentFlag.AlignRight if is_row else Qt.AlignmentFlag.AlignHCenter
        painter.drawText(
            box, side | Qt.AlignmentFlag.AlignVCenter, self.fontMetrics().elidedText(label, end, box.width())
        )


class HeatView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.picture = Map(MapSpec(""))
        self._heat: HeatPainter | None = None
        self._model = _Model(self)
        self.setHorizontalHeader(_Labels(_ACROSS, self))
        self.setVerticalHeader(_Labels(_DOWN, self))
        self.setModel(self._model)
        self.setItemDelegate(_Cells(self))
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.selectionModel().currentChanged.connect(self._repaint)

    def heat(self) -> HeatPainter:
        self._heat = self._heat or HeatPainter(self.picture, self.palette())
        return self._heat

    def cell_of(self, index: Index) -> int:
        return index.row() * len(self.picture.columns) + index.column()

    def index_of(self, cell: int) -> QModelIndex:
        return self._model.index(*divmod(cell, len(self.picture.columns) or 1))

    def show_picture(self, picture: Map) -> None:
        self._model.beginResetModel()
        self.picture, self._heat = picture, None
        self._model.endResetModel()
        self._fit()
        self.scrollToTop()

    def _repaint(self) -> None:
        for part in (self.viewport(), self.horizontalHeader().viewport(), self.verticalHeader().viewport()):
            part.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """Cells take what their labels need, and the rows' labels the rest."""
        width, columns = self.fontMetrics().horizontalAdvance, self.picture.columns
        room = self.width() - self.verticalScrollBar().sizeHint().width() - 6
        needed = [min(max(width(label), width("88.8k")) + 6, 170) for label in columns]
        wanted = max(map(width, self.picture.rows[:60]), default=0) + 14
        labels = min(wanted, max(room - sum(needed), room // 3))
        spare = min(max(room - labels - sum(needed), 0) // max(len(columns), 1), 60)
        for column, size in enumerate(needed):
            self.horizontalHeader().resizeSection(column, size + spare)
        self.verticalHeader().setFixedWidth(labels)


class Legend(QWidget):
    def __init__(self, view: HeatView) -> None:
        super().__init__()
        self._view = view
        self.setAccessibleName("Legend")
        self.setFixedHeight(self.fontMetrics().height() + 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            self._view.heat().legend(painter, self.rect().adjusted(6, 3, -4, -3))
