# Builds dist/kernel-inspector/ with both programs: pyinstaller packaging/kernel-inspector.spec
from pathlib import Path

root = Path(SPECPATH).parent
# Readers and analyses are imported by name, which PyInstaller cannot follow.
modules = [
    ".".join(path.relative_to(root).with_suffix("").parts)
    for path in (root / "inspector").rglob("*.py")
    if not path.name.startswith("__")
]
analysis = Analysis(
    ["frozen.py"],
    pathex=[str(root)],
    hiddenimports=modules,
    datas=[(str(root / "resources"), "inspector/resources")],
    excludes=["tkinter", "pytest", "hypothesis", "mypy", "setuptools"],
)
archive = PYZ(analysis.pure)
programs = [
    EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=name == "kinspect")
    for name in ("kernel-inspector", "kinspect")
]
COLLECT(*programs, analysis.binaries, analysis.datas, name="kernel-inspector")
