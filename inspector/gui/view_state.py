"""The one filter and the one selection that all panels share."""

from PySide6.QtCore import QObject, Signal

from inspector.core.model.address import Address
from inspector.engine.messages import Overview, Session, SetBlockSize
from inspector.gui.client import Client


class ViewState(QObject):
    refreshed = Signal(bool)  # the data or the filter has changed; True if open branches should stay as they are
    selected = Signal(object)  # the panel in which the selection was made
    said = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.client = Client(self)
        self.query = ""
        self.selection: Address | None = None
        self.overview = Overview([])
        self.session = Session()  # as it was when the last job had finished
        self.block_size = 0
        self._has_chosen = False
        self._shown_paths: list[str] = []
        self.client.changed.connect(self.set_overview)

    def set_overview(self, overview: Overview) -> None:
        paths = [source.path for source in overview.sources]
        # What arrives late must not move a user who has started to look around.
        keeps_view = paths == self._shown_paths and (self.overview.complete or self._has_chosen)
        self.overview, self._shown_paths = overview, paths
        if overview.complete:
            self.session = overview.session
        self._has_chosen &= bool(paths)
        if not self._has_chosen:
            self.selection = overview.first_look
        self.refreshed.emit(keeps_view)

    def set_query(self, query: str) -> None:
        if query.strip() != self.query:
            self.query = query.strip()
            self.refreshed.emit(False)

    def set_block_size(self, block_size: int) -> None:
        self.block_size = block_size
        self.client.ask("block size", SetBlockSize(block_size or None), then=lambda _: self.refreshed.emit(True))

    def may_save(self) -> bool:
        """If not, this says why."""
        if not self.overview.complete:
            self.said.emit("Save or export once reading has finished: the file would hold only a part.")
        return self.overview.complete

    def select(self, address: Address | None, origin: QObject) -> None:
        self._has_chosen |= address is not None
        if address and address != self.selection:
            self.selection = address
            self.selected.emit(origin)
