"""Namespaces, families and instantiations, with their worst figures."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView

from inspector.core.model.address import DEVICE
from inspector.core.model.figures import FIGURES, Shown, shown_in
from inspector.engine.messages import (
    Jump,
    Outline,
    OutlineKind,
    Row,
    Sort,
)
from inspector.gui.panels.outline import Item, OutlinePanel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls, theme
from inspector.gui.widgets.cells import Cells

_WIDEST = {"size_bytes": "888 MiB", "registers": "888", "spills": "≥ 8,888 "}
_COLUMNS = {  # title, explanation and a text of the width to allow
    "name": ("Name", "", ""),
    "count": ("Count", "Distinct symbols", "888888"),
    **{
        column: (
            figure.heading.capitalize(),
            f"{figure.title}: {figure.unit}, the {figure.rollup}. ? is unknown.",
            _WIDEST.get(column, "88,888"),
        )
        for column in shown_in(Shown.TREE)
        for figure in [FIGURES[column]]
    },
}
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LESSER = "registers", "size_bytes", "count"
_NAME_ROOM = 40  # characters
_SPILLS = list(_COLUMNS).index("spills")


class TreePanel(OutlinePanel):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "Tree", OutlineKind.TREE)
        self.lead_with(controls.title_label("Tree"))
        self.sort = Sort("spills")
        self.view.setIndentation(11)
        self.view.setUniformRowHeights(True)
        self.view.setHeaderLabels([title for title, _, _ in _COLUMNS.values()])
        self.view.setItemDelegate(Cells(self.view, self._row_at))
        self.view.itemActivated.connect(self._activated)
        header = self.view.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(20)
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(_SPILLS, Qt.SortOrder.DescendingOrder)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.sectionClicked.connect(self.sort_by)
        for column, (title, explanation, widest) in list(enumerate(_COLUMNS.values()))[1:]:
            self.view.headerItem().setToolTip(column, explanation)
            header.resizeSection(
                column,
                max(
                    self.fontMetrics().horizontalAdvance(widest) + 10, self.fontMetrics().horizontalAdvance(title) + 22
                ),
            )

        self._widths = {column: header.sectionSize(column) for column in range(1, len(_COLUMNS))}
        self._empty_columns: tuple[int, ...] = ()
        self.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def _row_at(self, index: controls.Index) -> Row | None:
        item = self.view.itemFromIndex(index)
        return item.row if isinstance(item, Item) else None

    def _activated(self, item: Item) -> None:
        if item.row.address and item.row.address.section == DEVICE and not item.row.has_children:
            self.state.go(Jump("Code"))

    @staticmethod
    def column_titles() -> list[str]:
        return [title for title, _, _ in _COLUMNS.values()]

    def sort_by(self, column: int) -> None:
        name = list(_COLUMNS)[column]
        self.sort = Sort(name, not self.sort.descending if name == self.sort.column else name != "name")
        order = Qt.SortOrder.DescendingOrder if self.sort.descending else Qt.SortOrder.AscendingOrder
        self.view.header().setSortIndicator(column, order)
        self.refresh(keep_view=True)

    def dress(self, item: Item) -> None:
        for column in range(1, len(_COLUMNS)):
            item.setTextAlignment(column, _RIGHT)
        style = item.row.style
        if style == "section":
            font = self.view.font()
            font.setBold(True)
            item.setFont(0, font)
        elif style == "spills":
            item.setForeground(_SPILLS, theme.alarm())
        elif style == "muted":
            item.setForeground(0, theme.muted())
            item.setForeground(1, theme.muted())

    def show_outline(self, outline: Outline) -> None:
        super().show_outline(outline)
        self._empty_columns = outline.hidden_columns
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """The lesser columns give way to the names."""
        hidden = set(self._empty_columns)
        for name in _LESSER:
            taken = sum(width for column, width in self._widths.items() if column not in hidden)
            if (
                self.width() - taken < self.fontMetrics().horizontalAdvance("0" * _NAME_ROOM)
                and name != self.sort.column
            ):
                hidden.add(list(_COLUMNS).index(name))
        for column in range(len(_COLUMNS)):
            self.view.setColumnHidden(column, column in hidden)
