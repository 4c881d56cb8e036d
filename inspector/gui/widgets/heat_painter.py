"""Draws a heatmap's cells and legend, for the screen and for image files alike."""

from math import isnan, sqrt

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPalette

from inspector.engine.messages import Map

# ColorBrewer's YlOrBr and PuOr, by Cynthia Brewer: both stay ordered under every kind of colour blindness.
_SEQUENTIAL = ("#fee391", "#fec44f", "#fe9929", "#ec7014", "#cc4c02", "#993404", "#662506")
_DIVERGING = ("#542788", "#8073ac", "#b2abd2", "#d8daeb", "#fee0b6", "#fdb863", "#e08214", "#b35806")
_MISSING, _DEFINED = QColor("#cc4c02"), QColor("#9ecae1")
_CENTRE = Qt.AlignmentFlag.AlignCenter


def short(value: float, signed: bool = False) -> str:
    size = abs(value)
    text = f"{size / 1e6:.3g}M" if size >= 999_500 else f"{size / 1e3:.3g}k" if size >= 1e4 else f"{round(size, 1):g}"
    return ("−" if value < 0 else "") + ("+" if signed and value > 0 else "") + text


def _blend(stops: tuple[str, ...], fraction: float) -> QColor:
    place = min(max(fraction, 0), 1) * (len(stops) - 1)
    index = min(int(place), len(stops) - 2)
    first, second = (bytes.fromhex(stop[1:]) for stop in stops[index : index + 2])
    return QColor(*(round(a + (b - a) * (place - index)) for a, b in zip(first, second, strict=True)))


class HeatPainter:
    def __init__(self, picture: Map, palette: QPalette) -> None:
        self.picture, self._palette = picture, palette
        self._muted = palette.placeholderText().color()

    def colour(self, value: float) -> QColor:
        low, high, scale = self.picture.low, self.picture.high, self.picture.scale
        if scale == "diverging":
            strength = sqrt(abs(value) / max(abs(low), abs(high), 1))
            return _blend(_DIVERGING[4:] if value > 0 else _DIVERGING[3::-1], strength)
        if scale == "plain":
            return _DEFINED
        if scale == "reversed":
            return _blend(_SEQUENTIAL, 1 - value / 100)
        share = value / high if high else 0
        return _blend(_SEQUENTIAL, sqrt(share) if scale == "root" else share)

    def describe(self, cell: int) -> str:
        picture = self.picture
        value, count = picture.values[cell], picture.counts[cell]
        if picture.scale == "states":
            return "unreferenced" if not count else "missing" if value else "defined"
        if not count:
            return "nothing changed" if picture.scale == "diverging" else "no such function"
        if picture.stubs and picture.stubs[cell]:
            return "a stub: the kernel has no body here"
        figure = "unknown" if isnan(value) else f"{value:,.10g} ({picture.unit})"
        doubt = ", some unknown" if picture.incomplete[cell] and not isnan(value) else ""
        return f"{picture.title}: {figure}\n{count:,} function{('s' if count > 1 else '')}{doubt}"

    def cell(self, painter: QPainter, rect: QRect, cell: int) -> None:
        picture = self.picture
        if picture.stubs and picture.stubs[cell]:
            painter.setPen(self._muted)
            painter.fillRect(
                rect.adjusted(1, 1, -1, -1), QBrush(self._palette.mid().color(), Qt.BrushStyle.BDiagPattern)
            )
            painter.drawText(rect, _CENTRE, "stub")
            return
        self._swatch(
            painter, rect, picture.values[cell] if picture.counts[cell] else None, bool(picture.incomplete[cell])
        )

    def _swatch(self, painter: QPainter, rect: QRect, value: float | None, incomplete: bool = False) -> None:
        """None is an absent cell and NaN an unknown one."""
        if value is None:
            return
        box, scale = rect.adjusted(1, 1, -1, -1), self.picture.scale
        painter.setPen(self._muted)
        if isnan(value):
            painter.setPen(self._palette.mid().color())
            painter.drawRect(box.adjusted(0, 0, -1, -1))
            painter.setPen(self._muted)
            text = "?"
        elif value == 0 and scale not in ("states", "reversed"):
            painter.fillRect(box, self._palette.window())
            text = "0"
        else:
            colour = self.colour(value) if scale != "states" else _MISSING if value else _DEFINED
            painter.fillRect(box, colour)
            painter.setPen(QColor("white" if colour.lightness() < 118 and colour.green() < 120 else "black"))
            text = (
                short(value, scale == "diverging") + ("?" if incomplete else "")
                if scale != "states"
                else "✗"
                if value
                else "✓"
            )
        painter.drawText(box, _CENTRE, text)

    def legend(self, painter: QPainter, rect: QRect) -> None:
        picture, metrics = self.picture, painter.fontMetrics()
        box = QRect(rect.left(), rect.top(), metrics.horizontalAdvance("+88.8k") + 4, rect.height())

        def caption(text: str) -> None:
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, max(rect.right() - box.left() - 4, 0))
            painter.setPen(self._muted)
            painter.drawText(box.left() + 4, box.top(), rect.width(), box.height(), Qt.AlignmentFlag.AlignVCenter, text)
            box.translate(metrics.horizontalAdvance(text) + 14, 0)

        def sample(value: float, text: str = "", width: int = 0) -> None:
            self._swatch(painter, QRect(box.left(), box.top(), width or box.width(), box.height()), value)
            box.translate(width or box.width(), 0)
            if text:
                caption(text)

        if picture.scale == "states":
            sample(1, "missing", 24)
            sample(0, "defined", 24)
            caption("blank: neither defined nor referenced in what is open")
            return
        if picture.scale == "plain":
            caption("Each cell counts its functions; a blank one has none.")
            return
        sample(float("nan"), "unknown", 24)
        caption("blank: unchanged" if picture.scale == "diverging" else "blank: absent")
        for value in self._steps():
            sample(value)
        caption(picture.unit)

    def _steps(self) -> list[float]:
        low, high, scale = self.picture.low, self.picture.high, self.picture.scale
        if scale == "reversed":
            return [100, 50, 25, 0]
        if scale == "diverging":
            return sorted({min(low, 0), 0, max(high, 0)})
        return sorted({0, *(round(high * share) for share in ((0.06, 0.25) if scale == "root" else (0.25, 0.5))), high})
