"""The real window, with its real engine process."""

import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QAbstractItemView, QApplication, QComboBox, QFileDialog, QLineEdit, QPushButton, QSpinBox
from support import BUILT, EXAMPLES, needs, opened, shell
from support.user import CONTROL, LEFT

from inspector.gui import resources, system_libraries
from inspector.gui.widgets import theme
from inspector.gui.window import Window

LIBRARY = BUILT / "libspills.so"


def test_drop_expand_filter_and_export_the_tree(user):
    user.drop(LIBRARY, BUILT / "lld.log")
    assert user.sources == ["libspills.so", "lld.log"] and user.tree[:3] == [
        "Host symbols",
        "Missing symbols",
        "Device code",
    ]
    user.filter("blend spills>0")
    assert user.tree[:5] == ["Device code", "demo", "blend", "<double, 16>", "<float, 28>"]
    item = user.click_item(user.bench.tree, "<float, 28>")
    user.press(Qt.Key.Key_Right)
    assert {item.child(row).text(0) for row in range(item.childCount())} == {"sm_80", "sm_90a"}
    expected = opened(LIBRARY).kernels("blend spills>0")
    assert [(row["name"], int(row["spill_load_bytes"])) for row in user.export(user.bench.tree)] == [
        (row["name"], row["spill_load_bytes"]) for row in expected
    ]
    user.filter("nonesuch")
    user.press("2", CONTROL)
    assert user.bench.tree.message.text() == user.bench.heatmap.message.text() == "Nothing matches the filter."


def test_children_add_up_to_their_parents(user):
    user.drop(LIBRARY)
    branches = [
        item for item in user.bench.tree.items.values() if item.childCount() and item.row.address.section == "device"
    ]
    assert len(branches) > 2
    for item in branches:
        children = [item.child(row) for row in range(item.childCount())]
        assert int(item.text(2).replace(",", "")) == max(int(child.text(2).replace(",", "")) for child in children)
        assert item.row.address.symbol or int(item.text(1)) == sum(int(child.text(1) or 1) for child in children)


def test_a_click_on_a_cell_drills_in_and_selects_everywhere(user):
    user.drop(LIBRARY)
    view = user.bench.heatmap.view
    assert view.picture.columns == ["sm_80", "sm_90a"] and view.picture.rows[:2] == ["demo::blend", "demo::caller"]
    worst = opened(LIBRARY).spills("arch:sm_90")[0]
    assert user.export(user.bench.heatmap)[0]["sm_90a"] == str(worst["spill_store_bytes"] + worst["spill_load_bytes"])
    user.click(view, view.index_of(1))
    assert view.picture.rows[0] == "<double, ·>" and view.picture.columns == ["4", "16", "28"]
    assert view.currentIndex() == view.index_of(1)
    assert user.bench.tree.view.currentItem().text(0) == "sm_90a" and "blend<double, 16>" in user.details
    user.press(Qt.Key.Key_Down)
    user.press(Qt.Key.Key_Right)
    assert "blend<float, 28>" in user.details
    user.press("c", CONTROL | Qt.KeyboardModifier.ShiftModifier)
    assert QApplication.clipboard().text() == "_ZN4demo5blendIfLi28EEEvPT_i"
    user.bench.heatmap.across_box.setCurrentIndex(user.bench.heatmap.across_box.findText("blend #1"))
    user.settle()
    assert (view.picture.columns, view.picture.rows) == (["double", "float"], ["<·, 16>", "<·, 28>", "<·, 4>"])
    user.press(Qt.Key.Key_Backspace)
    assert view.picture.rows[0] == "demo::blend"


def test_value_zero_unknown_and_absent_are_four_different_cells(user):
    user.drop(BUILT / "sm_75.cubin", BUILT / "sm_90-ptxas-12.4.cubin", BUILT / "gfx90a.hsaco")
    rows = {row["family"]: row for row in user.export(user.bench.heatmap)}
    assert int(rows["demo::blend"]["sm_75"]) > 0
    assert (rows["plain"]["sm_75"], rows["demo::blend"]["sm_90"], rows["plain"]["gfx90a"]) == ("0", "unknown", "")


def test_one_architecture_is_set_against_the_argument_that_matters(user):
    user.drop(BUILT / "sm_75.log")
    assert user.bench.heatmap.view.picture.columns[:3] == ["4", "16", "28"]


def test_the_heatmap_as_an_image(user, write):
    user.drop(write("a.log", "function 1 (a&b<script>) has argc = 1\nfunction 2 (x\u202e<b>y) has argc = 2\n"))
    for name in ("a.svg", "a.png"):
        path = user.saving(name)
        user.bench.heatmap.save_image()
        user.qtbot.waitUntil(path.exists)
    assert QImage(str(path)).width() > 1000
    assert any(
        "b" in (node.text or "")
        for node in ElementTree.parse(path.with_suffix(".svg")).iter()
        if node.tag.endswith("text")
    )


def test_text_from_an_input_is_never_markup(user, write):
    user.drop(write("a.log" if os.name == "nt" else "<b>.log", "function 1 (f<img src=x>) has argc = 1\n"))
    item = user.click_item(user.bench.tree, "img")
    assert "f<img src=x>" in user.details and "&lt;img" in item.toolTip(0)


def test_a_failing_link_is_explained_and_fixed(user):
    user.window.commands.open_example("A link that fails")
    user.settle()
    assert next(iter(user.bench.missing.items.values())).text(0).startswith("6 geo::convert not-instantiated")
    user.qtbot.mouseClick(user.bench.details.fix_button, LEFT)
    user.settle()
    assert QApplication.clipboard().text().count("template void geo::convert<") == 6
    assert len(user.export(user.bench.missing)) == 10
    user.bench.reveal("Grid")
    user.settle()
    assert user.export(user.bench.grid)[0] == {
        "template arguments": "<double, ·>",
        "double": "defined",
        "float": "defined",
        "short": "missing",
    }
    user.click_item(user.bench.tree, "Grid<long long>::sum")
    assert "type-mismatch" in user.details and "defined  geo::Grid<long>::sum() const" in user.details
    assert "undefined reference to `geo::Grid<long long>::sum() const'" in user.details  # its line in the log


def test_the_source_lines_that_spill(user):
    user.drop(EXAMPLES / "stencil.fatbin")
    assert (
        "stencil.cu:12" in user.details
        and "window[i] += weights[step]" in user.details
        and "Occupancy on" in user.details
    )


def test_the_other_views(user):
    user.drop(BUILT / "zstd.fatbin")
    bench, report = user.bench, opened("zstd.fatbin")
    bench.questions["Will it run?"].fields["gpu"].setCurrentText("L4")
    bench.questions["Occupancy"].fields["block_size"].setValue(64)
    for number, panel, column, expected in (
        ("5", bench.questions["Spills"], "spill_load_bytes", report.spills()),
        ("6", bench.questions["Occupancy"], "blocks_per_sm", report.occupancy(64)),
        ("7", bench.questions["Sizes"], "bytes", report.sizes()),
        ("8", bench.questions["Will it run?"], "status", report.compat("L4")),
    ):
        user.press(number, CONTROL)
        assert sorted(row[column] for row in user.export(panel)) == sorted(str(row[column]) for row in expected)
    user.press("5", CONTROL)
    bench.questions["Spills"].sort_by(len(bench.questions["Spills"].model.columns) - 1)
    user.settle()
    user.click(bench.questions["Spills"].view, bench.questions["Spills"].model.index(0, 0))
    assert "caller" in user.details


def test_comparing(user):
    user.drop(EXAMPLES / "stencil-baseline.json", EXAMPLES / "stencil.fatbin")
    user.press("d", CONTROL)
    picture = user.bench.heatmap.view.picture
    assert picture.scale == "diverging" and picture.rows[0] == "wave::smooth" and picture.values[0] > 0
    user.click(user.bench.heatmap.view, user.bench.heatmap.view.index_of(0))
    assert "registers 64 → 32" in user.details
    user.press("9", CONTROL)
    assert len(user.export(user.bench.questions["Changes"])) == len(
        opened(EXAMPLES / "stencil-baseline.json").diff(opened(EXAMPLES / "stencil.fatbin"))
    )
    user.press("d", CONTROL)
    user.press("2", CONTROL)
    assert user.bench.heatmap.view.picture.scale != "diverging"


def test_long_lists_come_a_page_at_a_time(user, write):
    user.drop(write("a.log", "".join(f"function 1 (k{number:04}) has argc = {number}\n" for number in range(1000))))
    user.bench.heatmap.metric_box.setCurrentIndex(user.bench.heatmap.metric_box.findData("argument_count"))
    assert len(user.tree) == 101
    user.bench.tree.view.scrollToBottom()
    user.settle()
    assert len(user.tree) == 201
    user.click(user.bench.heatmap.view, user.bench.heatmap.view.index_of(0))
    assert user.bench.tree.view.currentItem().text(0) == "k0999" and len(user.tree) == 101


@needs("gcc")
def test_the_filter_reaches_the_symbols_of_a_large_library(user, write, tmp_path):
    write("a.s", "".join(f"name_{number}: .byte 0\n" for number in range(101_000)))
    shell("gcc -c a.s", tmp_path)
    user.drop(tmp_path / "a.o", LIBRARY)
    user.filter("name_100999")
    assert user.tree == ["Host symbols of a.o", "name_100999"]


def test_a_bad_file_is_named_and_the_others_stay(user, write):
    user.drop(LIBRARY)
    user.drop(write("junk.so", bytes(range(1, 256))), write("quiet.log", "all done\n"))
    assert "junk.so: not a library" in user.problems and user.sources == ["libspills.so", "quiet.log"]
    assert "nothing found" in user.window.status.message.text()
    user.press("w", CONTROL)
    assert user.sources == ["libspills.so"]
    user.saving("no/such/folder.csv")
    user.press("e", CONTROL)
    assert "cannot write" in user.problems


def test_open_paste_and_recent_files(user, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(LIBRARY)], ""))
    user.press("o", CONTROL)
    QApplication.clipboard().setText((BUILT / "mold.log").read_text())
    user.press("v", CONTROL)
    assert user.sources == ["libspills.so", "Pasted text 1"] and user.window.state.overview.missing == 2
    user.press("w", CONTROL | Qt.KeyboardModifier.ShiftModifier)
    recent = user.window.welcome.recent
    user.click(recent, recent.model().index(0, 0))
    assert user.sources == ["libspills.so"]


def test_a_rebuilt_file_is_read_again(user, tmp_path):
    path = shutil.copy(BUILT / "sm_75.cubin", tmp_path / "k.cubin")
    user.drop(path)
    os.remove(path)
    shutil.copy(BUILT / "zstd.fatbin", path)
    user.qtbot.waitUntil(lambda: user.bench.heatmap.view.picture.columns == ["sm_75", "sm_90"], timeout=20_000)
    assert user.sources == ["k.cubin"]


def test_cancelling_keeps_what_was_open(user, write):
    user.drop(LIBRARY)
    user.window.commands.open([str(write("large.fatbin", (BUILT / "zstd.fatbin").read_bytes() * 3000))])
    user.qtbot.waitUntil(lambda: not user.window.state.overview.complete, timeout=20_000)
    assert user.window.status.cancel_button.isVisible()
    user.press(Qt.Key.Key_Escape)
    assert user.sources == ["libspills.so"] and user.bench.heatmap.view.picture.columns == ["sm_80", "sm_90a"]
    assert not [child for child in psutil.Process(user.client.process.pid).children() if "python" in child.name()]


def test_a_killed_engine_is_replaced_and_none_outlives_the_window(user):
    user.drop(LIBRARY)
    with user.qtbot.waitSignal(user.client.lost):
        user.client.process.kill()
    user.settle()
    assert "ended unexpectedly" in user.problems and user.sources == ["libspills.so"]
    user.window.close()
    assert user.client.process.poll() == 0


@pytest.mark.parametrize("title", resources.EXAMPLES)
def test_the_first_screen_offers_examples(user, title):
    user.qtbot.mouseClick(next(b for b in user.window.welcome.findChildren(QPushButton) if b.text() == title), LEFT)
    user.settle()
    assert len(user.sources) == len(resources.EXAMPLES[title][0]) and len(user.tree) > 2 and not user.problems


def test_the_window_is_named_for_screen_readers_fits_a_small_screen_and_is_remembered(user, qtbot):
    user.drop(LIBRARY)
    controls = [
        w for kind in (QAbstractItemView, QLineEdit, QComboBox, QSpinBox) for w in user.window.findChildren(kind)
    ]
    assert all(w.accessibleName() for w in controls if w.isVisible() and not w.inherits("QHeaderView"))
    assert user.window.minimumSizeHint().width() <= 1280 and user.window.minimumSizeHint().height() <= 600
    user.window.commands.set_theme("Dark")
    user.bench.across.setSizes([500, 780])
    user.bench.across.splitterMoved.emit(500, 1)
    state = user.bench.across.saveState()
    user.window.close()
    theme.apply("Light")
    qtbot.addWidget(again := Window())
    assert theme.is_dark() and again.workbench.across.saveState() == state


def test_the_screenshot_option(tmp_path):
    environment = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-m", "inspector", LIBRARY, "--screenshot", tmp_path / "a.png"], env=environment, check=True
    )
    assert QImage(str(tmp_path / "a.png")).width() == 1280


@needs("sh")
def test_a_missing_system_library_is_named_with_its_package(monkeypatch):
    monkeypatch.setattr(system_libraries, "_is_installed", lambda library: library != "libxcb-cursor.so.0")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    assert "apt install libxcb-cursor0\n" in system_libraries.obstacle()


def wait_for_columns(user, *archs):
    user.qtbot.waitUntil(lambda: user.bench.heatmap.view.picture.columns == list(archs), timeout=30_000)


@needs("ln")
def test_a_link_that_is_retargeted_and_a_file_that_becomes_a_link(user, tmp_path):
    path = shutil.copy(BUILT / "libspills.so", tmp_path / "k.so")
    user.drop(path)
    for target, archs in (("zstd.fatbin", ("sm_75", "sm_90")), ("libspills.so", ("sm_80", "sm_90a"))):
        os.remove(path)
        os.symlink(BUILT / target, path)
        wait_for_columns(user, *archs)
        assert user.sources == ["k.so"]
    user.press("w", CONTROL)
    assert user.sources == []


def test_a_folder_that_gains_and_loses_files(user, write):
    first = write("build/a.cubin", (BUILT / "sm_75.cubin").read_bytes())
    write("build/b.log", (BUILT / "lld.log").read_bytes())
    user.drop(first.parent)
    user.press("w", CONTROL)
    write("build/sub/c.cubin", (BUILT / "sm_90.cubin").read_bytes())
    user.qtbot.waitUntil(lambda: user.sources == ["a.cubin", "sub/c.cubin"], timeout=30_000)
    first.unlink()
    user.qtbot.waitUntil(lambda: user.sources == ["sub/c.cubin"], timeout=30_000)


def test_a_file_that_is_rebuilt_while_its_folder_loads(user, write):
    small = write("build/a.cubin", (BUILT / "sm_75.cubin").read_bytes())
    write("build/large.fatbin", (BUILT / "zstd.fatbin").read_bytes() * 3000)
    user.window.commands.open([str(small.parent)])
    user.qtbot.waitUntil(lambda: not user.window.state.overview.complete, timeout=30_000)
    assert not user.saving("part.png").exists()
    user.bench.heatmap.save_image()
    assert "once reading has finished" in user.window.status.message.text()
    small.write_bytes((BUILT / "sm_60.cubin").read_bytes())
    wait_for_columns(user, "sm_60", "sm_75", "sm_90")


def test_a_new_engine_gets_the_pasted_text_and_the_block_size(user):
    user.drop(BUILT / "sm_75.cubin")
    user.window.commands.open_text((BUILT / "mold.log").read_bytes())
    user.bench.questions["Occupancy"].fields["block_size"].setValue(64)
    user.settle()
    with user.qtbot.waitSignal(user.client.lost):
        user.client.process.kill()
    user.settle()
    user.press("6", CONTROL)
    assert user.sources == ["sm_75.cubin", "Pasted text 1"]
    assert {row["block_size"] for row in user.export(user.bench.questions["Occupancy"])} == {"64"}
    user.window.close()
    assert not os.path.exists(user.client.scratch.path)


def test_no_snapshot_is_saved_of_a_damaged_source(user, write):
    user.drop(write("cut.so", LIBRARY.read_bytes()[:-40_000]), BUILT / "sm_75.cubin")
    path = user.saving("baseline.json")
    user.press("s", CONTROL)
    assert "No snapshot was saved" in user.problems and not path.exists()


def test_expanding_everything(user):
    user.window.commands.open_example("A link that fails")
    user.settle()
    for _ in range(4):
        for item in list(user.bench.tree.items.values()):
            user.bench.tree.view.setCurrentItem(item)
            user.press(Qt.Key.Key_Asterisk)
    assert not user.problems and "<double, short>" in user.tree


@pytest.mark.parametrize("name", ["-", pytest.param("/dev/stdin", marks=needs("sh"))])
def test_the_window_reads_standard_input(tmp_path, name):
    command = [sys.executable, "-m", "inspector", name, "--screenshot", tmp_path / "a.png"]
    environment = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path)}
    done = subprocess.run(command, env=environment, input=bytes(range(1, 256)), capture_output=True, timeout=60)
    assert b"Piped input 1: not a library" in done.stderr
