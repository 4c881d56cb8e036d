"""What every panel has: a row of controls, content or the reason that there is none, and export."""

import os
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QStackedLayout, QVBoxLayout, QWidget

from inspector.core.analysis.advice import counted
from inspector.engine.messages import FILES
from inspector.gui import widgets
from inspector.gui.shared import Shared


class Panel(QWidget):
    """A hidden panel asks the engine nothing until it is shown."""

    def __init__(self, shared: Shared, name: str, content: QWidget) -> None:
        super().__init__()
        self.shared, self.name = shared, name
        self._is_stale = False
        content.setAccessibleName(name)
        content.setMinimumHeight(2 * self.fontMetrics().height())
        self.setFocusProxy(content)
        self.summary = widgets.ElidedLabel()
        self.message = widgets.plain_label(muted=True)
        self.message.setWordWrap(True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.message.setContentsMargins(24, 0, 24, 0)
        self.export_button = widgets.button("Export…", f"Export {name} as CSV", self.export)
        self.controls = QHBoxLayout()
        self.controls.setContentsMargins(6, 2, 2, 2)
        self.controls.setSpacing(6)
        self.controls.addWidget(self.summary, 1)
        self.controls.addWidget(self.export_button)
        self._stack = QStackedLayout()
        self._stack.addWidget(content)
        self._stack.addWidget(self.message)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(0)
        self.body.addLayout(self.controls)
        self.body.addLayout(self._stack, 1)
        shared.refreshed.connect(self._refreshed)
        shared.selected.connect(self._selected)

    def lead_with(self, *controls: QWidget) -> None:
        for index, control in enumerate(controls):
            self.controls.insertWidget(index, control)

    def end_with(self, *controls: QWidget) -> None:
        for control in controls:
            self.controls.insertWidget(self.controls.count() - 1, control)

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

    def exported(self) -> tuple[str, tuple[Any, ...]]:
        """The engine's view that gives what the panel shows as a table, and its arguments."""
        raise NotImplementedError

    def export(self, what: tuple[str, tuple[Any, ...]] | None = None) -> None:
        if not self.shared.may_save():
            return
        if path := widgets.ask_save_path(self, f"{self.name.lower().replace(' ', '-')}.csv", "CSV (*.csv)"):

            def done(rows: int) -> None:
                self.shared.said.emit(f"Exported {counted(rows, 'row')} to {os.path.basename(path)}.")

            self.shared.said.emit("Exporting…")
            self.shared.client.ask(f"export {path}", "export", path, *(what or self.exported()), then=done, lane=FILES)
