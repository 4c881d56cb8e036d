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
from inspector.engine.messages import Change
from inspector.gui import resources
from inspector.gui.bars import FILTER_HELP
from inspector.gui.commands import Commands
from inspector.gui.panels import welcome
from inspector.gui.panels.question import QuestionPanel
from inspector.gui.widgets import controls, theme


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
        self.tools.addActions([self.open, self.compare])
        self.tools.addWidget(commands.filter)
        window.addToolBar(self.tools)

    def update(self) -> None:
        overview = self._commands.state.overview
        self.tools.setVisible(bool(overview.sources))
        self.compare.setText("Stop Co&mparing" if overview.comparing else "Co&mpare…")
        self._forget_folders.setVisible(bool(overview.session.library_folders))
        for action in self._need_sources:
            action.setEnabled(bool(overview.sources))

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
        self._forget_folders = add("Forget Library Folders", lambda: commands.state.client.change(Change(folders=[])))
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
        bench.tree.menu_requested.connect(lambda popup: popup.addActions(copies[:2]))
        bench.missing.menu_requested.connect(lambda popup: popup.addActions(copies))
        add("&Paste Log", commands.paste, "Ctrl+V", False)
        menu.addSeparator()
        add("&Filter", lambda: commands.filter.setFocus(Qt.FocusReason.ShortcutFocusReason), "Ctrl+F")
        add("Cancel, or Clear the Filter", commands.escape, "Esc", False)

    def _view(self, menu: QMenu) -> None:
        bench, add = self._commands.workbench, partial(self._add, menu)
        panels = {
            "&Tree": bench.tree, "&Heatmap": bench.heatmap, "&Missing": bench.missing, "&Details": bench.details,
            **{title: bench.questions[title] for title in ("Spills", "Occupancy", "Sizes", "Will it run?", "Changes")},
            "So&urces": bench.sources, "&Findings": bench.questions["Findings"],
        }  # fmt: skip
        for number, (title, panel) in enumerate(panels.items(), 1):
            add(title, partial(bench.reveal, panel), f"Ctrl+{number % 10}" if number <= 10 else "")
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
