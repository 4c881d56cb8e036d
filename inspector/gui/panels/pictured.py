"""The questions whose panels have more than a table."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox

from inspector.core.questions.question import Tab
from inspector.engine.messages import CodeOf, Exportable, GetCurves, GetSlowTablePage, TablePage, TableSpec
from inspector.gui.panels.question import QuestionPanel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls
from inspector.gui.widgets.curves import Curves
from inspector.gui.widgets.treemap import Treemap

_INSIDE = {"binary": "family", "source": "family", "member": "family", "arch": "family", "family": "kernel"}


class SizesPanel(QuestionPanel):
    """Opening a part narrows the filter to it, and groups what is inside."""

    def __init__(self, state: ViewState, tab: Tab) -> None:
        self.treemap = Treemap()
        super().__init__(state, tab, self.treemap)
        self._trail: list[tuple[str, str]] = []  # the filters and groupings that led here
        self.up_button = controls.button("‹ Up", "Back out of this part", state.back)
        self.up_button.hide()
        self.lead_with(self.up_button)
        self.treemap.chosen.connect(lambda row: self.open_row(self.model.index(row, 0)))

    def _group_by(self, by: str) -> None:
        box = self.fields["by"]
        assert isinstance(box, QComboBox)
        box.setCurrentIndex(box.findData(by))

    def open_row(self, index: QModelIndex) -> None:
        row, by = self.model.row(index.row()), self.question.values["by"]
        self.view.setCurrentIndex(index)
        if row and row.jump:
            self._trail.append((self.state.query, by))
            self.state.go(row.jump)
            self._group_by(_INSIDE.get(by, "family"))

    def refresh(self, keep_view: bool = False) -> None:
        if self._trail and self._trail[-1][0] == self.state.query:
            self._group_by(self._trail.pop()[1])
        self.up_button.setVisible(bool(self._trail))
        super().refresh()

    def show_page(self, spec: TableSpec, first: TablePage) -> None:
        super().show_page(spec, first)
        named = [at for at, column in enumerate(first.columns) if not column.is_numeric]
        self.treemap.show_tiles(
            [(" · ".join(row.cells[at] for at in named), row.weight) for row in first.page.rows], first.weight
        )


class OccupancyPanel(QuestionPanel):
    def __init__(self, state: ViewState, tab: Tab) -> None:
        self.curves = Curves()
        super().__init__(state, tab, self.curves)
        state.selected.connect(self._draw)

    def refresh(self, keep_view: bool = False) -> None:
        super().refresh()
        self._draw()

    def _draw(self) -> None:
        if self.state.selection and self.isVisible():
            values = self.question.values
            request = GetCurves(
                CodeOf(self.state.query, self.state.selection), values["block_size"], values["dynamic_shared_bytes"]
            )
            self.state.client.ask("curves", request, then=lambda found: self.curves.show_curves(*found))


class SavingsPanel(QuestionPanel):
    """Ticked cuts are priced together, as they overlap."""

    request = GetSlowTablePage

    def __init__(self, state: ViewState, tab: Tab) -> None:
        super().__init__(state, tab)
        self._advice = controls.plain_label(muted=True)
        self._advice.setWordWrap(True)
        self._advice.setContentsMargins(8, 3, 8, 3)
        self.body.addWidget(self._advice)
        self._first: TablePage | None = None
        self.view.clicked.connect(lambda index: None if index.column() else self._tick(index))
        self.view.selectionModel().currentRowChanged.connect(self._advise)
        QShortcut(
            QKeySequence("Space"),
            self.view,
            lambda: self._tick(self.view.currentIndex()),
            context=Qt.ShortcutContext.WidgetShortcut,
        )

    def exported(self) -> Exportable:
        assert self.shown
        return self.shown._replace(question=self.shown.question.having(pick=tuple(sorted(self.model.ticked))))

    def show_page(self, spec: TableSpec, first: TablePage) -> None:
        super().show_page(spec, first)
        self._first = first
        self.model.ticked &= {row.key for row in first.page.rows}
        self.summary.show_text("Tick cuts to price them together." if first.columns else "")
        self._advise(self.model.index(0, 0))
        self._total()

    def _advise(self, index: QModelIndex) -> None:
        row = self.model.row(index.row()) if index.isValid() else None
        self._advice.setText(row.tooltip.replace("\n", " Cost: ") if row else "")

    def _tick(self, index: QModelIndex) -> None:
        if index.isValid() and (row := self.model.row(index.row())):
            self.model.ticked ^= {row.key}
            self.view.viewport().update()
            self._total()

    def _total(self) -> None:
        self.state.client.forget("total")
        spec = self.exported()
        if self.model.ticked and isinstance(spec, TableSpec):
            self.show_conclusion("Pricing them together…")
            self.state.client.ask(
                "total", self.request(spec, 0), lambda page: self.show_conclusion(page.summary), self.show_conclusion
            )
        elif self._first:
            self.show_conclusion(self._first.summary)


class CompatPanel(QuestionPanel):
    """A cell of the matrix leads to the kernels on that GPU."""

    def open_row(self, index: QModelIndex) -> None:
        column, box = self.model.columns[index.column()].name, self.fields["gpu"]
        if column.startswith(("sm_", "gfx")) and isinstance(box, QComboBox):
            box.setCurrentText(column)
        else:
            super().open_row(index)


BY_TITLE: dict[str, type[QuestionPanel]] = {
    "Sizes": SizesPanel, "Occupancy": OccupancyPanel, "Savings": SavingsPanel, "Will it run?": CompatPanel,
}  # fmt: skip
