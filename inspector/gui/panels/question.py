"""The answer to a question as a flat table of any length, fetched a page at a time as it comes into view."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QHeaderView, QSpinBox, QSplitter, QTableView, QWidget

from inspector.core.export.cells import printable
from inspector.core.model.address import DEVICE
from inspector.core.model.phrases import counted
from inspector.core.questions.question import Control, Tab
from inspector.core.table.query import exactly
from inspector.engine.messages import (
    PAGE_ROWS,
    Column,
    Exportable,
    GetDraftPage,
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
from inspector.gui.widgets.cells import Cells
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
        self.ticked: set[str] = set()  # the keys of rows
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
        if role == Qt.ItemDataRole.CheckStateRole and not index.column() and (row := self.row(index.row())) and row.key:
            return Qt.CheckState.Checked if row.key in self.ticked else Qt.CheckState.Unchecked
        if role == _ALIGNMENT:
            return _RIGHT if self.columns[index.column()].is_numeric else _LEFT
        if role not in (DISPLAY, TOOLTIP) or not (row := self.row(index.row())) or len(row.cells) != len(self.columns):
            return None
        cell = row.cells[index.column()]
        return cell if role == DISPLAY else controls.tooltip(row.tooltip or cell)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if (
            role not in (DISPLAY, _ALIGNMENT)
            or orientation != Qt.Orientation.Horizontal
            or section >= len(self.columns)
        ):
            return None
        title = self.columns[section].title
        if role == _ALIGNMENT:
            return _RIGHT if self.columns[section].is_numeric else _LEFT
        return title if "_" in title or "#" in title else title[0].upper() + title[1:]


class QuestionPanel(Panel):
    """`picture` stands above the table."""

    request = GetTablePage

    def __init__(self, state: ViewState, tab: Tab, picture: QWidget | None = None) -> None:
        self.view = view = QTableView()
        content = QSplitter(Qt.Orientation.Vertical)
        for part in filter(None, (picture, view)):
            content.addWidget(part)
        content.setSizes([1000, 1000])
        content.setFocusProxy(view)
        super().__init__(state, tab.title.removesuffix("?"), content)
        view.setAccessibleName(self.name)
        self._family = ""
        self.tab, self.question = tab, tab.question
        self._sort = Sort(tab.ascending, descending=False)
        self.fields = {control.option: self._field(control) for control in tab.controls}
        self.lead_with(*self.fields.values())
        self.shown: TableSpec | None = None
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
        view.activated.connect(self.open_row)
        view.setItemDelegate(Cells(view, lambda index: self.model.row(index.row())))
        view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)

    def exported(self) -> Exportable:
        assert self.shown
        return self.shown

    def _field(self, control: Control) -> QComboBox | QSpinBox:
        name, option = control.option, self.question.options[control.option]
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
        box.setCurrentText(option.default)
        box.setMinimumContentsLength(14)
        if line := box.lineEdit():
            line.setPlaceholderText(control.unset)
            line.setAccessibleName(control.title)
        box.currentTextChanged.connect(partial(self._set, name))
        return box

    def _set(self, name: str, value: str | int | None) -> None:
        self.question = self.question.having(**{name: value})
        self.refresh()

    def refresh(self, keep_view: bool = False) -> None:
        query = self.state.query
        self._family = self._selected_family()
        if self._family:
            query = f"{query} {exactly('family', self._family)}"
        width = self.width() * 10 // self.fontMetrics().horizontalAdvance("kernel<32,") - 6
        spec = TableSpec(
            self.question.having(filter=query.strip()), tuple(self.tab.shown), self._sort, tuple(self.tab.bars), width
        )
        self.summary.show_text("Working…")
        if self.model.rowCount():
            self._ask(spec)
        else:
            self.show_empty("Working…")
            self.state.client.ask(
                f"table {self.name}", GetDraftPage(spec), partial(self._show_draft, spec), otherwise=self._failed
            )

    def _show_draft(self, spec: TableSpec, draft: TablePage | None) -> None:
        if draft:
            self.show_page(spec, draft)
            self.summary.show_text("Working… This is only a part.")
            self.export_button.setEnabled(False)
        self._ask(spec)

    def _ask(self, spec: TableSpec) -> None:
        self.state.client.ask(
            f"table {self.name}", self.request(spec, 0), partial(self.show_page, spec), otherwise=self._failed
        )

    def _failed(self, problem: str) -> None:
        self.show_empty(problem)
        self.show_conclusion("")
        self.summary.show_text("")

    def show_page(self, spec: TableSpec, first: TablePage) -> None:
        self.state.client.forget(f"table {self.name} ")
        self.shown = spec
        self.model.start(first)
        self.show_empty(first.empty)
        self.show_conclusion(first.summary)
        self.summary.show_text(printable(self._family) or (counted(first.page.total, "row") if first.columns else ""))
        header, width = self.view.horizontalHeader(), self.fontMetrics().horizontalAdvance
        names = [column.name for column in first.columns]
        header.setSortIndicatorShown(spec.sort.column in names)
        if spec.sort.column in names:
            order = Qt.SortOrder.DescendingOrder if spec.sort.descending else Qt.SortOrder.AscendingOrder
            header.setSortIndicator(names.index(spec.sort.column), order)
        header.setStretchLastSection(
            bool(first.columns)
            and not first.columns[-1].is_numeric
            and not first.page.rows[0].tones.get(len(names) - 1)
        )
        for index, column in enumerate(first.columns):
            longest = max((row.cells[index] for row in first.page.rows), key=len)
            title = max(map(width, column.title.split("\n"))) + (22 if column.name == spec.sort.column else 6)
            size = max(width(longest), title, 70 if column.name in spec.bars else 0) + (
                36 if first.page.rows[0].key and not index else 12
            )
            is_stretched = index == len(names) - 1 and header.stretchLastSection()
            header.resizeSection(index, min(size, 120 if is_stretched else self.width() // 3))

    def _fetch(self, offset: int) -> None:
        assert self.shown
        channel = f"table {self.name} {offset}"
        self.state.client.ask(channel, self.request(self.shown, offset), then=lambda got: self.model.add(got.page))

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

    def open_row(self, index: QModelIndex) -> None:
        if (row := self.model.row(index.row())) and row.jump:
            self.state.go(row.jump)

    def _selected_family(self) -> str:
        selection = self.state.selection
        if self.tab.follows_family and selection and selection.section == DEVICE:
            return selection.family if selection.family in self.state.overview.families else ""
        return ""

    def follow_selection(self) -> None:
        self.view.clearSelection()
        if self._selected_family() != self._family:
            self.refresh()
