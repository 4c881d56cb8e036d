"""Sizes as areas. A click leads into one."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from inspector.core.model.phrases import byte_size
from inspector.gui.widgets import controls, theme

Tile = tuple[str, float]  # a label and its bytes
_SMALLEST = 0.002  # of the whole; smaller ones are shown as one


def squarified(weights: Sequence[float], area: QRectF) -> Iterator[QRectF]:
    """Fills strips along the shorter side, each for as long as its tiles become more like squares.

    The method is that of Bruls, Huizing and van Wijk, "Squarified Treemaps".
    """
    scale = area.width() * area.height() / sum(weights)
    left, free = [weight * scale for weight in weights], QRectF(area)
    while left:
        side = max(min(free.width(), free.height()), 1e-6)
        count = 1
        while count < len(left) and _slimness(left[: count + 1], side) <= _slimness(left[:count], side):
            count += 1
        depth, position, is_upright = sum(left[:count]) / side, 0.0, free.width() >= free.height()
        for size in left[:count]:
            if is_upright:
                yield QRectF(free.left(), free.top() + position, depth, size / depth)
            else:
                yield QRectF(free.left() + position, free.top(), size / depth, depth)
            position += size / depth
        free.adjust(depth if is_upright else 0, 0 if is_upright else depth, 0, 0)
        del left[:count]


def _slimness(sizes: Sequence[float], side: float) -> float:
    depth = sum(sizes) / side
    return max(depth * depth / min(sizes), max(sizes) / (depth * depth))


class Treemap(QWidget):
    chosen = Signal(int)  # the place of a tile among those given

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Treemap of the sizes in the table")
        self.setMouseTracking(True)
        self.setMinimumHeight(60)
        self._tiles: list[tuple[int | None, Tile]] = []
        self._pointed: int | None = None

    def show_tiles(self, tiles: Sequence[Tile], whole: float) -> None:
        ranked = sorted(enumerate(tiles), key=lambda item: -item[1][1])
        self._tiles = [item for item in ranked if item[1][1] > whole * _SMALLEST]
        if (rest := whole - sum(tile[1] for _, tile in self._tiles)) > 0:
            self._tiles.append((None, ("[smaller ones]", rest)))
        self.update()

    def boxes(self) -> list[QRectF]:
        area = QRectF(self.rect().adjusted(2, 2, -2, -2))
        return list(squarified([tile[1] for _, tile in self._tiles], area)) if self._tiles and area.isValid() else []

    def _at(self, point: QPointF) -> int | None:
        return next((at for at, box in enumerate(self.boxes()) if box.contains(point)), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointed = at = self._at(event.position())
        label, size = ("", 0) if at is None else self._tiles[at][1]
        self.setToolTip(controls.tooltip(label and f"{label}\n{byte_size(size)}"))
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed = None
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        at = self._at(event.position())
        if event.button() == Qt.MouseButton.LeftButton and at is not None and self._tiles[at][0] is not None:
            self.chosen.emit(self._tiles[at][0])

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, is_dark = self.fontMetrics(), theme.is_dark()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            for at, (box, (_, (label, size))) in enumerate(zip(self.boxes(), self._tiles, strict=True)):
                # What has no name of its own is grey.
                saturation = 12 if label.startswith("[") else 90 if is_dark else 150
                colour = QColor.fromHsl((205 + at * 37) % 360, saturation, 72 if is_dark else 212)
                painter.fillRect(box.adjusted(1, 1, -1, -1), colour.darker(110) if at == self._pointed else colour)
                inside = box.adjusted(5, 3, -4, -2)
                lines = [label if label.startswith("[") or "<" in label else label.rpartition("::")[2], byte_size(size)]
                if inside.width() > 34:
                    painter.setPen(self.palette().text().color())
                    fitting = lines[: int(inside.height()) // metrics.height()]
                    cut = (
                        metrics.elidedText(line, Qt.TextElideMode.ElideRight, int(inside.width())) for line in fitting
                    )
                    painter.drawText(inside, "\n".join(cut))
