"""The selected function's source beside its machine code, linked line by line."""

import os
from collections import Counter

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QMenu, QSplitter, QVBoxLayout, QWidget

from inspector.core.analysis.code.instructions import SPILL_MARKS, Instruction
from inspector.core.export.cells import printable
from inspector.engine.messages import CodeOf, CodeView, Exportable, GetCode, Jump
from inspector.gui.panels.panel import Panel
from inspector.gui.view_state import ViewState
from inspector.gui.widgets import controls
from inspector.gui.widgets.code_lines import MACHINE, SOURCE, CodeLine, CodeLines
from inspector.gui.widgets.code_strip import CodeStrip


class CodePanel(Panel):
    def __init__(self, state: ViewState) -> None:
        self.source, self.machine, self.strip = CodeLines("Source"), CodeLines("Machine code"), CodeStrip()
        self._file_name, self._machine_name = controls.ElidedLabel(), controls.ElidedLabel()
        self._left = _titled(self._file_name, self.source)
        sides = QSplitter(Qt.Orientation.Horizontal)
        sides.addWidget(self._left)
        sides.addWidget(_titled(self._machine_name, self.machine))
        sides.setSizes([1080, 920])
        sides.setFocusProxy(self.machine)
        super().__init__(state, "Code", sides)
        self.body.insertWidget(self.body.count() - 1, self.strip)
        self.code = CodeView()
        self._file: str | None = None
        self._asked: tuple[CodeOf, bool] | None = None
        self._spilled: Counter[tuple[str | None, int | None]] = Counter()
        self.loop_box = controls.chooser("Loops, with their instructions", self._go_to_loop, width=22)
        self.next_button = controls.button("Next spill", "Go to the next spill", self._go_to_spill)
        self.compare_button = controls.button("Old and new", "Show both builds' code side by side", self.refresh)
        self.compare_button.setCheckable(True)
        self.end_with(self.loop_box, self.next_button, self.compare_button)
        self.strip.chosen.connect(self.machine.go_to)
        self.machine.selectionModel().currentChanged.connect(self._instruction_chosen)
        self.source.selectionModel().currentChanged.connect(self._line_chosen)
        self.source.activated.connect(lambda index: self._edit(index.row() + 1))
        self.machine.verticalScrollBar().valueChanged.connect(self._scrolled)

    def exported(self) -> Exportable:
        assert self._asked
        return self._asked[0]

    def add_to_menu(self, menu: QMenu) -> None:
        if self._file and self.code.files[self._file].lines:
            line = min(self.source.marked, default=0) + 1
            menu.addAction(f"Open Line {line} in the Editor", lambda: self._edit(line))

    def _edit(self, line: int) -> None:
        if self._file and not self.code.both:
            self.state.go(Jump(file=self.code.files[self._file].path, line=line))

    def follow_selection(self) -> None:
        if not self._asked or self._asked[0].address != self.state.selection:
            self.refresh()

    def refresh(self, keep_view: bool = False) -> None:
        self.compare_button.setVisible(self.state.overview.comparing)
        if self.state.selection is None:
            self.state.client.forget("code")
            self._show(CodeView(empty="Select a function to see its code."))
            return
        self._asked = (
            CodeOf(self.state.query, self.state.selection),
            self.compare_button.isChecked() and self.state.overview.comparing,
        )
        self._show(CodeView(empty="Disassembling…"))
        self._ask(GetCode(*self._asked, may_be_draft=True))

    def _ask(self, request: GetCode) -> None:
        def arrived(code: CodeView) -> None:
            self._show(code)
            if code.is_draft:
                self._machine_name.show_text(" Disassembling…")
                self._ask(GetCode(request.code, request.compared))

        self.state.client.ask("code", request, then=arrived, otherwise=self.show_empty)

    def _show(self, code: CodeView) -> None:
        self.code, self._file = code, None
        self.show_empty(code.empty)
        self.summary.show_text(code.title)
        doubts = tuple(
            file.doubt + "." for file in code.files.values() if file.lines and file.doubt
        )  # Its heading says those.
        self.show_conclusion(" ".join(printable(note) for note in code.notes if not note.endswith(doubts)))
        self.strip.show_code(code)
        self.strip.setVisible(bool(code.instructions))
        loops = sorted(code.loops, key=lambda loop: -loop.spill_bytes)[:200]
        controls.fill(
            self.loop_box,
            {"": f"Loops: {len(code.loops)}", **{str(loop.first): str(loop).capitalize() for loop in loops}},
            "",
        )
        self.loop_box.setVisible(bool(loops))
        self._spilled = Counter()
        for one in code.instructions:
            if one.mark in SPILL_MARKS:
                self._spilled[one.file, one.line] += one.mark_bytes or 0
        self.next_button.setVisible(bool(self._spilled))
        self._left.setVisible(bool(code.both) or any(file.lines for file in code.files.values()))
        if code.both:
            self._show_both(code)
            return
        has_live = any(one.live_registers for one in code.instructions[:9])
        self._machine_name.show_text(" Offset, live registers and instruction" if has_live else " Instructions")
        starts = {loop.first: str(loop) for loop in code.loops}
        self.machine.show_lines(
            len(code.instructions), lambda at: _line_of(code.instructions[at], starts.get(at, "")), MACHINE
        )
        spills = [at for at, one in enumerate(code.instructions) if one.mark in SPILL_MARKS]
        if code.instructions:
            self.machine.go_to(max(spills, key=lambda at: code.instructions[at].loop_depth or 0, default=0))

    def _show_both(self, code: CodeView) -> None:
        def side(at: int, which: int) -> CodeLine:
            one, differs = code.both[at][which], code.both[at][2]
            line = _line_of(one, "") if isinstance(one, Instruction) else CodeLine("", "")
            return line._replace(tone=("bad", "good")[which] if differs else "")

        self._file_name.show_text(" Old")
        self._machine_name.show_text(" New")
        self.source.show_lines(len(code.both), lambda at: side(at, 0), MACHINE)
        self.machine.show_lines(len(code.both), lambda at: side(at, 1), MACHINE)
        self.machine.go_to(next((at for at, row in enumerate(code.both) if row[2]), 0))

    def _scrolled(self, position: int) -> None:
        if self.code.both:
            self.source.verticalScrollBar().setValue(position)

    def _show_file(self, name: str) -> None:
        file, self._file = self.code.files[name], name

        def line(at: int) -> CodeLine:
            spilled = self._spilled[name, at + 1]
            margin = f"{at + 1:{len(str(len(file.lines)))}} {spilled or '':>4}"
            return CodeLine(
                margin,
                file.lines[at].replace("    ", "  "),
                0,
                "bad" if spilled else "",
                f"{spilled:,} bytes of spills" if spilled else "",
            )

        self._file_name.show_text(printable(f" {os.path.basename(name)} {file.doubt}"))
        self.source.show_lines(len(file.lines), line, SOURCE)

    def _link(self, file: str | None, line: int | None) -> list[int]:
        """Mark a source line, and return its instructions."""
        own = [at for at, one in enumerate(self.code.instructions) if line and (one.file, one.line) == (file, line)]
        self.machine.mark(set(own))
        return own

    def _instruction_chosen(self, index: QModelIndex) -> None:
        if not index.isValid() or self.code.both:
            return
        one = self.code.instructions[index.row()]
        self.strip.point_at(index.row())
        if one.file and one.line:
            if one.file != self._file:
                self._show_file(one.file)
            self._link(one.file, one.line)
            self.source.mark([one.line - 1], one.line - 1)

    def _line_chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self.code.both:
            self.source.mark([index.row()])
            if own := self._link(self._file, index.row() + 1):
                self.machine.mark(set(own), own[0])
                self.strip.point_at(own[0])

    def _go_to_loop(self) -> None:
        if self.loop_box.currentData():
            self.machine.go_to(int(self.loop_box.currentData()))

    def _go_to_spill(self) -> None:
        spills = [at for at, one in enumerate(self.code.instructions) if one.mark in SPILL_MARKS]
        self.machine.go_to(next((at for at in spills if at > self.machine.currentIndex().row()), spills[0]))


def _titled(title: QWidget, lines: QWidget) -> QWidget:
    side = QWidget()
    layout = QVBoxLayout(side)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(1)
    layout.addWidget(title)
    layout.addWidget(lines)
    return side


def _line_of(one: Instruction, loop: str) -> CodeLine:
    margin = "" if one.offset is None else f"{one.offset:04x} {one.live_registers or '':>3}"
    tone = "bad" if one.mark in SPILL_MARKS else "fair" if one.mark else ""
    return CodeLine(margin, one.instruction, one.loop_depth or 0, tone, one.mark or loop)
