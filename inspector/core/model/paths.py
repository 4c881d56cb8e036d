"""Paths that are not what they seem: network shares, open descriptors and pipes."""

import os
import stat

_MOST_LINKS = 40  # in a row, as on Linux


def is_network_path(path: str) -> bool:
    """On Windows, merely looking at such a path sends the user's credentials to its host."""
    return path.replace("\\", "/").startswith(("//", "/??/"))


def descriptor_of(path: str) -> int | None:
    """The open file of this process that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(os.path.abspath(path))
        if name.isdecimal() and os.path.realpath(folder) in ("/dev/fd", os.path.realpath("/proc/self/fd")):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(os.path.realpath(folder), os.readlink(path))
    return None


def is_stream(path: str) -> bool:
    """Whether an input can be read only once, or only by the process that was given it."""
    if path == "-":
        return True
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or (descriptor_of(path) is not None and not stat.S_ISDIR(mode))
