"""The strips around the panels: the filter, problems and progress."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QProgressBar, QStatusBar, QWidget

from inspector.core.export.cells import printable
from inspector.core.export.text import elided
from inspector.core.model.errors import InputError
from inspector.core.model.phrases import first_of
from inspector.core.table import query
from inspector.engine.messages import Finished, Progress
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls, theme

FILTER_HELP = "\n".join(f"{example}  —  {meaning}" for example, meaning in query.EXAMPLES.items())
_SHOWN_PROBLEMS = 4


class FilterBox(QLineEdit):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.setAccessibleName("Filter")
        self.setPlaceholderText("Filter: text, /regex/, spills>0, arch:sm_90, -word")
        self.setToolTip(controls.tooltip(FILTER_HELP))
        self.setClearButtonEnabled(True)
        self.textChanged.connect(self._apply)

    def _apply(self, text: str) -> None:
        try:
            query.parse(text)
        except InputError as error:
            self._state.said.emit(str(error))
        else:
            self._state.said.emit("")
            self._state.set_query(text)


class Banner(QWidget):
    """Says what went wrong, without standing in the way."""

    def __init__(self) -> None:
        super().__init__()
        self.label = controls.plain_label()
        self.label.setWordWrap(True)
        self.label.setAccessibleName("Problems")
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 4, 4)
        layout.addWidget(self.label, 1)
        layout.addWidget(controls.button("✕", "Dismiss the message", self.hide), alignment=Qt.AlignmentFlag.AlignTop)
        self.hide()

    def report(self, problems: list[str]) -> None:
        lines = [printable(elided(problem, 400)) for problem in problems]
        self.label.setText("\n".join(first_of(lines, _SHOWN_PROBLEMS)))
        self.label.setToolTip(controls.tooltip("\n".join(lines[:40])))
        self.setVisible(bool(problems))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.marker())


class StatusBar(QStatusBar):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._client = state.client
        self._is_cancelling = False
        self.message = controls.ElidedLabel()
        self.progress = QProgressBar(textVisible=False)
        self.progress.setMaximumSize(220, 14)
        self.progress.setAccessibleName("Progress")
        self.cancel_button = controls.button("Cancel", "Stop reading (Esc)", self.cancel)
        self.setContentsMargins(6, 0, 0, 0)
        self.setMinimumHeight(self.cancel_button.sizeHint().height() + 6)
        self.addWidget(self.message, 1)
        self.addPermanentWidget(self.progress)
        self.addPermanentWidget(self.cancel_button)
        self._set_busy(False)
        state.said.connect(self.say)
        state.client.progressed.connect(self._progressed)
        state.client.finished.connect(self.finished)

    @property
    def is_busy(self) -> bool:
        return not self.progress.isHidden()

    def say(self, text: str) -> None:
        self.message.show_text(printable(text))

    def _set_busy(self, busy: bool) -> None:
        self.progress.setVisible(busy)
        self.cancel_button.setVisible(busy)

    def _progressed(self, progress: Progress) -> None:
        if not self._is_cancelling:
            self.say(f"{progress.text}…")
            self.progress.setRange(0, 0 if progress.fraction < 0 else 1000)
            self.progress.setValue(int(progress.fraction * 1000))
            self._set_busy(True)

    def finished(self, finished: Finished) -> None:
        self._is_cancelling = False
        self._set_busy(self._client.jobs > 0)
        self.say(finished.note)

    def cancel(self) -> None:
        if self.is_busy:
            self._is_cancelling = True
            self._client.cancel()
            self._set_busy(False)
            self.say("Cancelled.")
