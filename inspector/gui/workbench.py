"""All the panels, side by side."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QSpinBox, QSplitter, QTabWidget, QWidget

from inspector.core.questions import registry
from inspector.engine.messages import Overview
from inspector.gui.panels.details import DetailsPanel
from inspector.gui.panels.maps import GridPanel, HeatmapPanel
from inspector.gui.panels.missing import MissingPanel
from inspector.gui.panels.question import QuestionPanel
from inspector.gui.panels.sources import SourcesPanel
from inspector.gui.panels.tree import TreePanel
from inspector.gui.view_state import ViewState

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
    def __init__(self, state: ViewState) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._state = state
        self.sources = SourcesPanel(state)
        self.tree = TreePanel(state)
        self.heatmap = HeatmapPanel(state)
        self.missing = MissingPanel(state)
        self.details = DetailsPanel(state)
        self.grid = GridPanel(state)
        self.details.fix_requested.connect(self.missing.copy_fix)
        self.questions = {tab.title: QuestionPanel(state, tab) for tab in registry.tabs()}
        self.unchecked = self.questions["Unchecked"]
        block_size = self.questions["Occupancy"].fields["block_size"]
        assert isinstance(block_size, QSpinBox)
        block_size.valueChanged.connect(state.set_block_size)  # It holds for the heatmap and the filter too.
        upper = {title: panel for title, panel in self.questions.items() if not panel.tab.is_about_links}
        lower = {title: panel for title, panel in self.questions.items() if panel.tab.is_about_links}
        self.upper_tabs = _tabs("Views of the device code", {"Heatmap": self.heatmap, **upper})
        self.lower_tabs = _tabs("Views of the missing symbols", {"Missing": self.missing, "Grid": self.grid, **lower})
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
        state.client.changed.connect(self._adapt)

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
