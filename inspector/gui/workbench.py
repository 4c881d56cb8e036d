"""All the panels, side by side."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QComboBox, QSpinBox, QSplitter, QTabWidget, QWidget

from inspector.core.gpus import MODELS
from inspector.engine.messages import Overview
from inspector.gui import widgets
from inspector.gui.details_panel import DetailsPanel
from inspector.gui.map_panels import GridPanel, HeatmapPanel
from inspector.gui.missing_panel import MissingPanel
from inspector.gui.shared import Shared
from inspector.gui.sources_panel import SourcesPanel
from inspector.gui.table_panel import TablePanel
from inspector.gui.tree_panel import TreePanel

_SIZE_GROUPINGS = {
    "family": "By family", "kernel": "By function", "arch": "By architecture", "category": "By category",
    "source": "By source", "member": "By member", "duplicates": "Duplicates",
}  # fmt: skip
# How the heatmap and the missing symbols share their height at first, by whether each has anything to show.
_SHARES = {(True, False): [880, 120], (False, True): [100, 900], (True, True): [500, 500], (False, False): [500, 500]}


def _splitter(orientation: Qt.Orientation, parts: list[QWidget], sizes: list[int]) -> QSplitter:
    splitter = QSplitter(orientation)
    splitter.setChildrenCollapsible(False)
    for part in parts:
        splitter.addWidget(part)
    splitter.setSizes(sizes)
    return splitter


def _tabs(name: str, pages: dict[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget()
    tabs.setDocumentMode(True)
    tabs.setAccessibleName(name)
    for title, page in pages.items():
        tabs.addTab(page, title)
    return tabs


class Workbench(QSplitter):
    def __init__(self, shared: Shared) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._shared = shared
        self.sources = SourcesPanel(shared)
        self.tree = TreePanel(shared)
        self.heatmap = HeatmapPanel(shared)
        self.missing = MissingPanel(shared)
        self.details = DetailsPanel(shared)
        self.grid = GridPanel(shared)
        self.details.fix_requested.connect(self.missing.copy_fix)
        self.spills = TablePanel(shared, "Spills", "spills")
        self.unchecked = TablePanel(shared, "Unchecked symbols", "unchecked")
        self.hints = TablePanel(shared, "Hints", "hints")
        self.occupancy, self.compat = self._occupancy(), self._compat()
        self.sizes_table = self._grouped("Sizes", "sizes", _SIZE_GROUPINGS)
        self.changes = self._grouped("Changes", "changes", {"function": "By function", "family": "By family"})
        self.upper_tabs = _tabs("Views of the device code", {
            "Heatmap": self.heatmap, "Spills": self.spills, "Occupancy": self.occupancy, "Sizes": self.sizes_table,
            "Will it run?": self.compat, "Changes": self.changes,
        })  # fmt: skip
        self.lower_tabs = _tabs("Views of the missing symbols", {
            "Missing": self.missing, "Grid": self.grid, "Unchecked": self.unchecked, "Hints": self.hints,
        })  # fmt: skip
        self._left = _splitter(Qt.Orientation.Vertical, [self.sources, self.tree, self.details], [90, 520, 390])
        self._right = _splitter(Qt.Orientation.Vertical, [self.upper_tabs, self.lower_tabs], [500, 500])
        self.setChildrenCollapsible(False)
        self.addWidget(self._left)
        self.addWidget(self._right)
        self.setSizes([4800, 5200])
        self._content = True, True
        for key, splitter in self._remembered().items():
            self._restore(key, splitter)
            splitter.splitterMoved.connect(self._remember_layout)
        shared.client.changed.connect(self._adapt)

    def _occupancy(self) -> TablePanel:
        shared = self._shared
        panel = TablePanel(shared, "Occupancy", "occupancy")
        self.block_size = QSpinBox(minimum=1, maximum=1024, singleStep=32, value=256, suffix=" threads a block")
        self.block_size.setKeyboardTracking(False)
        self.block_size.setAccessibleName("Block size")
        self.block_size.valueChanged.connect(shared.set_block_size)
        panel.lead_with(self.block_size)
        return panel

    def _compat(self) -> TablePanel:
        self.gpu = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.gpu.setAccessibleName("GPU")
        self.gpu.setToolTip("A model, or an architecture such as sm_89 or gfx90a")
        self.gpu.addItems(list(MODELS))
        self.gpu.setCurrentText(str(QSettings().value("gpu", "H100")))
        panel = TablePanel(self._shared, "GPU support", "compat", self.gpu.currentText)
        self.gpu.currentTextChanged.connect(lambda: panel.refresh())
        self.gpu.textActivated.connect(lambda gpu: QSettings().setValue("gpu", gpu))
        panel.lead_with(self.gpu)
        return panel

    def _grouped(self, name: str, source: str, groupings: dict[str, str]) -> TablePanel:
        combo = widgets.chooser(f"Grouping of {name.lower()}", lambda: panel.refresh(), groupings, width=12)
        panel = TablePanel(self._shared, name, source, combo.currentData)
        panel.lead_with(combo)
        return panel

    def reveal(self, panel: QWidget) -> None:
        for tabs in (self.upper_tabs, self.lower_tabs):
            if tabs.indexOf(panel) >= 0:
                tabs.setCurrentWidget(panel)
        panel.setFocus()

    def _adapt(self, overview: Overview) -> None:
        for panel, title, count in (
            (self.missing, "Missing", overview.missing),
            (self.unchecked, "Unchecked", overview.unchecked),
        ):
            self.lower_tabs.setTabText(self.lower_tabs.indexOf(panel), f"{title} ({count:,})" if count else title)
        for page, count in ((self.grid, overview.missing), (self.unchecked, overview.unchecked)):
            if not count and self.lower_tabs.currentWidget() is page:
                self.lower_tabs.setCurrentIndex(0)
            self.lower_tabs.setTabVisible(self.lower_tabs.indexOf(page), bool(count))
        content = bool(overview.functions), bool(overview.missing)
        if content != self._content and overview.sources:
            self._content = content
            self._share_height()

    def _share_height(self) -> None:
        self._right.setSizes([share * 10 for share in _SHARES[self._content]])
        self._restore(list(self._remembered())[-1], self._right)

    def _remembered(self) -> dict[str, QSplitter]:
        """The right side is remembered apart for each kind of content."""
        return {
            "layout/across": self,
            "layout/left": self._left,
            "layout/right-{:d}{:d}".format(*self._content): self._right,
        }

    def _restore(self, key: str, splitter: QSplitter) -> None:
        if isinstance(state := QSettings().value(key), QByteArray):
            splitter.restoreState(state)

    def _remember_layout(self) -> None:
        for key, splitter in self._remembered().items():
            QSettings().setValue(key, splitter.saveState())
