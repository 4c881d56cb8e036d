"""The heatmap, and the grid of a missing family."""

import os
import threading
from typing import Any

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QMenu, QWidget

from inspector.core.export.cells import printable
from inspector.core.export.files import write_file
from inspector.core.model.address import DEVICE, FAMILY, MISSING, OPERATION, Address, AxisKey
from inspector.core.model.errors import InputError
from inspector.core.questions.wording import UNREADABLE
from inspector.engine.messages import (
    Cells,
    Exportable,
    GetAddress,
    GetCell,
    GetMap,
    HasSiblings,
    Map,
    MapKind,
    MapSpec,
)
from inspector.gui.panels.panel import Panel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls
from inspector.gui.widgets.heat_image import image_bytes
from inspector.gui.widgets.heat_view import HeatView, Legend


class MapPanel(Panel):
    def __init__(self, state: ViewState, name: str, kind: MapKind) -> None:
        self.view = HeatView()
        super().__init__(state, name, self.view)
        self._kind = kind
        self.spec = self._shown = MapSpec("")
        self._is_following = False
        self._legend = Legend(self.view)
        self.body.addWidget(self._legend)
        self.view.selectionModel().currentChanged.connect(self._moved)

    def exported(self) -> Exportable:
        return Cells(self._kind, self._shown)

    def refresh(self, keep_view: bool = False) -> None:
        spec = self.spec = self.spec._replace(query=self.state.query)
        self.state.client.ask(
            self.name, GetMap(Cells(self._kind, spec)), then=lambda picture: self._arrived(spec, picture)
        )

    def _arrived(self, spec: MapSpec, picture: Map) -> None:
        self._shown = spec
        self.show_picture(picture)
        self._mark_selection()

    def show_picture(self, picture: Map) -> None:
        self.view.show_picture(picture)
        self.show_empty(picture.empty)
        self._legend.setVisible(not picture.empty)
        self._legend.update()

    def _mark_selection(self) -> None:
        def found(cell: int | None) -> None:
            self._is_following = True
            self.view.setCurrentIndex(QModelIndex() if cell is None else self.view.index_of(cell))
            self._is_following = False

        if self.state.selection and self.view.picture.rows:
            self.state.client.ask(
                f"{self.name} cell", GetCell(Cells(self._kind, self._shown), self.state.selection), then=found
            )

    def follow_selection(self) -> None:
        selection = self.state.selection
        if selection and self.leads_elsewhere(selection):
            self._turn_to(selection)
        else:
            self._mark_selection()

    def _turn_to(self, address: Address) -> None:
        self.spec = MapSpec("", self.view.picture.spec.metric, address.family)
        self.refresh()

    def leads_elsewhere(self, selection: Address) -> bool:
        """Whether to turn to the selection's family."""
        raise NotImplementedError

    def _moved(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_following:
            self.choose(index)

    def choose(self, index: QModelIndex, drill: bool = False) -> None:
        def found(address: Address | None) -> None:
            self.state.select(address, self)
            if drill and address:
                channel = f"{self.name} choice"
                self.state.client.ask(
                    channel, HasSiblings(address), then=lambda has: self._turn_to(address) if has else None
                )

        self.state.client.forget(f"{self.name} cell")
        self.state.client.ask(
            f"{self.name} choice", GetAddress(Cells(self._kind, self._shown), self.view.cell_of(index)), then=found
        )


class HeatmapPanel(MapPanel):
    resized = Signal()  # Its picture needs another height.

    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "Heatmap", MapKind.HEATMAP)
        self.back_button = controls.button("‹ All families", "Back to all families (Backspace)", self.back)
        self.metric_box = controls.chooser(
            "Metric", lambda: self._set(metric=self.metric_box.currentData(), cell=""), width=12
        )
        self.down_box = controls.chooser("Rows", lambda: self._set(down=self._axis(self.down_box)), width=14)
        self.across_box = controls.chooser("Columns", lambda: self._set(across=self._axis(self.across_box)), width=14)
        cells = {"worst": "Worst", "mean": "Mean", "total": "Total"}
        self.cell_box = controls.chooser(
            "What a cell shows", lambda: self._set(cell=self.cell_box.currentData()), cells, 5
        )
        self.image_button = controls.button("Image…", "Save the heatmap as PNG or SVG", self.save_image)
        self._family = controls.ElidedLabel()
        self._trail = QWidget()
        trail = QHBoxLayout(self._trail)
        trail.setContentsMargins(6, 0, 6, 2)
        trail.addWidget(self.back_button)
        trail.addWidget(self._family, 1)
        self.body.insertWidget(1, self._trail)
        self.lead_with(self.metric_box, self.cell_box, self.down_box, self.across_box)
        self.end_with(self.image_button)
        self.view.clicked.connect(self._drill)
        self.view.activated.connect(self._drill)
        self.view.verticalHeader().sectionClicked.connect(lambda row: self._drill(self.view.model().index(row, 0)))
        QShortcut(QKeySequence("Backspace"), self, self.back, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._was_comparing = False

    def wanted_height(self) -> int:
        rows = len(self.view.picture.rows) + 2.2
        bars = 3 if self._trail.isVisibleTo(self) else 2
        return int(rows * self.view.verticalHeader().defaultSectionSize()) + bars * (
            self.export_button.sizeHint().height() + 5
        )

    def add_to_menu(self, menu: QMenu) -> None:
        menu.addAction("Save as Image…", self.save_image)

    def _axis(self, box: QComboBox) -> AxisKey:
        return list(self.view.picture.axes)[box.currentIndex()]

    def _set(self, **fields: Any) -> None:
        self.spec = self.spec._replace(**fields)
        self.refresh()

    def refresh(self, keep_view: bool = False) -> None:
        if self.state.overview.comparing != self._was_comparing or not self.state.overview.sources:
            self._was_comparing, self.spec = self.state.overview.comparing, MapSpec("")
        super().refresh()

    def back(self) -> None:
        self._set(family=None, down=None, across=None)

    def _drill(self, index: QModelIndex) -> None:
        self.choose(index, drill=self.view.picture.spec.down in (FAMILY, OPERATION))

    def leads_elsewhere(self, selection: Address) -> bool:
        shown = self.view.picture.spec.family
        return shown is not None and selection.section == DEVICE and selection.family != shown

    def show_picture(self, picture: Map) -> None:
        super().show_picture(picture)
        spec = picture.spec
        self._trail.setVisible(spec.family is not None)
        self.back_button.setVisible(picture.has_other_families)
        with QSignalBlocker(self.cell_box):
            self.cell_box.setCurrentIndex(max(self.cell_box.findData(spec.cell), 0))
        self._family.show_text(printable(spec.family or ""))
        self.image_button.setEnabled(not picture.empty)
        for combo, choices, current in (
            (self.metric_box, picture.metrics, spec.metric),
            (self.down_box, picture.axes, spec.down),
            (self.across_box, picture.axes, spec.across),
        ):
            controls.fill(combo, choices, current)
            combo.setVisible(bool(choices) and bool(self.state.overview.functions))
        self.cell_box.setVisible(picture.scale != "plain" and not picture.empty)
        self.resized.emit()

    def save_image(self) -> None:
        """The picture is asked for anew, as the panel may be hidden or still show an earlier one."""
        if self.state.may_save():
            spec = self.spec._replace(query=self.state.query)
            self.state.client.ask("image", GetMap(Cells(self._kind, spec)), then=self._save_image)

    def _save_image(self, picture: Map) -> None:
        font, palette, state = self.font(), self.palette(), self.state
        path = controls.ask_save_path(self, "heatmap.png", "Images (*.png *.svg)") if picture.rows else ""
        inputs = [source.path for source in state.overview.sources]
        is_partial = any(source.problems for source in state.overview.sources)
        flaw = UNREADABLE if is_partial else None

        def save() -> None:
            try:
                write_file(path, [image_bytes(picture, font, palette, path.lower().endswith(".svg"))], inputs, flaw)
                state.said.emit(f"Saved {os.path.basename(path)}.")
            except InputError as error:
                state.client.failed.emit(str(error))

        if path:
            threading.Thread(target=save).start()


class GridPanel(MapPanel):
    def __init__(self, state: ViewState) -> None:
        super().__init__(state, "Grid", MapKind.GRID)

    def refresh(self, keep_view: bool = False) -> None:
        selection = self.state.selection
        if selection and selection.section == MISSING:
            self.spec = MapSpec("", family=selection.family)
        super().refresh()

    def leads_elsewhere(self, selection: Address) -> bool:
        return selection.section == MISSING and selection.family != self.view.picture.spec.family

    def show_picture(self, picture: Map) -> None:
        super().show_picture(picture)
        self.summary.show_text(picture.title)
