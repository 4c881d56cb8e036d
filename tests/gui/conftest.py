import pytest
from PySide6.QtCore import QSettings
from support.user import User


@pytest.fixture
def user(qtbot, monkeypatch, tmp_path, capfd):
    monkeypatch.setenv("KINSPECT_JOBS", "2")  # so that a large input still takes long enough to cancel
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    yield User(qtbot, monkeypatch, tmp_path)
    assert "Traceback" not in capfd.readouterr().err  # the engine's
