"""Apple's linkers: ld64, which quotes the symbol, and the newer one, which may not."""

import re

from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.dialect import BlockDialect, Sink

_REFERRER = Lazy(r"(.+) in (\S.{0,500}?(?:\.(?:o|a|dylib|tbd)|\.o\)))(?: .*)?")
_IGNORED = Lazy(r"ignoring file '?([^',\[(]+).*(?:architecture|file built for|was built for)")


class AppleLd(BlockDialect):
    name, platform = "Apple ld", "macho"
    triggers = (", referenced from", "ignoring file")

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._ignored: list[str] = []  # the files that this link has passed over

    def feed(self, number: int, text: str) -> bool:
        if "ignoring file" in text and (ignored := _IGNORED.search(text)):
            self._ignored.append(ignored[1])
            return True
        symbol, marker, rest = text.rpartition(", referenced from")
        if marker and rest[:1] in ("", ":"):
            quoted = re.search(r'"(.+)"$', symbol)
            self.start(number, quoted[1] if quoted else symbol)
            return self.amend(cause="wrong-architecture", library=self._ignored[0]) if self._ignored else True
        if not self.lines_wanted:
            return False
        if "not found for architecture" in text:
            self._ignored = []
        if text.startswith(("(maybe you meant", "NOTE:")):
            self.hints.append(text)
        elif " in " in text and not text.startswith("ld: ") and (match := _REFERRER.fullmatch(text)):
            self.referrers.append({"function": match[1], "object": match[2]})
        elif text != "...":
            return False
        return self.carry_on()
