"""All about the selection."""

import html
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase, QTextOption
from PySide6.QtWidgets import QApplication, QTextBrowser

from inspector.core.address import MISSING
from inspector.engine.messages import CONTEXT, Block, Details
from inspector.gui import theme, widgets
from inspector.gui.panel import Panel
from inspector.gui.shared import Shared

_DEPTH = 2  # levels of template arguments shown at first


class DetailsPanel(Panel):
    fix_requested = Signal(object)

    def __init__(self, shared: Shared) -> None:
        self.view = QTextBrowser()
        super().__init__(shared, "Details", self.view)
        self.view.setOpenLinks(False)
        self.view.setTabChangesFocus(True)
        self.view.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.details = Details([])
        self._depth = _DEPTH
        self._is_unfolding = False
        self.fold_button = widgets.button("Fold", "Show fewer levels of template arguments", lambda: self.unfold(-1))
        self.unfold_button = widgets.button("Unfold", "Show more levels of template arguments", lambda: self.unfold(1))
        self.name_button = widgets.button("Copy name", "Copy the demangled name", self.copy_name)
        self.symbol_button = widgets.button("Copy symbol", "Copy the mangled symbol", self.copy_symbol)
        self.fix_button = widgets.button("Copy fix", "Copy the explicit instantiations", self.copy_fix)
        self.lead_with(widgets.title_label("Details"))
        self.end_with(self.fold_button, self.unfold_button, self.name_button, self.symbol_button, self.fix_button)
        self._show(self.details)

    def exported(self) -> tuple[str, tuple[Any, ...]]:
        selection = self.shared.selection
        assert selection
        return "missing" if selection.section == MISSING else "tree", (
            "" if selection.symbol else self.shared.query,
            selection._replace(variant=None),
        )

    def unfold(self, step: int) -> None:
        self._depth = max(self._depth + step, 0)
        self._is_unfolding = True
        self.refresh()

    def follow_selection(self) -> None:
        self._is_unfolding = False
        self.refresh()

    def refresh(self, keep_view: bool = False) -> None:
        client, selection = self.shared.client, self.shared.selection
        client.forget("details")

        def arrived(details: Details) -> None:
            self._show(details)
            if self._is_unfolding:
                self.view.scrollToAnchor("Name")
            elif selection and details.symbol:
                client.ask(
                    "details context",
                    "context",
                    selection._replace(symbol=details.symbol),
                    lane=CONTEXT,
                    then=self._add_context,
                )

        if selection:
            client.ask("details", "details", self.shared.query, selection, self._depth, then=arrived)
        else:
            self._show(Details([]))

    def _add_context(self, blocks: list[Block]) -> None:
        if blocks:
            own, at = self.details.blocks, self.details.context_at
            self._show(self.details._replace(blocks=own[:at] + blocks + own[at:]))

    def _show(self, details: Details) -> None:
        position = self.view.verticalScrollBar().value() if details.name == self.details.name else 0
        self.details = details
        self.view.setHtml("".join(map(_html, details.blocks)))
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
            self.shared.said.emit(f"Copied the {what}.")

    def copy_name(self) -> None:
        self._copy(self.details.name, "demangled name")

    def copy_symbol(self) -> None:
        self._copy(self.details.symbol, "symbol")

    def copy_fix(self) -> None:
        selection = self.shared.selection
        self.fix_requested.emit(selection if selection and selection.section == MISSING else None)


def _html(block: Block) -> str:
    heading = html.escape(block.heading)
    parts = [f'<p style="margin:8px 0 0 0"><a name="{heading}"><b>{heading}</b></a></p>'] * bool(heading)
    parts += [f'<p style="margin:3px 0">{html.escape(block.text)}</p>'] * bool(block.text)
    marked = f"background-color:{theme.marker().name()}"
    if block.code:
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        lines = (
            "".join(f'<span style="{marked * on}">{html.escape(text)}</span>' for text, on in line)
            for line in block.code
        )
        parts.append(
            f"<p style=\"margin:3px 0; white-space:pre-wrap; font-family:'{font}',monospace\">{'<br>'.join(lines)}</p>"
        )
    if block.table:
        is_text = [
            any(cell[:1].isalpha() or len(cell) > 14 for cell in column[1:])
            for column in zip(*block.table, strict=True)
        ]
        parts.append('<table cellspacing="0" style="margin:4px 0">')
        for number, row in enumerate(block.table):
            style = f"color:{theme.muted().name()}" if not number else marked * (number == block.marked_row)
            cells = (_cell(cell, text, style) for cell, text in zip(row, is_text, strict=True))
            parts.append(f"<tr>{''.join(cells)}</tr>")
        parts.append("</table>")
    return "".join(parts)


def _cell(text: str, is_text: bool, style: str) -> str:
    style = f"padding:1px 6px; {'white-space:nowrap;' * (len(text) < 32)} {style}"
    return f'<td align="{"left" if is_text else "right"}" style="{style}">{html.escape(text)}</td>'
