"""The answer to a question as a flat table of any length, fetched a page at a time as it comes into view."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSettings, Qt
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QHeaderView, QSpinBox, QTableView

from inspector.core.questions.question import Control, Tab
from inspector.engine.messages import (
    PAGE_ROWS,
    Column,
    Exportable,
    GetTablePage,
    Page,
    Row,
    Sort,
    TablePage,
    TableSpec,
)
from inspector.gui.panels.panel import Panel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls
from inspector.gui.widgets.controls import DISPLAY, TOOLTIP, TOP, Index

_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


class _Model(QAbstractTableModel):
    def __init__(self, fetch: Callable[[int], None]) -> None:
        super().__init__()
        self._fetch = fetch
        self.columns: list[Column] = []
        self._total = 0
        self._pages: dict[int, list[Row]] = {}  # empty while on its way

    def start(self, first: TablePage) -> None:
        self.beginResetModel()
        self.columns, self._total, self._pages = first.columns, first.page.total, {0: first.page.rows}
        self.endResetModel()

    def add(self, page: Page) -> None:
        self._pages[page.offset] = page.rows
        last = min(page.offset + PAGE_ROWS, self._total) - 1
        self.dataChanged.emit(self.index(page.offset, 0), self.index(last, len(self.columns) - 1))

    def row(self, number: int) -> Row | None:
        offset = number - number % PAGE_ROWS
        if offset not in self._pages:
            self._pages[offset] = []
            self._fetch(offset)
        rows = self._pages[offset]
        return rows[number - offset] if number - offset < len(rows) else None

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else self._total

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _RIGHT if self.columns[index.column()].is_numeric else _LEFT
        if role not in (DISPLAY, TOOLTIP) or not (row := self.row(index.row())) or len(row.cells) != len(self.columns):
            return None
        cell = row.cells[index.column()]
        return cell if role == DISPLAY else controls.tooltip(row.tooltip if cell is row.cells[-1] else cell)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if (
            role not in (DISPLAY, _ALIGNMENT)
            or orientation != Qt.Orientation.Horizontal
            or section >= len(self.columns)
        ):
            return None
        title = self.columns[section].title
        return title[0].upper() + title[1:] if role == DISPLAY else _LEFT


class QuestionPanel(Panel):
    def __init__(self, state: ViewState, tab: Tab) -> None:
        self.view = view = QTableView()
        super().__init__(state, tab.title.removesuffix("?"), view)
        self.tab, self._question = tab, tab.question
        self._sort = Sort(tab.ascending, descending=False)
        self.fields = {control.option: self._field(control) for control in tab.controls}
        self.lead_with(*self.fields.values())
        self._shown: TableSpec | None = None
        self.model = _Model(self._fetch)
        view.setModel(self.model)
        view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.setTabKeyNavigation(False)
        view.setAlternatingRowColors(True)
        view.verticalHeader().hide()
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        view.horizontalHeader().setStretchLastSection(True)
        view.horizontalHeader().setHighlightSections(False)
        view.horizontalHeader().sectionClicked.connect(self.sort_by)
        view.selectionModel().currentRowChanged.connect(self._chosen)
        view.clicked.connect(self._chosen)

    def exported(self) -> Exportable:
        assert self._shown
        return self._shown

    def _field(self, control: Control) -> QComboBox | QSpinBox:
        name, option = control.option, self._question.options[control.option]
        if choices := control.suggestions if isinstance(control.suggestions, dict) else option.choices:
            box = controls.chooser(control.title, lambda: self._set(name, box.currentData()), choices, width=12)
            return box
        if control.bounds != (0, 0):
            number = QSpinBox(singleStep=32, suffix=f" {control.title}")
            number.setKeyboardTracking(False)
            number.setAccessibleName(control.title)
            number.setRange(*control.bounds)
            number.setSpecialValueText(control.unset)
            number.valueChanged.connect(lambda value: self._set(name, value or option.default))
            return number
        box = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        box.setAccessibleName(control.title)
        box.setToolTip(option.help)
        box.addItems(list(control.suggestions))
        box.setCurrentText(str(QSettings().value(name, option.default)))
        self._question = self._question.having(**{name: box.currentText()})
        box.currentTextChanged.connect(partial(self._set, name))
        box.textActivated.connect(partial(QSettings().setValue, name))
        return box

    def _set(self, name: str, value: str | int | None) -> None:
        self._question = self._question.having(**{name: value})
        self.refresh()

    def refresh(self, keep_view: bool = False) -> None:
        spec = TableSpec(self._question.having(filter=self.state.query), tuple(self.tab.shown), self._sort)
        if not self.model.rowCount():
            self.show_empty("Working…")
        self.state.client.ask(
            f"table {self.name}", GetTablePage(spec, 0), partial(self._start, spec), otherwise=self.show_empty
        )

    def _start(self, spec: TableSpec, first: TablePage) -> None:
        self.state.client.forget(f"table {self.name} ")
        self._shown = spec
        self.model.start(first)
        self.show_empty(first.empty)
        self.summary.show_text(first.summary)
        header, width = self.view.horizontalHeader(), self.fontMetrics().horizontalAdvance
        names = [column.name for column in first.columns]
        header.setSortIndicatorShown(spec.sort.column in names)
        if spec.sort.column in names:
            order = Qt.SortOrder.DescendingOrder if spec.sort.descending else Qt.SortOrder.AscendingOrder
            header.setSortIndicator(names.index(spec.sort.column), order)
        for index, column in enumerate(first.columns[:-1]):
            longest = max((row.cells[index] for row in first.page.rows), key=len)
            header.resizeSection(index, min(max(width(longest), width(column.title) + 8) + 14, self.width() // 3))

    def _fetch(self, offset: int) -> None:
        assert self._shown
        channel = f"table {self.name} {offset}"
        self.state.client.ask(channel, GetTablePage(self._shown, offset), then=lambda got: self.model.add(got.page))

    def column_titles(self) -> list[str]:
        return [column.title for column in self.model.columns]

    def sort_by(self, index: int) -> None:
        column = self.model.columns[index]
        self._sort = Sort(
            column.name, not self._sort.descending if column.name == self._sort.column else column.is_numeric
        )
        self.refresh()

    def _chosen(self, index: QModelIndex) -> None:
        if index.isValid() and (row := self.model.row(index.row())):
            self.state.select(row.address, self)

    def follow_selection(self) -> None:
        self.view.clearSelection()
