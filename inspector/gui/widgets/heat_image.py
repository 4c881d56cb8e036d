"""A heatmap as a PNG or SVG file."""

from PySide6.QtCore import QBuffer, QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QImage, QPainter, QPalette
from PySide6.QtSvg import QSvgGenerator

from inspector.core.export.cells import printable
from inspector.engine.messages import Map
from inspector.gui.widgets.heat_painter import HeatPainter

_MOST_ROWS = 100
_MARGIN = 12
_PNG_SCALE = 2


def image_bytes(picture: Map, font: QFont, palette: QPalette, as_svg: bool) -> bytes:
    """Safe to call from any thread."""
    metrics = QFontMetrics(font)
    rows = picture.rows[:_MOST_ROWS]
    left = min(max(map(metrics.horizontalAdvance, rows)) + 12, 640) + _MARGIN
    width = min(max(map(metrics.horizontalAdvance, [*picture.columns, "+88.8k?"])) + 12, 160)
    line = metrics.height() + 6
    size = QSize(max(left + width * len(picture.columns) + _MARGIN, 720), line * (len(rows) + 3) + 3 * _MARGIN)
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device: QSvgGenerator | QImage
    if as_svg:
        device = QSvgGenerator()
        device.setOutputDevice(buffer)
        device.setSize(size)
        device.setViewBox(QRect(0, 0, size.width(), size.height()))
        device.setResolution(round(metrics.fontDpi()))
        device.setTitle("Kernel Inspector heatmap")
        device.setDescription(picture.title)
    else:
        device = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
        device.setDevicePixelRatio(_PNG_SCALE)
    heat = HeatPainter(picture, palette)
    with QPainter(device) as painter:
        painter.setFont(font)
        painter.fillRect(QRect(0, 0, size.width(), size.height()), palette.base())

        def text(rect: QRect, words: str, side: Qt.AlignmentFlag) -> None:
            painter.setPen(palette.text().color())
            fitted = metrics.elidedText(words, Qt.TextElideMode.ElideMiddle, rect.width())
            painter.drawText(rect, side | Qt.AlignmentFlag.AlignVCenter, fitted)

        title = picture.title + (f" of {printable(picture.spec.family or '')}" if picture.spec.family else "")
        title += f": the worst {len(rows)} of {len(picture.rows):,} rows" if len(rows) < len(picture.rows) else ""
        text(QRect(_MARGIN, _MARGIN, size.width() - 2 * _MARGIN, line), title, Qt.AlignmentFlag.AlignLeft)
        for column, label in enumerate(picture.columns):
            text(QRect(left + column * width, _MARGIN + line, width, line), label, Qt.AlignmentFlag.AlignHCenter)
        for row, label in enumerate(rows):
            top = _MARGIN + (row + 2) * line
            text(QRect(_MARGIN, top, left - _MARGIN - 6, line), label, Qt.AlignmentFlag.AlignRight)
            for column in range(len(picture.columns)):
                heat.cell(painter, QRect(left + column * width, top, width, line), row * len(picture.columns) + column)
        heat.legend(painter, QRect(_MARGIN, size.height() - _MARGIN - line, size.width() - 2 * _MARGIN, line))
    return encoded_image(device, "png") if isinstance(device, QImage) else bytes(buffer.data().data())


def encoded_image(image: QImage, image_format: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, image_format)  # type: ignore[call-overload]
    return bytes(buffer.data().data())
