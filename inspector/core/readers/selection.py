"""Decides which of the files in a folder or a package are read. Most are none of our business."""

import re

from inspector.core.model.errors import InputError
from inspector.core.model.patterns import Lazy
from inspector.core.readers import formats

_BINARY_NAME = Lazy(
    r"\.(?:so(?:\.\d+)*|a|o|obj|lib|dll|dylib|pyd|exe|cubin|fatbin|hsaco|whl|zip|tgz|tar(?:\.\w{1,4})?)$", re.I
)
_LOG_NAME = Lazy(r"\.(?:log|ptx)(?:\.\d+)?$", re.I)
_PERHAPS_LOG_NAME = Lazy(r"\.(?:txt|out|err|stderr|stdout|output)(?:\.\d+)?$|(?:^|/)[^./]+$", re.I)
# Build systems' own probes fail to link on purpose. macOS keeps a file's attributes in `._NAME`. `.bc` is
# bitcode that a package ships as data, and no object that we fail to read.
_IGNORED_NAME = Lazy(
    r"(?:^|/)(?:CMake(?:Error|Output)\.log|config\.log|meson-log\.txt|\._[^/]*)$|\.bc$|\.(?:dist|egg)-info/"
    r"|(?:^|/)(?:CompilerId[A-Za-z_]+/|CMakeDetermine\w+\.bin$|meson-private/)"
)
_ALSO_TEXT = ".obj", ".lib"  # Meshes and circuit libraries have these endings too.


def is_named_like_binary(name: str) -> bool:
    return bool(_BINARY_NAME.search(name))


def may_be_input(name: str) -> bool:
    """Whether a file that cannot be opened would have mattered. One without an ending may be a program or a folder."""
    if _IGNORED_NAME.search(name):
        return False
    return is_named_like_binary(name) or bool(_LOG_NAME.search(name)) or "." not in name.rpartition("/")[2]


def is_of_interest(name: str, head: bytes) -> bool:
    """Raises InputError for a file that is named like a binary but is none, such as an empty `libfoo.so`."""
    if _IGNORED_NAME.search(name):
        return False
    reader = formats.recognise(head)
    if reader == formats.LINKER_SCRIPT:  # What it names is read under its own name, or is not the build's.
        return False
    if reader == formats.TRACE:  # Clang's -ftime-trace writes the same format.
        return b'"deviceProperties"' in head
    if reader not in (None, formats.LOG, formats.SNAPSHOT):
        return True
    is_text = reader is not None and bool(head)
    if is_named_like_binary(name):
        if is_text and name.lower().endswith(_ALSO_TEXT):
            return False
        raise InputError(
            f"not a library, object or archive, as its name says: {'it lacks the header' if head else 'it is empty'}"
        )
    if reader is None and _LOG_NAME.search(name):
        raise InputError("named like a log, but is not text")
    # Text is read only if it is named like a log, since source code quotes errors too.
    return is_text and reader == formats.LOG and bool(_LOG_NAME.search(name) or _PERHAPS_LOG_NAME.search(name))
