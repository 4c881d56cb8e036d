"""A tree that holds only the pages of rows that have been opened."""

from collections.abc import Iterator

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QAbstractItemView, QMenu, QTreeWidget, QTreeWidgetItem

from inspector.core.model.address import Address
from inspector.engine.messages import (
    PAGE_ROWS,
    Branch,
    Exportable,
    GetChildren,
    GetOutline,
    Outline,
    OutlineKind,
    Page,
    Row,
    Sort,
)
from inspector.gui.panels.panel import Panel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls, theme


class Item(QTreeWidgetItem):
    """A row, or a stand-in for the rows of its parent that have not been fetched."""

    def __init__(self, row: Row, offset: int | None = None) -> None:
        super().__init__(row.cells)
        self.row, self.offset = row, offset


class OutlinePanel(Panel):
    def __init__(self, state: ViewState, name: str, kind: OutlineKind) -> None:
        self.view = QTreeWidget()
        super().__init__(state, name, self.view)
        self._kind = kind
        self.sort = Sort()
        self.items: dict[Address | None, Item] = {}
        self._stand_ins: list[Item] = []
        view = self.view
        view.setIndentation(14)
        view.setAllColumnsShowFocus(True)
        view.setTextElideMode(Qt.TextElideMode.ElideRight)
        view.itemExpanded.connect(self._expanded)
        view.currentItemChanged.connect(self._chosen)
        view.itemClicked.connect(self._chosen)
        view.verticalScrollBar().valueChanged.connect(self._fetch_what_is_in_view)

    def dress(self, item: Item) -> None:
        """Give a new item its looks."""

    def show_outline(self, outline: Outline) -> None:
        self.show_empty(outline.empty)
        self.summary.show_text(outline.summary)

    def exported(self) -> Exportable:
        return Branch(self._kind, self.state.query)

    def refresh(self, keep_view: bool) -> None:
        expanded = (
            {address for address, item in self.items.items() if address and item.isExpanded()} if keep_view else None
        )
        position = self.view.verticalScrollBar().value() if keep_view else 0
        client, query = self.state.client, self.state.query

        def ask() -> None:
            client.ask(
                self.name, GetOutline(self._kind, query, self.sort, expanded, self.state.selection), then=arrived
            )

        def arrived(outline: Outline) -> None:
            self._rebuild(outline, position)
            if outline.is_draft:
                ask()

        client.forget(self.name)
        ask()

    def follow_selection(self) -> None:
        item = self.items.get(self.state.selection) if self.state.selection else None
        if item:
            self._make_current(item)
        elif self.state.selection and self.items:
            self.refresh(keep_view=True)

    def _make_current(self, item: Item) -> None:
        with QSignalBlocker(self.view):
            parent = item.parent()
            while parent:
                parent.setExpanded(True)
                parent = parent.parent()
            self.view.setCurrentItem(item)
        self.view.doItemsLayout()
        if not self.view.viewport().rect().contains(self.view.visualItemRect(item).center()):
            self.view.scrollToItem(item, QAbstractItemView.ScrollHint.PositionAtCenter)

    def _rebuild(self, outline: Outline, position: int) -> None:
        self.state.client.forget(f"{self.name} ")
        with QSignalBlocker(self.view):
            self._stand_ins, self.items = [], {}
            self.view.clear()
            for address, page in outline.pages.items():
                parent = self.items.get(address) if address else self.view.invisibleRootItem()
                if parent:
                    self._insert(parent, 0, page, before=True, after=True)
                    parent.setExpanded(True)
        self.show_outline(outline)
        self.view.doItemsLayout()
        self.view.verticalScrollBar().setValue(position)
        if outline.selected in self.items:
            self._make_current(self.items[outline.selected])

    def _insert(self, parent: QTreeWidgetItem, index: int, page: Page, before: bool, after: bool) -> None:
        items = list(self._new_items(page, before, after))
        parent.insertChildren(index, items)

    def _new_items(self, page: Page, before: bool, after: bool) -> Iterator[Item]:
        if before and page.offset:
            yield self._stand_in(f"Show {page.offset:,} above…", page.offset - PAGE_ROWS, "above")
        for row in page.rows:
            item = self.items[row.address] = Item(row)
            item.setToolTip(0, controls.tooltip(row.tooltip))
            if row.has_children:
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            self.dress(item)
            yield item
        if after and (rest := page.total - page.offset - len(page.rows)) > 0:
            yield self._stand_in(f"{rest:,} more…", page.offset + PAGE_ROWS, "below")

    def _stand_in(self, text: str, offset: int, side: str) -> Item:
        item = Item(Row(None, [text], style=side), offset)
        item.setForeground(0, theme.muted())
        self._stand_ins.append(item)
        return item

    def _fetch(self, parent: QTreeWidgetItem | None, stand_in: Item | None) -> None:
        address = parent.row.address if isinstance(parent, Item) else None
        offset, side = (stand_in.offset, stand_in.row.style) if stand_in else (0, "below")

        def arrived(page: Page) -> None:
            holder = parent or self.view.invisibleRootItem()
            index = holder.indexOfChild(stand_in) if stand_in else 0
            with QSignalBlocker(self.view):
                self._insert(holder, index, page, before=side == "above", after=side == "below")
                if stand_in:
                    if self.view.currentItem() is stand_in and page.rows:
                        self.view.setCurrentItem(self.items[page.rows[-(side == "above")].address])
                    self._stand_ins.remove(stand_in)
                    holder.removeChild(stand_in)
            only = self.items[page.rows[0].address] if page.total == 1 and page.rows else None
            if only and only.row.address and not only.row.address.symbol:
                only.setExpanded(True)

        request = GetChildren(Branch(self._kind, self.state.query, address), self.sort, offset or 0)
        self.state.client.ask(f"{self.name} {address} {offset}", request, then=arrived)

    def _expanded(self, item: QTreeWidgetItem) -> None:
        if (
            isinstance(item, Item) and item.row.has_children and not item.childCount()
        ):  # The key `*` expands leaves too.
            self._fetch(item, None)

    def _fetch_what_is_in_view(self) -> None:
        for item in self._stand_ins:
            if item.row.style == "below" and self.view.visualItemRect(item).intersects(self.view.viewport().rect()):
                self._fetch(item.parent(), item)

    def _chosen(self, item: QTreeWidgetItem | None) -> None:
        if isinstance(item, Item) and item.offset is not None:
            self._fetch(item.parent(), item)
        elif isinstance(item, Item):
            self.state.select(item.row.address, self)

    def add_to_menu(self, menu: QMenu) -> None:
        item = self.view.currentItem()
        if isinstance(item, Item) and item.row.address:
            what = Branch(self._kind, self.state.query, item.row.address)
            menu.addAction("Export This Branch…", lambda: self.export(what))
