"""The menus and the tool bar. Whatever the mouse can do has an entry or a key here."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QToolBar

from inspector import __version__
from inspector.core.export.cells import printable
from inspector.core.model.address import DEVICE, MISSING
from inspector.engine.messages import Change, Jump
from inspector.gui import editor, resources
from inspector.gui.bars import FILTER_HELP
from inspector.gui.commands import Commands
from inspector.gui.panels import welcome
from inspector.gui.panels.question import QuestionPanel
from inspector.gui.widgets import controls, theme

_LETTERS = {"Findings": "I"}  # where the first letter is taken


class Menus:
    def __init__(self, window: QMainWindow, commands: Commands) -> None:
        self._window, self._commands = window, commands
        self._need_sources: list[QAction] = []
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._view(bar.addMenu("&View"))
        self._help(bar.addMenu("&Help"))
        self.tools = QToolBar("Tools", movable=False)
        self.tools.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.tools.addActions([self.back, self.forward, self.open, self.compare])
        commands.state.moved.connect(self._update_steps)
        self.tools.addWidget(commands.filter)
        window.addToolBar(self.tools)

    def update(self) -> None:
        overview = self._commands.state.overview
        self.tools.setVisible(bool(overview.sources))
        self.compare.setText("Stop Co&mparing" if overview.comparing else "Co&mpare…")
        self._forget_folders.setVisible(bool(overview.session.library_folders or overview.session.header_folders))
        for action in self._need_sources:
            action.setEnabled(bool(overview.sources))

    def _update_steps(self) -> None:
        self.back.setEnabled(bool(self._commands.state.behind))
        self.forward.setEnabled(bool(self._commands.state.ahead))

    def _add(
        self, menu: QMenu, text: str, act: Callable[[], Any], keys: str = "", needs_sources: bool = True
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: act())
        if needs_sources:
            self._need_sources.append(action)
        return action

    def _file(self, menu: QMenu) -> None:
        commands, add = self._commands, partial(self._add, menu)
        self.open = add("&Open…", commands.choose_files, "Ctrl+O", False)
        add("Open &Folder…", commands.choose_folder, "Ctrl+Shift+O", False)
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(lambda: self._fill_recent(recent))
        examples = menu.addMenu("Open Ex&ample")
        for title in resources.EXAMPLES:
            self._add(examples, title, partial(commands.open_example, title), needs_sources=False)
        menu.addSeparator()
        self.compare = add("Co&mpare…", commands.toggle_comparing, "Ctrl+D")
        add("Add &Library Folder…", commands.choose_library_folder)
        add("Add &Header Folder…", commands.choose_header_folder)
        forget = Change(folders=[], header_folders=[])
        self._forget_folders = add("Forget These Folders", lambda: commands.state.client.change(forget))
        add("Reloa&d", commands.reload, "F5", False)
        menu.addSeparator()
        add("&Export Panel as CSV…", commands.export_focused, "Ctrl+E")
        add("Save Heatmap as &Image…", commands.workbench.heatmap.save_image, "Ctrl+Shift+E")
        add("&Save Snapshot…", commands.save_snapshot, "Ctrl+S")
        menu.addSeparator()
        add("&Close Source", commands.workbench.sources.close_chosen, "Ctrl+W")
        add("Close All", commands.close_all, "Ctrl+Shift+W")
        add("&Quit", self._window.close, "Ctrl+Q", False)

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in welcome.recent_files():
            self._add(
                menu, printable(path).replace("&", "&&"), partial(self._commands.open, [path]), needs_sources=False
            )
        menu.addSeparator()
        self._add(menu, "Clear", lambda: QSettings().remove("recent"), needs_sources=False)

    def _edit(self, menu: QMenu) -> None:
        commands, add = self._commands, partial(self._add, menu)
        bench = commands.workbench
        copies = [
            add("&Copy Demangled Name", bench.details.copy_name, "Ctrl+C"),
            add("Copy &Mangled Symbol", bench.details.copy_symbol, "Ctrl+Shift+C"),
            add("Copy Fi&x", bench.details.copy_fix, "Ctrl+Shift+X"),
        ]
        commands.state.menu_requested.connect(lambda popup: self._fill_context_menu(popup, copies))
        add("&Paste Log", commands.paste, "Ctrl+V", False)
        menu.addSeparator()
        add("&Filter", commands.start_filter, "Ctrl+F")
        add("Cancel, or Clear the Filter", commands.escape, "Esc", False)
        add("&Editor…", lambda: editor.choose(self._window), needs_sources=False)

    def _fill_context_menu(self, menu: QMenu, copies: list[QAction]) -> None:
        """What can be done with the selection, in whichever panel."""
        state = self._commands.state
        if state.selection and state.selection.section == DEVICE:
            for title in ("Code", "Arguments", "Family", "Occupancy"):
                if self._commands.workbench.offers(title):
                    menu.addAction(f"Show Its {title}", partial(state.go, Jump(title)))
        if state.selection and state.selection.scopes:
            menu.addAction("Filter to This Family", self._commands.narrow_to_family)
            menu.addActions(copies if state.selection.section == MISSING else copies[:2])
        menu.addActions([self.back, self.forward])

    def _view(self, menu: QMenu) -> None:
        bench, add = self._commands.workbench, partial(self._add, menu)
        state = self._commands.state
        self.back = add("Back", state.back, "Alt+Left", False)
        self.forward = add("Forward", state.forward, "Alt+Right", False)
        for action, sign in ((self.back, "‹ Back"), (self.forward, "Forward ›")):
            action.setIconText(sign)
        menu.addSeparator()
        numbered = (
            "Tree",
            "Heatmap",
            "Missing",
            "Details",
            "Spills",
            "Occupancy",
            "Sizes",
            "Will it run?",
            "Changes",
            "Sources",
        )
        keys = {title: f"Ctrl+{number % 10}" for number, title in enumerate(numbered, 1)}
        for title in (*numbered, "Findings", "Code", "Arguments", "Family", "Savings"):
            add(title, partial(bench.reveal, title), keys.get(title, f"Ctrl+Alt+{_LETTERS.get(title, title[0])}"))
        menu.addSeparator()
        sorting = menu.addMenu("Sort &By")
        sorting.aboutToShow.connect(lambda: self._fill_sorting(sorting))
        add("Unfold Template Arguments", partial(bench.details.unfold, 1), "Ctrl+]")
        add("Fold Template Arguments", partial(bench.details.unfold, -1), "Ctrl+[")
        themes = menu.addMenu("Th&eme")
        group = QActionGroup(themes)
        for name in theme.THEMES:
            action = self._add(themes, name, partial(self._commands.set_theme, name), needs_sources=False)
            action.setCheckable(True)
            action.setChecked(name == QSettings().value("theme", theme.THEMES[0]))
            group.addAction(action)

    def _fill_sorting(self, menu: QMenu) -> None:
        bench = self._commands.workbench
        panel = self._commands.focused_panel()
        sortable = panel if isinstance(panel, QuestionPanel) else bench.tree
        menu.clear()
        for column, title in enumerate(sortable.column_titles()):
            self._add(menu, title, partial(sortable.sort_by, column), needs_sources=False)

    def _help(self, menu: QMenu) -> None:
        about = f"Kernel Inspector {__version__}\nFor those who maintain CUDA, HIP and C++ libraries."
        for title, text, keys in (("&Filter Syntax", FILTER_HELP, "F1"), ("&About", about, "")):
            show = partial(QMessageBox.about, self._window, title.replace("&", ""), controls.tooltip(text))
            self._add(menu, title, show, keys, needs_sources=False)
