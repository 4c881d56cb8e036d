"""Paths that an input names."""


def is_network_path(path: str) -> bool:
    """On Windows, merely looking at such a path sends the user's credentials to its host."""
    return path.replace("\\", "/").startswith(("//", "/??/"))
