"""Light and dark palettes."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

THEMES = ("System", "Light", "Dark")
_Role = QPalette.ColorRole
_COLOURS = {  # light, dark
    (_Role.Window,): ("#f2f3f5", "#24272e"),
    (_Role.Base,): ("#ffffff", "#1a1c21"),
    (_Role.AlternateBase,): ("#f6f7f9", "#202329"),
    (_Role.Button, _Role.ToolTipBase): ("#fafbfc", "#333740"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1c2026", "#e3e6eb"),
    (_Role.PlaceholderText,): ("#646c78", "#9aa3b0"),
    (_Role.Highlight, _Role.Accent): ("#2f6fd0", "#3a6fc4"),
    (_Role.HighlightedText,): ("#ffffff", "#ffffff"),
    (_Role.Link,): ("#1f5fbf", "#82b1ff"),
    (_Role.Mid,): ("#d3d7dd", "#3d424c"),
}

_TONES = {  # light, dark
    "good": ("#0b7a75", "#5fd0c5"), "fair": ("#9a6700", "#e3b341"), "bad": ("#c4271c", "#ff8a80"),
    "bar": ("#2f6fd0", "#82b1ff"), "keyword": ("#7a3db8", "#cba6f7"),
}  # fmt: skip


def apply(theme: str) -> None:
    hints = QApplication.styleHints()
    hints.setColorScheme(
        {"Light": Qt.ColorScheme.Light, "Dark": Qt.ColorScheme.Dark}.get(theme, Qt.ColorScheme.Unknown)
    )
    dark = theme == "Dark" or (theme != "Light" and hints.colorScheme() == Qt.ColorScheme.Dark)
    palette = QPalette(QColor(_COLOURS[(_Role.Window,)][dark]))
    for roles, colours in _COLOURS.items():
        for role in roles:
            palette.setColor(role, QColor(colours[dark]))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(("#a2a8b1", "#6b727d")[dark]))
    QApplication.setPalette(palette)


def is_dark() -> bool:
    return QApplication.palette().base().color().lightness() < 128


def muted() -> QColor:
    return QApplication.palette().placeholderText().color()


def alarm() -> QColor:
    return QColor("#ffa45c" if is_dark() else "#b04300")


def tone(name: str, strong: bool = True) -> QColor:
    """Teal, amber and red stay apart under every kind of colour blindness. The weak form goes behind text."""
    colour = QColor(_TONES[name][is_dark()])
    colour.setAlpha(255 if strong else 55)
    return colour


def marker() -> QColor:
    """Behind text that is to stand out."""
    return QColor("#5c4a14" if is_dark() else "#ffeaa7")
