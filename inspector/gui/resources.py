"""The icon and the examples."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries them inside the package; a checkout keeps them beside it.
FOLDER = next((path for path in (_PACKAGE / "resources", _PACKAGE.parent / "resources") if path.is_dir()), _PACKAGE)
ICON = FOLDER / "icon.svg"

# By title: the files to open, and those among them that are the older build.
EXAMPLES = {
    "Kernels that spill": (["stencil.fatbin"], []),
    "A link that fails": (["link-failure.log", "libgrid.so"], []),
    "Two builds compared": (["stencil.fatbin", "stencil-baseline.json"], ["stencil-baseline.json"]),
}


def example_paths(names: list[str]) -> list[str]:
    return [str(FOLDER / "examples" / name) for name in names]
