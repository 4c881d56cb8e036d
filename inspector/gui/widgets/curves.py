"""Occupancy against the block size and against the registers."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from inspector.engine.messages import Curve
from inspector.gui.widgets import theme

_CENTRE, _RIGHT = Qt.AlignmentFlag.AlignCenter, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Curves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.curves: Sequence[Curve] = ()
        self.setAccessibleName("Occupancy against block size and registers")
        self.setMinimumHeight(7 * self.fontMetrics().height())

    def show_curves(self, title: str, curves: Sequence[Curve]) -> None:
        self.title, self.curves = title, curves
        self.setAccessibleDescription(title)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, line = self.fontMetrics(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            title = self.title or "Select a kernel to see how its occupancy would change."
            painter.drawText(8, line, metrics.elidedText(title, Qt.TextElideMode.ElideMiddle, self.width() - 16))
            for place, curve in enumerate(self.curves):
                width, margin = self.width() / len(self.curves), metrics.horizontalAdvance("100%") + 14
                self._paint(
                    painter,
                    curve,
                    QRectF(place * width + margin, 2 * line, width - margin - 22, self.height() - 4.3 * line),
                )

    def _paint(self, painter: QPainter, curve: Curve, box: QRectF) -> None:
        line, end = self.fontMetrics().height(), curve.points[-1][0]

        def point(x: float, percent: float) -> QPointF:
            return QPointF(box.left() + box.width() * x / end, box.bottom() - box.height() * percent / 100)

        for percent in (0, 50, 100):
            painter.setPen(self.palette().mid().color())
            painter.drawLine(point(0, percent), point(end, percent))
            painter.setPen(theme.muted())
            painter.drawText(QRectF(box.left() - 64, point(0, percent).y() - line / 2, 60, line), _RIGHT, f"{percent}%")
        for quarter in range(5):
            x = min(round(end / 32) * 8 * quarter, end)
            painter.drawText(QRectF(point(x, 0).x() - 30, box.bottom() + 1, 60, line), _CENTRE, str(x))
        painter.drawText(
            QRectF(box.left(), box.bottom() + line, box.width(), line + 2), _CENTRE, f"{curve.title} (now {curve.own})"
        )
        starts = [curve.points[0][0], *(x for x, _ in curve.points)]
        steps = [
            point(x, percent)
            for start, (stop, percent) in zip(starts, curve.points, strict=False)
            for x in (start, stop)
        ]
        painter.setPen(QPen(theme.tone("bar"), 1.8))
        painter.drawPolyline(steps)
        painter.setPen(QPen(theme.alarm(), 8, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoint(point(curve.own, next((percent for x, percent in curve.points if x >= curve.own), 0)))
