"""Mangled names in loose text. Whether each is whole is decided once it has been demangled."""

import re

from inspector.core.model.figures import Function
from inspector.core.model.patterns import Lazy

TRIGGERS = ("_Z", "@@")
_NAME = Lazy(r"(?:(?<![A-Za-z0-9_$])_?_Z[\w$]{2,}+|(?<![\w?@$])\?[\w?$]++@[\w?@$]++)(?!\.\.\.|…)", re.ASCII)
# A linker's or a compiler's complaint, or a frame of a backtrace.
_ABOUT_HOST_CODE = Lazy(r"\b(?:error|warning|symbol|relocation|undefined|ld)\b|\.(?:o|a|so|dylib)\b|\+ ?0x", re.I)
HOST = "host"  # the kind of a name that is not to become a device function


class Mentions:
    def __init__(self, member: str | None) -> None:
        self._member = member
        self.found: dict[str, Function] = {}

    def feed(self, number: int, lane: str, text: str, triggered: int) -> bool:
        for match in _NAME.finditer(text):
            if match[0] not in self.found:
                is_kernel = re.search(r"kernel ?(?:name)?\W*$", text[max(match.start() - 20, 0) : match.start()], re.I)
                kind = "kernel" if is_kernel else HOST if _ABOUT_HOST_CODE.search(text) else None
                self.found[match[0]] = Function(match[0], kind=kind, member=self._member, log_line=number)
        return False
