"""`kernel-inspector`: opens the window."""

import argparse
import os
import signal
import sys
from typing import NoReturn

from inspector import __version__
from inspector.gui import system_libraries


def main() -> NoReturn:
    parser = argparse.ArgumentParser(prog="kernel-inspector", description="Open the Kernel Inspector window.")
    parser.add_argument("files", nargs="*", metavar="FILE", help="binary, log, snapshot or folder; - is standard input")
    parser.add_argument("--screenshot", metavar="OUT.png", help="save the window once loading has finished, then exit")
    parser.add_argument("--version", action="version", version=f"kernel-inspector {__version__}")
    options = parser.parse_intermixed_args()
    if options.screenshot and sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")  # it misses a window manager
    if obstacle := system_libraries.obstacle():
        parser.exit(2, f"kernel-inspector: {obstacle}\n")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the engine ends when its pipe closes
    sys.exit(_run(options.files, options.screenshot))


def _run(files: list[str], screenshot: str | None) -> int:
    from PySide6.QtCore import QTimer
    from PySide6.QtGui import QImageWriter
    from PySide6.QtWidgets import QApplication

    from inspector.core.export.files import write_file
    from inspector.core.model.errors import InputError
    from inspector.gui.widgets.heat_image import encoded_image
    from inspector.gui.window import TITLE, Window

    application = QApplication(sys.argv[:1])
    image_format = os.path.splitext(screenshot or "")[1][1:].lower()
    if screenshot and image_format.encode() not in QImageWriter.supportedImageFormats():
        print(
            f"kernel-inspector: --screenshot takes the name of an image, such as OUT.png, not {screenshot}",
            file=sys.stderr,
        )
        return 2
    application.setOrganizationName("kernel-inspector")
    application.setApplicationName(TITLE)
    application.setDesktopFileName("kernel-inspector")
    application.setStyle("Fusion")  # the one style that follows our palettes on every system
    window = Window()
    window.show()
    window.commands.open(files)
    if not screenshot:
        return application.exec()
    timer = QTimer(interval=150)
    timer.timeout.connect(lambda: window.state.client.is_idle and application.exit())
    timer.start()
    application.exec()
    problems = window.banner.label.text().splitlines()
    try:
        write_file(screenshot, [encoded_image(window.grab().toImage(), image_format)], files)
    except InputError as error:
        problems.append(str(error))
    window.state.client.close()
    for problem in problems:
        print(f"kernel-inspector: {problem}", file=sys.stderr)
    return 2 if problems else 0
