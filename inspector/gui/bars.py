"""The strips around the panels: the filter, problems and progress."""

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QCompleter, QHBoxLayout, QLineEdit, QProgressBar, QStatusBar, QWidget

from inspector.core.export.cells import printable
from inspector.core.export.text import elided
from inspector.core.model.arch import natural
from inspector.core.model.errors import InputError
from inspector.core.model.figures import BY_WORD
from inspector.core.model.phrases import first_of
from inspector.core.table import query
from inspector.engine.messages import Finished, Jump, Overview, Progress
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls, theme

FILTER_HELP = "\n".join(f"{example}  —  {meaning}" for example, meaning in query.EXAMPLES.items())
_SHOWN_PROBLEMS = 4


class FilterBox(QLineEdit):
    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self._state = state
        self.setAccessibleName("Filter")
        self.setPlaceholderText("Filter: text, /regex/, spills>0, arch:sm_90, arg2:96, -word")
        self.setToolTip(controls.tooltip(FILTER_HELP))
        self.setClearButtonEnabled(True)
        self.error = controls.ElidedLabel()
        self.error.hide()
        self._words = QStringListModel(self)
        self.offers = QCompleter(self._words, self)
        self.offers.setWidget(self)
        self.offers.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.offers.activated[str].connect(self._complete)  # type: ignore[index]
        self.textChanged.connect(self._apply)
        self.textEdited.connect(self._offer)
        state.query_replaced.connect(self.setText)

    def _apply(self, text: str) -> None:
        problem = ""
        try:
            query.parse(text)
        except InputError as error:
            problem = printable(str(error))
        else:
            self._state.set_query(text)
        self.error.colour = theme.tone("bad")
        self.error.show_text(f"  {problem}")
        self.error.setVisible(bool(problem))

    def _last_word(self) -> str:
        return self.text()[: self.cursorPosition()].rpartition(" ")[2].removeprefix("-")

    def _offer(self) -> None:
        """First the fields, and after a label's colon its values."""
        word = self._last_word().lower()
        field, colon, part = word.partition(":")
        if colon:
            values = (term for term in self._state.overview.words if term.startswith(field + colon))
            offered = sorted((term for term in values if part in term[len(field) :].lower()), key=natural)
        else:
            fields = (*(f"{label}:" for label in query.LABELS), *(f"{figure}>" for figure in BY_WORD))
            offered = [field for field in fields if len(word) > 1 and field.startswith(word)]
        self._words.setStringList([term for term in offered[:200] if term.lower() != word])
        if self._words.rowCount():
            self.offers.complete()
        elif popup := self.offers.popup():
            popup.hide()

    def _complete(self, term: str) -> None:
        self.setSelection(self.cursorPosition() - len(self._last_word()), len(self._last_word()))
        self.insert(term if term.endswith((":", ">")) else f"{term} ")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.offers.popup()
        if popup and popup.isVisible() and event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if popup.currentIndex().isValid():
                event.ignore()  # The completer takes it.
                return
            popup.hide()
        super().keyPressEvent(event)


class RebuildLine(QWidget):
    """Says what the last rebuild made better or worse."""

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self.label, self._tone = controls.ElidedLabel(), "bar"
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 1, 4, 1)
        layout.addWidget(self.label, 1)
        layout.addWidget(
            controls.button("Show changes", "Show what the rebuild changed", lambda: state.go(Jump("Changes")))
        )
        self.hide()
        state.client.changed.connect(self._show)

    def _show(self, overview: Overview) -> None:
        self.setVisible(overview.rebuild is not None)
        if overview.rebuild:
            text, is_better = overview.rebuild
            self._tone = {True: "good", False: "bad", None: "bar"}[is_better]
            self.label.colour = self.palette().text().color()
            self.label.show_text(printable(f"Rebuilt: {text}"))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.tone(self._tone, strong=False))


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
