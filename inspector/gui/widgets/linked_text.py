"""Rich text whose links lead to places in the results. No link is ever an address that an input wrote."""

import html

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QTextBrowser

from inspector.engine.messages import Jump


class LinkedText(QTextBrowser):
    jumped = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.jumps: list[Jump] = []
        self.setOpenLinks(False)
        self.setTabChangesFocus(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # Its panel has one.
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.anchorClicked.connect(self._follow)

    def start(self) -> None:
        """Forget the links of the last text."""
        self.jumps = []

    def link(self, text: str, jump: Jump | None) -> str:
        if jump is None:
            return html.escape(text)
        self.jumps.append(jump)
        return f'<a href="{len(self.jumps) - 1}" style="text-decoration:none">{html.escape(text)}</a>'

    def _follow(self, url: QUrl) -> None:
        self.jumped.emit(self.jumps[int(url.toString())])
