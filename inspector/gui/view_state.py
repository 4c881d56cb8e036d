"""The one filter and the one selection that all panels share, and the way back through them."""

from PySide6.QtCore import QObject, Signal

from inspector.core.model.address import Address
from inspector.engine.messages import GetSelection, Jump, Overview, Session, SetBlockSize
from inspector.gui.client import Client

_MOST_STEPS = 200


class ViewState(QObject):
    refreshed = Signal(bool)  # the data or the filter has changed; True if open branches should stay as they are
    selected = Signal(object)  # the panel in which the selection was made
    said = Signal(str)
    query_replaced = Signal(str)  # by something other than typing
    view_requested = Signal(str)
    edit_requested = Signal(str, int)  # a file and a line
    menu_requested = Signal(object)  # a context menu, for what all panels offer
    moved = Signal()  # There may be a new step to go back or forward to.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.client = Client(self)
        self.query, self.view = "", "Heatmap"
        self.selection: Address | None = None
        self.overview = Overview([])
        self.session = Session()  # as it was when the last job had finished
        self.block_size = 0
        self.behind: list[Jump] = []
        self.ahead: list[Jump] = []
        self._has_chosen = self._has_jumped = False
        self._shown_paths: list[str] = []
        self.client.changed.connect(self.set_overview)

    def set_overview(self, overview: Overview) -> None:
        paths = [source.path for source in overview.sources]
        # What arrives late must not move a user who has started to look around.
        keeps_view = paths == self._shown_paths and (self.overview.complete or self._has_chosen)
        earlier, self.overview, self._shown_paths = self.overview, overview, paths
        if overview.complete:
            self.session = overview.session
        if not paths:
            self._has_chosen, self._has_jumped, self.behind, self.ahead = False, False, [], []
        if not self._has_chosen and not (keeps_view and self.selection):
            self.selection = overview.first_look
        if self.query == earlier.first_query != overview.first_query:
            self.query = overview.first_query
            self.query_replaced.emit(self.query)
        if overview.first_view != earlier.first_view and self.view == earlier.first_view:
            self.view_requested.emit(overview.first_view)
        self.refreshed.emit(keeps_view)
        self._keep_selection_in_filter()
        self.moved.emit()

    def set_query(self, query: str) -> None:
        if query.strip() != self.query:
            self.query = query.strip()
            self.refreshed.emit(False)
            self._keep_selection_in_filter()

    def _keep_selection_in_filter(self) -> None:
        asked = self.selection

        def found(address: Address | None) -> None:
            if self.selection == asked != address:
                self.selection = address
                self.selected.emit(self)

        if self.query or self.selection is None:
            self.client.ask("selection", GetSelection(self.query, asked), then=found)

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
            self._remember()
            self.selection = address
            self.selected.emit(origin)

    @property
    def is_exploring(self) -> bool:
        """Whether the user has left the first screen for another view, or by a link."""
        return self._has_jumped or self.view != self.overview.first_view

    @property
    def _place(self) -> Jump:
        return Jump(self.view, self.query, self.selection)

    def _remember(self) -> None:
        self.behind, self.ahead = [*self.behind[-_MOST_STEPS:], self._place], []
        self.moved.emit()

    def go(self, jump: Jump) -> None:
        """If the filter hides the place, it gives way."""
        if jump.file:
            self.edit_requested.emit(jump.file, jump.line or 1)
            return
        self._remember()
        if jump.address and jump.query is None and self.query:
            request = GetSelection(self.query, jump.address)
            self.client.ask(
                "jump",
                request,
                then=lambda found: self._arrive(jump if found == jump.address else jump._replace(query="")),
            )
        else:
            self._arrive(jump)

    def _arrive(self, jump: Jump) -> None:
        self._has_chosen = self._has_jumped = True
        self.selection = jump.address or self.selection
        if jump.query is not None and jump.query != self.query:
            self.set_query(jump.query)
            self.query_replaced.emit(jump.query)
        if jump.view:
            self.view_requested.emit(jump.view)
        self.selected.emit(self)
        self.moved.emit()

    def back(self) -> None:
        if self.behind:
            self.ahead.append(self._place)
            self._arrive(self.behind.pop())

    def forward(self) -> None:
        if self.ahead:
            self.behind.append(self._place)
            self._arrive(self.ahead.pop())
