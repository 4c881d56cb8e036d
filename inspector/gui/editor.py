"""Opens a source line in the user's editor. The file is only ever an argument, as opening a script could run it."""

import os
import shutil

from PySide6.QtCore import QProcess, QSettings
from PySide6.QtWidgets import QInputDialog, QWidget

_KNOWN = (
    "code -g {file}:{line}", "cursor -g {file}:{line}", "codium -g {file}:{line}", "zed {file}:{line}",
    "subl {file}:{line}", "clion --line {line} {file}", "kate -l {line} {file}", "gedit +{line} {file}",
    "gvim +{line} {file}", "notepad++ -n{line} {file}",
)  # fmt: skip


def choose(parent: QWidget) -> str:
    """Asks for the command, and remembers it. Empty if the user thinks better of it."""
    installed = [command for command in _KNOWN if shutil.which(command.split()[0])]
    offered = list(dict.fromkeys(filter(None, (str(QSettings().value("editor", "")), *installed, *_KNOWN))))
    command, is_accepted = QInputDialog.getItem(parent, "Editor", "The command that opens {file} at {line}:", offered)
    if not is_accepted:
        return ""
    QSettings().setValue("editor", command)
    return command


def open_line(parent: QWidget, file: str, line: int) -> str:
    """Returns what went wrong, if anything."""
    words = QProcess.splitCommand(str(QSettings().value("editor", "")) or choose(parent))
    if not words:
        return ""
    if not any("{file}" in word for word in words[1:]):
        words.append("{file}")
    program, path = shutil.which(words[0]), os.path.abspath(file)
    # On Windows some editors are batch files, whose arguments pass through cmd.exe.
    if program and program.lower().endswith((".cmd", ".bat")) and set(path) & set('&|<>^%"!'):
        return f"{path} has characters that the editor's launcher would take for commands."
    arguments = [word.replace("{line}", str(line)).replace("{file}", path) for word in words[1:]]
    if not program or not QProcess.startDetached(program, arguments)[0]:
        return f"The editor `{words[0]}` could not be started; choose another in Edit > Editor."
    return ""
