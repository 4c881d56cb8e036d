"""The open files."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QStyle, QTreeWidget, QTreeWidgetItem

from inspector.core.export.cells import printable
from inspector.engine.messages import Change, Jump, Overview, SourceInfo
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls, theme

_CLOSE = 2  # the column
_MOST_SHOWN = 500


class SourcesPanel(QTreeWidget):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.setAccessibleName("Sources")
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setMinimumHeight(self.fontMetrics().height() + 8)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(10)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.header().resizeSection(_CLOSE, 22)
        self.customContextMenuRequested.connect(self._show_menu)
        self.itemClicked.connect(lambda item, column: self.close_chosen() if column == _CLOSE else None)
        self.itemActivated.connect(lambda: self._narrow(self.chosen()))
        QShortcut(QKeySequence("Del"), self, self.close_chosen, context=Qt.ShortcutContext.WidgetShortcut)
        state.client.changed.connect(self.show_overview)

    def show_overview(self, overview: Overview) -> None:
        self.clear()
        for source in overview.sources[:_MOST_SHOWN]:
            side = "" if not overview.comparing else "Old: " if source.is_baseline else "New: "
            item = QTreeWidgetItem(self, [side + printable(source.label), source.description, "✕"])
            lines = [
                source.label if self._state.client.scratch.holds(source.path) else source.path,
                source.description,
                *source.problems,
            ]
            for column, text in enumerate(["\n".join(map(printable, lines))] * 2 + ["Close"]):
                item.setToolTip(column, controls.tooltip(text))
            item.setForeground(1, theme.muted())
            if source.problems:
                item.setIcon(0, self.style().standardIcon(QStyle.StandardPixmap.SP_MessageBoxWarning))
        if (more := len(overview.sources) - _MOST_SHOWN) > 0:
            QTreeWidgetItem(self, [f"and {more:,} more"]).setDisabled(True)
        self.header().resizeSection(0, min(self.sizeHintForColumn(0) + 12, 300))
        row = max(self.sizeHintForRow(0), self.fontMetrics().height() + 2)
        self.setMaximumHeight(min(max(len(overview.sources), 1), 12) * row + 8)

    def chosen(self) -> list[SourceInfo]:
        """Those selected or, if none is, the last one opened."""
        sources = self._state.overview.sources
        return [sources[self.indexOfTopLevelItem(item)] for item in self.selectedItems()] or sources[-1:]

    def _narrow(self, sources: list[SourceInfo]) -> None:
        self._state.go(Jump(query=f'source:"{"|".join(source.label for source in sources)}"'))

    def close_chosen(self) -> None:
        if chosen := self.chosen():
            self._state.client.change(Change(close=[source.path for source in chosen]))

    def _show_menu(self, point: QPoint) -> None:
        paths, client = [source.path for source in self.chosen()], self._state.client
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Show Only Its Functions", lambda: self._narrow(self.chosen()))
        menu.addAction("Reload", lambda: client.change(Change(open=paths)))
        compare = menu.addAction("Compare With This as the Old Build", lambda: client.change(Change(baseline=paths)))
        compare.setEnabled(len(paths) < len(self._state.overview.sources))
        menu.addAction("Close", self.close_chosen)
        menu.popup(self.viewport().mapToGlobal(point))
