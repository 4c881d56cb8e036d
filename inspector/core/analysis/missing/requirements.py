"""The releases of the C, C++ and CUDA runtimes that a binary needs, beside those that its loader would find."""

import os
import re
from collections.abc import Iterable

from inspector.core.analysis.missing.dependencies import Scope
from inspector.core.model.arch import natural

_SERIES = re.compile(r"(GLIBC|GLIBCXX|CXXABI)_(\d[\d.]*)")
_GPU_RUNTIME = re.compile(r"(?:lib)?(?:cudart|amdhip64)", re.IGNORECASE)


def requirements(scopes: Iterable[Scope]) -> list[str]:
    """Of several binaries, the newest release that any of them needs."""
    needed: dict[str, tuple[str, str]] = {}  # by series: the version, and what was found
    runtimes: dict[str, str] = {}
    for scope in scopes:
        for name, version in scope.root.table.needed_versions:
            match = _SERIES.fullmatch(version)
            if match and natural(match[2]) > natural(needed.get(match[1], ("", ""))[0]):
                library = scope.library(name)
                defined = map(_SERIES.fullmatch, library.table.defined_versions if library else ())
                newest = max((own[2] for own in defined if own and own[1] == match[1]), key=natural, default=None)
                needed[match[1]] = match[2], f"found {newest}" if newest else "not found"
        for name in filter(_GPU_RUNTIME.match, scope.root.table.needed):
            library = scope.library(name)
            runtimes[name] = f"found {os.path.basename(library.file)}" if library else "not found"
    lines = [f"{series} {version} ({found})" for series, (version, found) in sorted(needed.items())]
    return lines + [f"{name} ({found})" for name, found in runtimes.items()]
