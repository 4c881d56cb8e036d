"""Apple's linkers: ld64, which quotes the symbol, and the newer one, which may not."""

import re

from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.dialect import BlockDialect

_REFERRER = Lazy(r"(.+) in (\S.{0,500}?(?:\.(?:o|a|dylib|tbd)|\.o\)))(?: .*)?")


class AppleLd(BlockDialect):
    name = "Apple ld"
    triggers = (", referenced from",)

    def feed(self, number: int, text: str) -> bool:
        symbol, marker, rest = text.rpartition(", referenced from")
        if marker and rest[:1] in ("", ":"):
            quoted = re.search(r'"(.+)"$', symbol)
            return self.start(number, quoted[1] if quoted else symbol)
        if not self.lines_wanted:
            return False
        if text.startswith(("(maybe you meant", "NOTE:")):
            self.hints.append(text)
        elif " in " in text and not text.startswith("ld: ") and (match := _REFERRER.fullmatch(text)):
            self.referrers.append({"function": match[1], "object": match[2]})
        elif text != "...":
            return False
        return self.carry_on()
