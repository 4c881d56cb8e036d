"""Drives the real window while a heartbeat timer measures the event loop's longest stall.

Usage: python benchmarks/window.py LIBRARY...
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

from inspector.engine.messages import Change
from inspector.gui.panels.code import CodePanel
from inspector.gui.panels.question import QuestionPanel
from inspector.gui.widgets import controls
from inspector.gui.window import Window

SMALL = str(Path(__file__).parent.parent / "tests" / "fixtures" / "built" / "libspills.so")
QUERIES = "e", "el", "elementwise", "gemm float", "tensor", "spills>0 arch:sm_90", "nonesuch", "/reduce.*Half/", ""


class Driver:
    def __init__(self):
        self.window = Window()
        self.window.show()
        self._beat, self._longest = time.perf_counter(), 0
        self._heart = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=self._pulse)
        self._heart.start()
        self.wait(lambda: time.perf_counter() > self._start + 1, None)
        print("| action | until shown | longest stall |\n|---|--:|--:|")

    def _pulse(self):
        now = time.perf_counter()
        self._beat, self._longest = now, max(self._longest, now - self._beat)

    def wait(self, done, title, action=lambda: None):
        self._start = self._beat = time.perf_counter()
        self._longest = 0
        action()
        while not done():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        QApplication.processEvents()  # the painting
        self._pulse()
        if title:
            print(
                f"| {title} | {(self._beat - self._start) * 1000:,.0f} ms | {self._longest * 1000:.0f} ms |", flush=True
            )

    def do(self, title, action):
        self.wait(lambda: self.window.state.client.is_idle, title, action)


def has_content(panel):
    if panel.state.client.is_idle:
        return True
    if isinstance(panel, QuestionPanel):
        return panel.model.rowCount() > 0
    return isinstance(panel, CodePanel) and bool(panel.code.instructions)


def main(paths, scratch):
    driver = Driver()
    window, do = driver.window, driver.do
    bench, client = window.workbench, window.state.client
    driver.wait(lambda: time.perf_counter() > driver._start + 1, None, lambda: window.commands.open(paths))
    do("cancel, until the engine has stopped", window.commands.escape)
    driver.wait(lambda: bench.tree.items, "open: first rows", lambda: window.commands.open(paths))
    driver.wait(lambda: bench.findings.notices, "open: then the findings")
    do("open: then the host symbols", lambda: None)
    for title in ("Code", *bench.questions, "Heatmap"):
        if title == "Hints" or (title != "Unchecked" and bench.offers(title)):
            panel = {"Code": bench.code, "Heatmap": bench.heatmap, **bench.questions}[title]
            driver.wait(partial(has_content, panel), f"show {title}", partial(bench.reveal, title))
            do(None if client.is_idle else f"show {title}: then the rest", lambda: None)
    for item in [item for item in bench.tree.items.values() if item.row.style == "section" and not item.isExpanded()]:
        do(f"expand {item.text(0)}", lambda item=item: item.setExpanded(True))
    largest = max(
        (item for item in bench.tree.items.values() if item.row.address.scopes and not item.isExpanded()),
        key=lambda item: int("0" + "".join(filter(str.isdigit, item.text(1)))),
    )
    do("expand the largest branch", lambda: largest.setExpanded(True))
    do("select it", lambda: bench.tree.view.setCurrentItem(largest))
    for column in (0, 6):
        do(f"sort by {bench.tree.column_titles()[column]}", lambda column=column: bench.tree.sort_by(column))
    for query in QUERIES:
        title, before = f"filter `{query}`" if query else "clear the filter", bench.tree.items
        driver.wait(lambda before=before: bench.tree.items is not before, title, partial(window.filter.setText, query))
        do(f"{title}: host symbols and the other panels", lambda: None)
    heatmap = bench.heatmap
    do("heatmap: all families", heatmap.back)
    for box, index in ((heatmap.metric_box, 3), (heatmap.across_box, 2), (heatmap.across_box, 1)):
        do(f"heatmap: {box.itemText(index)}", partial(box.setCurrentIndex, index))
    do("heatmap: drill in", lambda: heatmap.view.clicked.emit(heatmap.view.index_of(0)))
    with mock.patch.object(controls, "ask_save_path", return_value=os.path.join(scratch, "tree.csv")):
        do("export the tree", bench.tree.export)
    do("open a small library beside them", lambda: window.commands.open([SMALL]))
    do("close it", lambda: client.change(Change(close=[SMALL])))
    client.close()


if __name__ == "__main__":
    application = QApplication([])
    application.setStyle("Fusion")
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        main(sys.argv[1:], folder)
