"""Arranges the panels. Each gets the room that its content needs, and none is shown that has nothing to say."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSpinBox, QSplitter, QTabWidget, QVBoxLayout, QWidget

from inspector.core.questions import registry
from inspector.engine.messages import Overview
from inspector.gui.panels import pictured
from inspector.gui.panels.code import CodePanel
from inspector.gui.panels.details import DetailsPanel
from inspector.gui.panels.findings import FindingsPanel
from inspector.gui.panels.maps import GridPanel, HeatmapPanel
from inspector.gui.panels.missing import MissingPanel
from inspector.gui.panels.question import QuestionPanel
from inspector.gui.panels.sources import SourcesPanel
from inspector.gui.panels.tree import TreePanel
from inspector.gui.view_state import ViewState

# Of the right side's height. The details get the rest.
_SHARES = {"Heatmap": 0.58, "Missing": 0.6, "Code": 0.9, "Sizes": 0.85, "Savings": 0.85, "Occupancy": 0.8}
_USUAL_SHARE = 0.62


def _splitter(orientation: Qt.Orientation, parts: list[QWidget], sizes: list[int]) -> QSplitter:
    splitter = QSplitter(orientation)
    splitter.setChildrenCollapsible(False)
    for part in parts:
        splitter.addWidget(part)
    splitter.setSizes(sizes)
    return splitter


class Workbench(QWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.findings, self.sources, self.tree = FindingsPanel(state), SourcesPanel(state), TreePanel(state)
        self.heatmap, self.code, self.details = HeatmapPanel(state), CodePanel(state), DetailsPanel(state)
        self.missing, self.grid = MissingPanel(state), GridPanel(state)
        self.details.fix_requested.connect(self.missing.copy_fix)
        self.questions = {
            tab.title: pictured.BY_TITLE.get(tab.title, QuestionPanel)(state, tab) for tab in registry.tabs()
        }
        block_size = self.questions["Occupancy"].fields["block_size"]
        assert isinstance(block_size, QSpinBox)
        block_size.valueChanged.connect(state.set_block_size)  # It holds for the heatmap and the filter too.
        of_links = {title: panel for title, panel in self.questions.items() if panel.tab.is_about_links}
        of_code = {title: panel for title, panel in self.questions.items() if title not in of_links}
        self._views: dict[str, QWidget] = {
            "Heatmap": self.heatmap, "Kernels": of_code["Kernels"], "Spills": of_code["Spills"], "Code": self.code,
            **of_code, "Missing": self.missing, "Grid": self.grid, **of_links,
        }  # fmt: skip
        self._others = {"Findings": self.findings, "Sources": self.sources, "Tree": self.tree, "Details": self.details}
        self.tabs = QTabWidget()
        self.tabs.setDocumentMode(True)
        self.tabs.setAccessibleName("Views")
        for title, panel in self._views.items():
            self.tabs.addTab(panel, title)
        self._left = _splitter(Qt.Orientation.Vertical, [self.sources, self.tree], [90, 900])
        self._right = _splitter(Qt.Orientation.Vertical, [self.tabs, self.details], [600, 400])
        self.across = _splitter(Qt.Orientation.Horizontal, [self._left, self._right], [3900, 6100])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.findings)
        layout.addWidget(self.across, 1)
        self._chosen_shares: dict[str, float] = {}  # by view, where the user has moved the divider
        if isinstance(saved := QSettings().value("layout/sides"), QByteArray):
            self.across.restoreState(saved)
        self.across.splitterMoved.connect(lambda: QSettings().setValue("layout/sides", self.across.saveState()))
        self._right.splitterMoved.connect(self._remember_share)
        self.tabs.currentChanged.connect(self._view_changed)
        self.heatmap.resized.connect(self._share_height)
        state.view_requested.connect(lambda title: self.reveal(title, takes_focus=False))
        state.client.changed.connect(self._adapt)

    def offers(self, title: str) -> bool:
        return self.tabs.isTabVisible(self.tabs.indexOf(self._views[title]))

    def reveal(self, title: str, takes_focus: bool = True) -> None:
        panel = self._views.get(title) or self._others[title]
        if title in self._views:
            self.tabs.setTabVisible(self.tabs.indexOf(panel), True)
            self.tabs.setCurrentWidget(panel)
        if takes_focus:
            panel.setFocus()

    def _adapt(self, overview: Overview) -> None:
        counts = {"Missing": overview.missing, "Unchecked": overview.unchecked}
        wanted = {title: panel.tab.needs in overview.has for title, panel in self.questions.items()}
        wanted.update(
            Heatmap=bool(overview.functions), Code={"binaries", "functions"} <= overview.has, 
            Grid="grids" in overview.has,
            Missing=bool(overview.missing) or not overview.functions, Unchecked=bool(overview.unchecked),
            Hints=bool(overview.sources) and (bool(overview.missing) or "binaries" in overview.has),
        )  # fmt: skip
        current = self._state.view
        for at, title in enumerate(self._views):
            self.tabs.setTabVisible(at, wanted[title])
            self.tabs.setTabText(at, f"{title} ({counts[title]:,})" if counts.get(title) else title)
        self.tabs.tabBar().adjustSize()
        self.tabs.setDocumentMode(True)  # This lays the tabs out again, which showing and hiding them does not.
        self.reveal(current if wanted[current] else overview.first_view, takes_focus=False)

    def _view_changed(self, index: int) -> None:
        self._state.view = list(self._views)[index]
        self._share_height()

    def _remember_share(self) -> None:
        self._chosen_shares[self._state.view] = self._right.sizes()[0] / max(self._right.height(), 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()

    def _share_height(self) -> None:
        view, whole = self._state.view, max(self._right.height(), 100)
        height = int(whole * self._chosen_shares.get(view, _SHARES.get(view, _USUAL_SHARE)))
        if view == "Heatmap" and view not in self._chosen_shares and self.heatmap.view.picture.rows:
            height = min(height, self.heatmap.wanted_height() + self.tabs.tabBar().height())
        self._right.setSizes([height, whole - height])
