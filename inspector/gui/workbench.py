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
_SHARES = {"Heatmap": 0.58, "Missing": 0.66, "Code": 0.82, "Sizes": 0.82, "Savings": 0.82, "Occupancy": 0.82}
_LARGE = "Code", "Sizes", "Savings", "Occupancy"
_USUAL_SHARE = 0.62
_LEAST_DETAILS = 7  # lines; with less room they are left out
_LINKS = "Links"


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


def _show_tab(tabs: QTabWidget, at: int, is_shown: bool) -> None:
    if tabs.isTabVisible(at) != is_shown:  # A call that changes nothing makes Qt forget that a layout is due.
        tabs.setTabVisible(at, is_shown)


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
        first = {"Heatmap": self.heatmap, "Kernels": of_code["Kernels"], "Spills": of_code["Spills"], "Code": self.code}
        self._link_views: dict[str, QWidget] = {"Missing": self.missing, "Grid": self.grid, **of_links}
        self.link_tabs = _tabs("Views of the links", self._link_views)
        self.link_tabs.setTabPosition(QTabWidget.TabPosition.South)
        self._views: dict[str, QWidget] = {**first, **of_code, _LINKS: self.link_tabs}
        self._others = {"Findings": self.findings, "Sources": self.sources, "Tree": self.tree, "Details": self.details}
        self.tabs = _tabs("Views", self._views)
        self._left = _splitter(Qt.Orientation.Vertical, [self.sources, self.tree], [90, 900])
        self._right = _splitter(Qt.Orientation.Vertical, [self.tabs, self.details], [600, 400])
        self.across = _splitter(Qt.Orientation.Horizontal, [self._left, self._right], [3800, 6200])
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
        for tabs in (self.tabs, self.link_tabs):
            tabs.currentChanged.connect(self._view_changed)
        self.heatmap.resized.connect(self._share_height)
        state.view_requested.connect(lambda title: self.reveal(title, takes_focus=False))
        state.client.changed.connect(self._adapt)

    def offers(self, title: str) -> bool:
        return self.tabs.isTabVisible(self.tabs.indexOf(self._views[title]))

    def reveal(self, title: str, takes_focus: bool = True) -> None:
        panel = {**self._views, **self._link_views, **self._others}[title]
        for tabs, page in (
            (self.link_tabs, panel),
            (self.tabs, self.link_tabs if title in self._link_views else panel),
        ):
            if tabs.indexOf(page) >= 0:
                _show_tab(tabs, tabs.indexOf(page), True)
                tabs.setCurrentWidget(page)
        if takes_focus:
            panel.show()
            panel.setFocus()

    def _adapt(self, overview: Overview) -> None:
        counts = {"Missing": overview.missing, "Unchecked": overview.unchecked}
        wanted = {title: panel.tab.needs in overview.has for title, panel in self.questions.items()}
        wanted["Heatmap"], wanted["Code"] = bool(overview.functions), {"binaries", "functions"} <= overview.has
        wanted["Grid"], wanted["Unchecked"] = "grids" in overview.has, bool(overview.unchecked)
        wanted["Missing"] = wanted["Hints"] = wanted[_LINKS] = True
        current = self._state.view
        for tabs, views in ((self.tabs, self._views), (self.link_tabs, self._link_views)):
            for at, title in enumerate(views):
                _show_tab(tabs, at, wanted[title])
                tabs.setTabText(at, f"{title} ({counts[title]:,})" if counts.get(title) else title)
        if overview.missing:
            self.tabs.setTabText(self.tabs.indexOf(self.link_tabs), f"Missing ({overview.missing:,})")
        self.reveal(current if wanted[current] else overview.first_view, takes_focus=False)

    def _view_changed(self) -> None:
        title = list(self._views)[self.tabs.currentIndex()]
        self._state.view = list(self._link_views)[self.link_tabs.currentIndex()] if title == _LINKS else title
        self._state.moved.emit()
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
        self.details.setVisible(whole - height >= _LEAST_DETAILS * self.fontMetrics().height() or view not in _LARGE)
        self._right.setSizes([height, whole - height])
