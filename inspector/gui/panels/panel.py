"""What every panel has: a row of controls, content or the reason that there is none, and export."""

import os

from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSizePolicy, QStackedLayout, QVBoxLayout, QWidget

from inspector.core.export.text import elided
from inspector.core.model.phrases import counted, first_of
from inspector.engine.messages import Export, Exportable
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls

_MOST_LINES, _LONGEST_CONCLUSION = 6, 420


class Panel(QWidget):
    """A hidden panel asks the engine nothing until it is shown."""

    def __init__(self, state: ViewState, name: str, content: QWidget) -> None:
        super().__init__()
        self.state, self.name = state, name
        self._is_stale = False
        content.setAccessibleName(name)
        content.setMinimumHeight(2 * self.fontMetrics().height())
        self.setFocusProxy(content)
        self.summary = controls.ElidedLabel()
        self.message = controls.plain_label(muted=True)
        self.message.setWordWrap(True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.message.setContentsMargins(24, 0, 24, 0)
        self.export_button = controls.button("Export…", f"Export {name} as CSV", self.export)
        self._toolbar = QHBoxLayout()
        self._toolbar.setContentsMargins(6, 2, 2, 2)
        self._toolbar.setSpacing(6)
        self._toolbar.addWidget(self.summary, 1)
        self._toolbar.addWidget(self.export_button)
        self.conclusion = controls.plain_label()
        self.conclusion.setWordWrap(True)
        self.conclusion.setContentsMargins(8, 0, 8, 4)
        self.conclusion.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.conclusion.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.conclusion.hide()
        self.content = QWidget()
        self._stack = QStackedLayout(self.content)
        self._stack.addWidget(content)
        self._stack.addWidget(self.message)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(0)
        self.body.addLayout(self._toolbar)
        self.body.addWidget(self.conclusion)
        self.body.addWidget(self.content, 1)
        state.refreshed.connect(self._refreshed)
        state.selected.connect(self._selected)

    def lead_with(self, *controls: QWidget) -> None:
        for index, control in enumerate(controls):
            self._toolbar.insertWidget(index, control)

    def end_with(self, *controls: QWidget) -> None:
        for control in controls:
            self._toolbar.insertWidget(self._toolbar.count() - 1, control)

    def show_conclusion(self, text: str) -> None:
        """A long one is cut to a few lines, and is whole in its tooltip."""
        lines = first_of(text.splitlines(), _MOST_LINES, "…")
        self.conclusion.setText(elided(" ".join(line.strip() for line in lines), _LONGEST_CONCLUSION))
        self.conclusion.setToolTip(controls.tooltip(text))
        self.conclusion.setVisible(bool(text))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.add_to_menu(menu)
        menu.addSeparator()
        self.state.menu_requested.emit(menu)
        menu.addSeparator()
        menu.addAction(f"Export {self.name} as CSV…", self.export).setEnabled(self.export_button.isEnabled())
        menu.popup(event.globalPos())

    def add_to_menu(self, menu: QMenu) -> None:
        """The entries that only this panel has."""

    def show_empty(self, why: str) -> None:
        """With no reason, the content is shown."""
        self.message.setText(why)
        self._stack.setCurrentIndex(int(bool(why)))
        self.export_button.setEnabled(not why)

    def _refreshed(self, keep_view: bool) -> None:
        self._is_stale = not self.isVisible()
        if not self._is_stale:
            self.refresh(keep_view)

    def _selected(self, origin: QWidget) -> None:
        if origin is not self and self.isVisible():
            self.follow_selection()

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._refreshed(False)
        else:
            self.follow_selection()

    def refresh(self, keep_view: bool) -> None:
        raise NotImplementedError

    def follow_selection(self) -> None:
        """The selection has changed in another panel."""

    def exported(self) -> Exportable:
        """What the panel shows."""
        raise NotImplementedError

    def export(self, what: Exportable | None = None) -> None:
        if not self.state.may_save():
            return
        if path := controls.ask_save_path(self, f"{self.name.lower().replace(' ', '-')}.csv", "CSV (*.csv)"):

            def done(rows: int) -> None:
                self.state.said.emit(f"Exported {counted(rows, 'row')} to {os.path.basename(path)}.")

            self.state.said.emit("Exporting…")
            self.state.client.ask(f"export {path}", Export(path, what or self.exported()), then=done)
