"""Missing symbols: groups first, each described in a few lines."""

import html
from functools import lru_cache

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QAbstractTextDocumentLayout, QPainter, QPalette, QResizeEvent, QTextDocument
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
)

from inspector.core.analysis.missing.fix import Fix
from inspector.core.analysis.missing.products import Line
from inspector.core.model.address import MISSING, Address
from inspector.core.model.phrases import counted
from inspector.engine.messages import (
    Branch,
    GetFix,
    Outline,
    OutlineKind,
)
from inspector.gui.panels.outline import Item, OutlinePanel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls, theme
from inspector.gui.widgets.controls import Index


@lru_cache(maxsize=512)
def _document(cells: tuple[str, ...], lines: tuple[Line, ...], width: int, selected: bool, dark: bool) -> QTextDocument:
    count, family, cause = (html.escape(cell, quote=False) for cell in cells)
    muted, alarm = ("" if selected else f"color:{colour.name()}" for colour in (theme.muted(), theme.alarm()))
    text = f'<b>{count} × {family}</b> &nbsp;<span style="{muted if cause == "undefined" else alarm}">{cause}</span>'
    used = len(family) * 1.2 + len(cause) + 8 if len(lines) < 3 else width
    for line in lines:
        # Short lines share a row, so that a long list of groups fits on one screen.
        length = len(line.text) + 3
        fits = used + length < width / QApplication.font().pointSizeF() * 1.4
        shares = fits and not line.defines and not line.is_heading
        style = alarm if line.is_heading else muted if line.defines else ""
        text += ("&nbsp;&nbsp; " if shares else "<br>") + f'<span style="{style}">{html.escape(line.text)}</span>'
        used = used + length if shares else length
    document = QTextDocument()
    document.setDocumentMargin(3)
    document.setHtml(text)
    document.setTextWidth(width)
    return document


class _GroupDelegate(QStyledItemDelegate):
    def __init__(self, view: QTreeWidget) -> None:
        super().__init__(view)
        self._view = view

    def _text(self, index: Index, selected: bool = False) -> QTextDocument | None:
        item = self._view.itemFromIndex(index)
        if not isinstance(item, Item) or item.row.style != "group":
            return None
        return _document(
            tuple(item.row.cells),
            tuple(item.row.lines),
            self._view.viewport().width() - self._view.indentation(),
            selected,
            theme.is_dark(),
        )

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        document = self._text(index)
        return document.size().toSize() if document else super().sizeHint(option, index)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        document = self._text(index, selected)
        if document is None:
            super().paint(painter, option, index)
            return
        context = QAbstractTextDocumentLayout.PaintContext()
        if selected:
            painter.fillRect(option.rect, option.palette.highlight())
            palette = QPalette(option.palette)
            palette.setColor(QPalette.ColorRole.Text, palette.highlightedText().color())
            context.palette = palette
        painter.save()
        painter.translate(option.rect.topLeft())
        document.documentLayout().draw(painter, context)
        painter.restore()


class MissingPanel(OutlinePanel):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "Missing symbols", OutlineKind.MISSING)
        self.view.setHeaderHidden(True)
        self.view.setAlternatingRowColors(True)
        self.view.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.view.setItemDelegate(_GroupDelegate(self.view))
        self.fix_button = controls.button(
            "Copy all fixes", "Copy explicit instantiations for all that is listed", self.copy_fix
        )
        self.end_with(self.fix_button)
        self._relayout = QTimer(self, singleShot=True, interval=30)
        self._relayout.timeout.connect(self.view.doItemsLayout)

    def dress(self, item: Item) -> None:
        item.setText(
            0, " ".join([*item.row.cells, *(line.text for line in item.row.lines)])
        )  # for screen readers; the delegate draws a group

    def show_outline(self, outline: Outline) -> None:
        super().show_outline(outline)
        self.fix_button.setEnabled(not outline.empty)

    def follow_selection(self) -> None:
        if self.state.selection and self.state.selection.section == MISSING:
            super().follow_selection()
        else:
            self.view.clearSelection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._relayout.start()

    def copy_fix(self, address: Address | None = None) -> None:
        def arrived(fix: Fix) -> None:
            code, count = fix
            if code:
                QApplication.clipboard().setText(code)
            self.state.said.emit(
                f"Copied {counted(count, 'explicit instantiation')}; paste into the file that defines the templates."
                if code
                else "No explicit instantiation would help here; the details say what would."
            )

        self.state.client.ask("fix", GetFix(Branch(OutlineKind.MISSING, self.state.query, address)), then=arrived)
