"""Tells binaries that are alternatives from those that repeat each other by accident."""

import re
from collections.abc import Iterable


def variant_groups(binaries: Iterable[str]) -> dict[str, str]:
    """A group for each binary that is one of several builds of a library, as for CUDA 11 and 12.

    Such builds have names that differ only in their numbers, or by a suffix. Code that they share is no waste.
    """
    stems: dict[str, list[str]] = {}
    for name in binaries:
        stems.setdefault(re.sub(r"\d+", "#", re.sub(r"(?<=\d)_[a-z]+(?=\.)", "", name)), []).append(name)
    return {name: name for names in stems.values() if len(names) > 1 for name in names}
