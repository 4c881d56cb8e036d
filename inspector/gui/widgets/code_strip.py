"""A whole function from left to right: its live registers, its loops and its spills."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.core.analysis.code.instructions import SPILL_MARKS
from inspector.engine.messages import CodeView
from inspector.gui.widgets import theme

_MOST_DEPTH = 4


class CodeStrip(QWidget):
    chosen = Signal(int)  # the index of an instruction

    def __init__(self) -> None:
        super().__init__()
        self._code = CodeView()
        self._live: list[int] = []
        self._spills: list[int] = []
        self._place = 0
        self.setAccessibleName("The whole function: live registers, loops and spills")
        self.setFixedHeight(4 * self.fontMetrics().height())
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_code(self, code: CodeView) -> None:
        self._code = code
        self._live = [one.live_registers or 0 for one in code.instructions]
        self._spills = [at for at, one in enumerate(code.instructions) if one.mark in SPILL_MARKS]
        self.update()

    def point_at(self, index: int) -> None:
        self._place = index
        self.update()

    def _chart(self) -> QRectF:
        return QRectF(self.rect().adjusted(self.fontMetrics().horizontalAdvance("255 live") + 14, 3, -8, -3))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._live and event.buttons() & Qt.MouseButton.LeftButton:
            share = (event.position().x() - self._chart().left()) / self._chart().width()
            self.chosen.emit(min(max(int(share * len(self._live)), 0), len(self._live) - 1))

    mouseMoveEvent = mousePressEvent

    def paintEvent(self, event: QPaintEvent) -> None:
        box, line, count = self._chart(), self.fontMetrics().height(), max(len(self._live), 1)
        live = QRectF(box.left(), box.top(), box.width(), box.height() - 2 * line + 4)

        def x_of(index: int) -> float:
            return box.left() + box.width() * index / count

        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            most, step = max(self._live, default=0), max(count // max(int(box.width()), 1), 1)
            painter.setPen(theme.muted())
            labels = (
                (f"{most} live" if most else "", live.top()),
                ("loops", live.bottom() - 2),
                ("spills", box.bottom() - line + 2),
            )
            for label, top in labels:
                painter.drawText(QRectF(0, top, box.left() - 6, line), Qt.AlignmentFlag.AlignRight, label)
            if most:
                tops = [
                    QPointF(x_of(at), live.bottom() - live.height() * max(self._live[at : at + step]) / most)
                    for at in range(0, count, step)
                ]
                painter.setPen(theme.tone("bar"))
                painter.setBrush(theme.tone("bar", strong=False))
                painter.drawPolygon([live.bottomLeft(), *tops, live.bottomRight()])
            for loop in self._code.loops:
                top, left = live.bottom() + 3 * min(loop.depth, _MOST_DEPTH), x_of(loop.first)
                painter.fillRect(QRectF(left, top, max(x_of(loop.last + 1) - left, 2), 2), theme.tone("keyword"))
            for left in {int(x_of(at)) for at in self._spills}:
                painter.fillRect(QRectF(left, box.bottom() - line + 5, 2, line - 5), theme.tone("bad"))
            painter.fillRect(QRectF(x_of(self._place), 0, 1, self.height()), self.palette().text())
