"""What matters, most important first. Each finding leads to its evidence."""

import html

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent

from inspector.core.model.phrases import counted
from inspector.core.questions.findings import Findings
from inspector.engine.messages import Exportable, GetFindings, Notice, Overview, TableSpec
from inspector.gui.panels.panel import Panel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls, theme
from inspector.gui.widgets.linked_text import LinkedText

_SIGNS = {"error": ("✖", "bad"), "warning": ("▲", "fair"), "note": ("●", "bar")}
_MOST_HEIGHT = {False: 0.24, True: 0.082}  # of the window, by whether it is folded


class FindingsPanel(Panel):
    """It is about all that is open: a finding that sets the filter must not make the others vanish."""

    def __init__(self, state: ViewState) -> None:
        self.view = LinkedText()
        super().__init__(state, "Findings", self.view)
        self.notices: list[Notice] = []
        self._overview: Overview | None = None
        self.fold_button = controls.button("Less", "Show less or more of the findings", self._toggle)
        self.lead_with(controls.title_label("Findings"))
        self.end_with(self.fold_button)
        self._is_folded, self._is_choice = False, False  # the latter once the user has pressed the button
        self._empty = ""
        state.moved.connect(self._step_aside)
        self.view.jumped.connect(state.go)

    def exported(self) -> Exportable:
        return TableSpec(Findings())

    def refresh(self, keep_view: bool) -> None:
        if self._overview is not self.state.overview:
            self._overview = self.state.overview
            self.state.client.ask("findings", GetFindings(), then=lambda found: self._show(*found))
        elif keep_view:
            self._show(self.notices, self._empty)

    def _step_aside(self) -> None:
        """Once the user has moved on, the titles are enough."""
        if not self._is_choice and self._is_folded != self.state.is_exploring:
            self._is_folded = self.state.is_exploring
            self._show(self.notices, self._empty)

    def _toggle(self) -> None:
        self._is_folded, self._is_choice = not self._is_folded, True
        self._show(self.notices, self._empty)

    def _show(self, notices: list[Notice], empty: str) -> None:
        self.notices, self._empty = notices, empty
        self.view.start()
        rows = []
        for severity, title, action, jump in notices:
            sign, tone = _SIGNS[severity]
            advice = "" if self._is_folded and len(notices) > 1 else html.escape(action)
            rows.append(
                f'<tr><td style="color:{theme.tone(tone).name()}; padding:1px 6px">{sign}</td><td '
                'style="padding:1px 0">'
                f"<b>{self.view.link(title, jump)}.</b> <span "
                f'style="color:{theme.muted().name()}">{advice}</span>'
                "</td></tr>"
            )
        self.view.setHtml(f'<table cellspacing="0">{"".join(rows)}</table>')
        counts = [(sum(notice.severity == severity for notice in notices), severity) for severity in _SIGNS]
        self.summary.show_text(", ".join(counted(*count) for count in counts if count[0]) or empty)
        self.export_button.setEnabled(bool(notices))
        self.fold_button.setVisible(len(notices) > 1)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            QTimer.singleShot(0, self, self._fit)

    def _fit(self) -> None:
        is_shown = bool(self.notices)
        self.fold_button.setText("More" if self._is_folded else "Less")
        self.view.document().setTextWidth(self.width() - self.view.verticalScrollBar().sizeHint().width() - 4)
        wanted = min(self.view.document().size().height() + 4, self.window().height() * _MOST_HEIGHT[self._is_folded])
        self.content.setVisible(is_shown)
        self.setFixedHeight(self.export_button.sizeHint().height() + 4 + (int(wanted) if is_shown else 0))
