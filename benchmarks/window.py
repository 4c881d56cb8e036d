"""Drives the real window while a heartbeat timer measures the event loop's longest stall.

Usage: python benchmarks/window.py LIBRARY...
"""

import os
import sys
import tempfile
import time
from functools import partial
from unittest import mock

from inspector.gui.widgets import controls

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

from inspector.gui.window import Window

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


def main(paths, scratch):
    driver = Driver()
    window, do = driver.window, driver.do
    bench, client = window.workbench, window.state.client
    driver.wait(lambda: time.perf_counter() > driver._start + 1, None, lambda: window.commands.open(paths))
    do("cancel, until the engine has stopped", window.commands.escape)
    driver.wait(lambda: bench.tree.items, "open: first rows", lambda: window.commands.open(paths))
    driver.wait(lambda: "Still" not in bench.missing.message.text(), "open: all device code and missing symbols")
    do("open: the host symbols", lambda: None)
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
    for box, index in ((heatmap.metric_box, 3), (heatmap.across_box, 2), (heatmap.across_box, 1)):
        do(f"heatmap: {box.itemText(index)}", lambda box=box, index=index: box.setCurrentIndex(index))
    do("heatmap: drill in", lambda: heatmap.view.clicked.emit(heatmap.view.index_of(0)))
    for panel in (
        bench.questions["Spills"],
        bench.questions["Occupancy"],
        bench.questions["Sizes"],
        bench.questions["Will it run?"],
        bench.questions["Hints"],
    ):
        do(f"show {panel.name}", lambda panel=panel: bench.reveal(panel))
    with mock.patch.object(controls, "ask_save_path", return_value=os.path.join(scratch, "tree.csv")):
        do("export the tree", bench.tree.export)
    client.close()


if __name__ == "__main__":
    application = QApplication([])
    application.setStyle("Fusion")
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        main(sys.argv[1:], folder)
