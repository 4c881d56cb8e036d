"""Runs a disassembler over an image. It only reads the image, and in a process of its own."""

import glob
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec

from inspector.core.model.arch import natural
from inspector.core.model.errors import InputError

_SECONDS = 120


def nvdisasm() -> list[str]:
    """That of NVIDIA's wheel, and then the toolkit's, which may be old enough for architectures before sm_75."""
    package = find_spec("nvidia")
    folders = [glob.escape(folder) for folder in package.submodule_search_locations or ()] if package else []
    bundled = [path for folder in folders for path in glob.glob(os.path.join(folder, "*", "bin", "nvdisasm*"))]
    return [*bundled, *_on_path("nvdisasm")]


def llvm_objdump() -> list[str]:
    """ROCm's own, and then the newest."""
    rocm = os.path.join(os.environ.get("ROCM_PATH", "/opt/rocm"), "llvm", "bin", "llvm-objdump")
    return [*filter(os.path.isfile, [rocm]), *sorted(_on_path("llvm-objdump", "-[0-9]*"), key=natural, reverse=True)]


def _on_path(name: str, *endings: str) -> list[str]:
    """Only in absolute folders: the current one may be an unpacked download."""
    folders = [glob.escape(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]
    patterns = [os.path.join(folder, name + ending) for folder in folders for ending in ("", ".exe", *endings)]
    return [path for pattern in patterns for path in glob.glob(pattern) if shutil.which(path)]


def disassemble(programs: Sequence[str], options: Sequence[Sequence[str]], image: bytes, if_absent: str) -> str:
    """The output of the first program that succeeds, with the first of the lists of options that does."""
    complaint = if_absent
    quiet = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # on Windows
    with tempfile.TemporaryDirectory(prefix="kernel-inspector-") as folder:
        path = os.path.join(folder, "image")
        with open(path, "wb") as file:
            file.write(image)
        for command in ([program, *words, path] for program in programs for words in options):
            try:
                result = subprocess.run(
                    command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, creationflags=quiet
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                complaint = f"{os.path.basename(command[0])} did not finish: {error}"
                continue
            if result.returncode == 0:
                return result.stdout.decode(errors="replace")
            said = result.stderr.decode(errors="replace").replace(path, "the image").split()
            complaint = " ".join(said)[:300].rstrip(".") or "the disassembler failed"
    raise InputError(complaint)
