import json
import os
from typing import NamedTuple

import pytest
from hypothesis import settings

from inspector.cli.main import run

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["KINSPECT_DEBUG"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return json.loads(self.out)["rows"]


@pytest.fixture
def kinspect(capfd):
    def call(*arguments):
        try:
            status = run(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capfd.readouterr())

    return call


@pytest.fixture
def write(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
