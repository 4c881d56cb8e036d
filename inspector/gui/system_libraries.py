"""Names the system packages that Qt needs on Linux and that are not installed."""

import ctypes
import os
import sys

# Library: its package on Debian and Ubuntu, and on Fedora.
_ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
}
_X11 = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render.so.0": ("libxcb-render0", "libxcb"),
    "libxcb-shm.so.0": ("libxcb-shm0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def _is_installed(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _platform() -> str:
    return os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")


def absent_libraries() -> dict[str, tuple[str, str]]:
    needed = {**_ALWAYS, **(_X11 if _platform() == "xcb" else {})} if sys.platform == "linux" else {}
    return {library: packages for library, packages in needed.items() if not _is_installed(library)}


def obstacle() -> str | None:
    """Why the window cannot open. Qt itself would abort with no word of the package to install."""
    if absent := absent_libraries():
        debian, fedora = (" ".join(dict.fromkeys(names)) for names in zip(*absent.values(), strict=True))
        return (
            f"the window needs {', '.join(absent)}.\n  Debian, Ubuntu: sudo apt install {debian}\n"
            f"  Fedora: sudo dnf install {fedora}\nThe command line, kinspect, works without them."
        )
    if sys.platform == "linux" and _platform() == "xcb" and not os.environ.get("DISPLAY"):
        return "there is no display. The command line, kinspect, works without one."
    return None
