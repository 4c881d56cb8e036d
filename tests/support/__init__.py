"""What the tests share."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import inspector

ROOT = Path(__file__).parent.parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
BUILT = FIXTURES / "built"
EXAMPLES = ROOT / "resources" / "examples"
KINSPECT = [sys.executable, "-m", "inspector.cli"]
RESOURCES = "symbol", "arch", "registers", "stack_bytes", "spill_store_bytes", "spill_load_bytes", "shared_bytes"


def needs(*tools):
    return pytest.mark.skipif(sys.platform != "linux" or not all(map(shutil.which, tools)), reason=f"needs {tools}")


def opened(*paths, **options):
    """Bare names are fixtures."""
    return inspector.open(*(BUILT / path for path in paths), **options)


def picked(table, *columns):
    return sorted((tuple(row[column] for column in columns) for row in table), key=repr)


def one(table, text):
    (row,) = (row for row in table if text in row["name"])
    return row


def shell(command, folder, check=True):
    result = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stderr
    return result


def ptxas_says(log):
    """An orderly `ptxas -v` log, read without the product: by symbol, stack, stores, loads, registers and shared."""
    figures = {}
    pattern = (
        r"Function properties for (\S+)\n +(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads"
        r"(?:\nptxas info +: Used (\d+) registers(?:.* (\d+) bytes smem)?)?"
    )
    for symbol, stack, stores, loads, registers, shared in re.findall(pattern, log):
        usage = (int(registers), int(shared or 0)) if registers else (None, None)
        figures[symbol] = (int(stack), int(stores), int(loads), *usage)
    assert figures
    return figures
