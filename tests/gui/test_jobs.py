"""Whole jobs in the real window, from the drop to the export."""

import shutil
import zipfile

from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication
from support import BUILT, EXAMPLES, needs, opened
from support.user import LEFT

from inspector.engine.views.tables import DRAFTED_FROM
from inspector.gui.panels.panel import Panel


def test_from_a_finding_to_the_argument_and_the_code_and_back(user):
    user.drop(EXAMPLES / "stencil.fatbin")
    assert "It spills only where Radius = 8 or 16" in user.bench.findings.view.toPlainText()
    user.follow(user.bench.findings, "wave::moments")
    assert (user.state.view, user.window.filter.text()) == (
        "Spills",
        "family=wave::moments",
    ) and "moments<double, 16>" in user.details
    user.follow(user.bench.details, "T = double")
    assert [row["Terms"] for row in user.export(user.bench.questions["Family"])] == ["16"] * 3 + ["4"] * 3
    table = user.bench.questions["Family"]
    user.open_row(table, 0)
    code = user.bench.code
    assert user.state.view == "Code" and code.machine.line(code.machine.currentIndex().row()).tone == "bad"
    assert "bytes of spills" in code.source.line(min(code.source.marked)).remark
    assert {"spill", "refill"} <= {row["mark"] for row in user.export(code)}
    while user.state.behind:
        user.press(Qt.Key.Key_Left, Qt.KeyboardModifier.AltModifier)
    assert (user.state.view, user.window.filter.text()) == ("Heatmap", "") and "smooth<double, 16>" in user.details


def test_a_kernel_and_its_callee_lead_to_each_other(user):
    user.drop(BUILT / "sm_90.cubin")
    user.filter("caller")
    user.follow(user.bench.details, "demo::churn")
    assert (
        user.details.startswith("demo::churn")
        and "It is called by demo::caller" in user.details
        and not user.state.query
    )


@needs("sh")
def test_a_source_line_opens_in_the_editor(user, tmp_path):
    QSettings().setValue("editor", f'sh -c "echo $0 > {tmp_path}/opened" {{file}}:{{line}}')
    user.drop(EXAMPLES / "stencil.fatbin")
    user.follow(user.bench.details, "stencil.cu:12")
    user.qtbot.waitUntil(
        lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().endswith("stencil.cu:12\n")
    )


def test_each_rebuild_is_compared_with_the_one_before(user, tmp_path):
    path = shutil.copy(BUILT / "sm_75.log", tmp_path / "build.log")
    user.drop(path)
    log, line = path.read_text(), user.window.rebuild_line
    for stores, words in (("9000", "1 worse"), ("8", "1 better"), ("0008", "no function changed")):
        path.write_text(log.replace("240 bytes spill stores", f"{stores} bytes spill stores"))
        user.qtbot.waitUntil(lambda words=words: words in line.label.text(), timeout=30_000)
        assert line.isVisible() and not user.state.overview.comparing
    user.drop(BUILT / "sm_90.cubin")
    assert not line.isVisible()


def test_a_wheel_is_brought_under_a_limit(user, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(BUILT / "libspills.so", "package/libspills.so")
    user.drop(tmp_path / "a.whl")
    sizes, savings = user.show("Sizes"), user.bench.questions["Savings"]
    user.qtbot.mouseClick(sizes.treemap, LEFT, pos=sizes.treemap.boxes()[0].center().toPoint())
    user.settle()
    assert user.state.query == "family=demo::blend" and len(user.export(sizes)) == 4
    user.qtbot.mouseClick(sizes.up_button, LEFT)
    user.settle()
    assert sizes.fields["by"].currentData() == "family"
    user.show("Savings")
    for row in (0, 1):
        user.click(savings.view, savings.model.index(row, 0))
    assert savings.conclusion.text().startswith("2 cuts would save")
    expected = opened(tmp_path / "a.whl").savings(pick=sorted(savings.model.ticked))[0]
    assert int(user.export(savings)[0]["download_bytes"]) == expected["download_bytes"]


def test_the_matrix_leads_to_the_kernels_on_one_gpu(user):
    user.drop(BUILT / "inside.fatbin")
    panel = user.show("Will it run?")
    user.open_row(panel, 0, [column.name for column in panel.model.columns].index("sm_75"))
    assert "2 stubs" in panel.conclusion.text()


def test_the_curves_follow_dynamic_shared_memory(user):
    user.drop(BUILT / "inside.fatbin")
    user.filter("roomy arch:sm_90")
    panel = user.show("Occupancy")
    assert dict(panel.curves.curves[0].points)[256] == 100
    panel.fields["dynamic_shared_bytes"].setValue(100_000)
    user.settle()
    assert dict(panel.curves.curves[0].points)[256] == 25 and not panel.grab().isNull()


def test_the_filter_completes_and_shows_its_errors(user):
    user.drop(BUILT / "libspills.so")
    box = user.window.filter
    user.qtbot.keyClicks(box, "blend arch:9")
    assert box.offers.model().stringList() == ["arch:sm_90a"]
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        user.qtbot.keyClick(box.offers.popup(), key)
    assert box.text() == "blend arch:sm_90a "
    user.qtbot.keyClicks(box, "spill>0")
    assert box.error.isVisible() and "did you mean `spills`" in box.error.text()


def test_details_never_show_what_the_filter_removed(user):
    user.drop(BUILT / "libspills.so")
    user.filter("tile arch:sm_80")
    assert "demo::tile" in user.details and "sm_90" not in user.details


def test_selecting_in_a_table_scrolls_the_tree_there(user, write):
    entry = "ptxas info    : Function properties for k{0:03}\n    8 bytes stack frame, {0} bytes spill stores, 4 bytes spill loads\n"
    user.drop(write("a.log", "".join(map(entry.format, range(400)))))
    user.filter("/k[0-3]/")
    spills, tree = user.show("Spills"), user.bench.tree.view
    for row in (90, 3):
        user.click(spills.view, spills.model.index(row, 0))
        assert tree.currentItem().text(0) == f"k{399 - row}"
        assert tree.viewport().rect().contains(tree.visualItemRect(tree.currentItem()).center())


def test_a_trace_opens_on_its_operations_and_types(user, write):
    name = "void e::Kernel<{0}, e::Evaluator<e::{1}<e::TensorMap<e::Tensor<{0}, 2, 1, long>>>>>(int)"
    names = [name.format(t, op) for t in ("half", "float") for op in ("Broadcasting", "CwiseNullary")] + [
        "void other<half>()",
        "void other<int>()",
    ]
    user.drop(write("a.log", "".join(f"function 1 ({name}) has argc = 1\n" for name in names * 2)))
    picture = user.bench.heatmap.view.picture
    assert (
        "e::Kernel · Broadcasting" in picture.rows
        and picture.columns == ["float", "half", "int"]
        and picture.scale == "plain"
    )
    assert user.bench.findings.notices[0].title == "Each kernel is listed twice"


def test_every_panel_has_a_context_menu(user):
    user.drop(BUILT / "libspills.so")
    for panel in user.window.findChildren(Panel):
        QApplication.sendEvent(panel, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(), QPoint()))
        menu = QApplication.activePopupWidget()
        assert "Show Its Code" in [action.text() for action in menu.actions()]
        menu.close()


def test_a_large_input_shows_a_part_first_which_cannot_be_exported(user, write):
    user.drop(write("liblarge.so", (BUILT / "libspills.so").read_bytes() + bytes(DRAFTED_FROM)))
    panel, seen = user.bench.questions["Savings"], []
    panel.model.modelReset.connect(lambda: seen.append(panel.model.rowCount()))
    user.bench.reveal("Savings")
    user.qtbot.waitUntil(lambda: bool(seen), timeout=30_000)
    assert len(seen) == 2 or not panel.export_button.isEnabled()
    user.settle()
    assert seen[0] == 3 < seen[1] == len(user.export(panel))


def test_no_tab_is_clipped_after_other_files_were_open(user):
    user.drop(BUILT / "libspills.so")
    user.window.commands.close_all()
    user.settle()
    user.drop(BUILT / "lld.log")
    for bar in (user.bench.tabs.tabBar(), user.bench.link_tabs.tabBar()):
        rect = bar.tabRect(bar.currentIndex())
        assert rect.left() == 0 and rect.width() > bar.fontMetrics().horizontalAdvance(bar.tabText(bar.currentIndex()))
