"""All about the selection."""

import html

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QMenu

from inspector.core.model.address import MISSING
from inspector.engine.messages import Block, Branch, Details, Exportable, GetDetails, GetExcerpts, OutlineKind
from inspector.gui.panels.panel import Panel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls, theme
from inspector.gui.widgets.linked_text import LinkedText

_DEPTH = 2  # levels of template arguments shown at first


class DetailsPanel(Panel):
    fix_requested = Signal(object)

    def __init__(self, state: ViewState) -> None:
        self.view = LinkedText()
        super().__init__(state, "Details", self.view)
        self.view.jumped.connect(state.go)
        self.details = Details([])
        self._depth = _DEPTH
        self._is_unfolding = False
        self.fold_button = controls.button("Fold", "Show fewer levels of template arguments", lambda: self.unfold(-1))
        self.unfold_button = controls.button("Unfold", "Show more levels of template arguments", lambda: self.unfold(1))
        self.name_button = controls.button("Copy name", "Copy the demangled name", self.copy_name)
        self.symbol_button = controls.button("Copy symbol", "Copy the mangled symbol", self.copy_symbol)
        self.fix_button = controls.button("Copy fix", "Copy the explicit instantiations", self.copy_fix)
        self.lead_with(controls.title_label("Details"))
        self.end_with(self.fold_button, self.unfold_button, self.name_button, self.symbol_button, self.fix_button)
        self._show(self.details)

    def exported(self) -> Exportable:
        selection = self.state.selection
        assert selection
        kind = OutlineKind.MISSING if selection.section == MISSING else OutlineKind.TREE
        return Branch(kind, self.state.query, selection._replace(variant=None))

    def add_to_menu(self, menu: QMenu) -> None:
        if self.view.textCursor().hasSelection():
            menu.addAction("Copy the Selected Text", self.view.copy)

    def unfold(self, step: int) -> None:
        self._depth = max(self._depth + step, 0)
        self._is_unfolding = True
        self.refresh()

    def follow_selection(self) -> None:
        self._is_unfolding = False
        self.refresh()

    def refresh(self, keep_view: bool = False) -> None:
        client, selection = self.state.client, self.state.selection
        client.forget("details")

        def arrived(details: Details) -> None:
            self._show(details)
            if self._is_unfolding:
                self.view.scrollToAnchor("Name")
            elif selection and details.symbol:
                client.ask(
                    "details excerpts",
                    GetExcerpts(self.state.query, selection._replace(symbol=details.symbol)),
                    self._add_excerpts,
                )

        if selection:
            client.ask("details", GetDetails(self.state.query, selection, self._depth), then=arrived)
        else:
            self._show(Details([]))

    def _add_excerpts(self, blocks: list[Block]) -> None:
        if blocks:
            own, at = self.details.blocks, self.details.excerpts_at
            self._show(self.details._replace(blocks=own[:at] + blocks + own[at:]))

    def _show(self, details: Details) -> None:
        position = self.view.verticalScrollBar().value() if details.name == self.details.name else 0
        self.details = details
        self.view.start()
        self.view.setHtml("".join(_html(block, self.view) for block in details.blocks))
        self.view.verticalScrollBar().setValue(position)
        self.show_empty("" if details.blocks else "Select something in the tree, the heatmap or the missing symbols.")
        self.fold_button.setVisible(self._depth > 0 and "<" in details.name and len(details.name) > 100)
        self.unfold_button.setVisible(details.can_unfold)
        self.name_button.setVisible(bool(details.name))
        self.symbol_button.setVisible(details.symbol not in ("", details.name))
        self.fix_button.setVisible(details.can_fix)

    def _copy(self, text: str, what: str) -> None:
        if text:
            QApplication.clipboard().setText(text)
            self.state.said.emit(f"Copied the {what}.")

    def copy_name(self) -> None:
        self._copy(self.details.name, "demangled name")

    def copy_symbol(self) -> None:
        self._copy(self.details.symbol, "symbol")

    def copy_fix(self) -> None:
        selection = self.state.selection
        self.fix_requested.emit(selection if selection and selection.section == MISSING else None)


def _html(block: Block, view: LinkedText) -> str:
    heading = html.escape(block.heading)
    parts = []
    if heading:
        parts.append(f'<p style="margin:8px 0 0 0"><a name="{heading}"><b>{heading}</b></a></p>')
    links = " &nbsp;·&nbsp; ".join(view.link(*link) for link in block.links)
    if block.text or (links and not block.code):
        parts.append(f'<p style="margin:3px 0">{html.escape(block.text)} {links}</p>')
    marked = f"background-color:{theme.marker().name()}"
    if block.code:
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        lines = (
            "".join(f'<span style="{marked if on else ""}">{html.escape(text)}</span>' for text, on in line)
            for line in block.code
        )
        parts.append(
            f"<p style=\"margin:3px 0; white-space:pre-wrap; font-family:'{font}',monospace\">{'<br>'.join(lines)}</p>"
        )
        parts.append(links and f'<p style="margin:3px 0">{links}</p>')
    if block.table:
        parts.append('<table cellspacing="0" style="margin:4px 0">')
        for number, row in enumerate(block.table):
            style = f"color:{theme.muted().name()}" if not number else marked if number == block.marked_row else ""
            jump = block.row_links[number - 1] if number and block.row_links else None
            cells = (
                _cell(view.link(cell, None if is_numeric else jump), len(cell), is_numeric, style)
                for cell, is_numeric in zip(row, block.numeric, strict=True)
            )
            parts.append(f"<tr>{''.join(cells)}</tr>")
        parts.append("</table>")
    return "".join(parts)


def _cell(markup: str, length: int, is_numeric: bool, style: str) -> str:
    style = f"padding:1px 6px; {('white-space:nowrap;' if length < 32 else '')} {style}"
    return f'<td align="{"right" if is_numeric else "left"}" style="{style}">{markup}</td>'
