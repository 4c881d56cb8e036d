"""lld in all its flavours, and mold, which writes the same way."""

import re

from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.dialect import OBJECT, BlockDialect, is_cut

_UNDEFINED = Lazy(
    r"[Uu]ndefined (?:hidden |protected |internal )?(?:symbol(?: for arch \w+)?|reference(?: due to [\w-]+)?)"
    r"(?::|(?= \S.* \(referred from)) +(.+)"
)
_REMARK = Lazy(
    r" \((?:referenced by top-level.*|referenced by .*|referred from ([^()]+))\)\.?$"
)  # of Emscripten and armlink
_PLATFORMS = {
    "ld64": "macho",
    "Xcode": "macho",
    "lld-link": "pe",
    "wasm-ld": "other",
    "L6218E": "other",
    "0711-317": "other",
}
_OLD_MOLD = Lazy(rf"({OBJECT}): (?!:)(.+)")
_REFERRER = Lazy(rf"((?:[A-Za-z]:)?{OBJECT})(?::\((?:symbol )?(.*?)(?:\+0x\w+)?\))?(?: in archive (.+)| \(.*\))?")


class Lld(BlockDialect):
    name = "lld"
    triggers = (
        "ndefined symbol",
        "undefined hidden",
        "undefined protected",
        "undefined internal",
        "ndefined reference",
        "amdgcn-link command",
    )

    def feed(self, number: int, text: str) -> bool:
        if "amdgcn-link command failed" in text:
            self.finish()
            self.sink.end_link(tool="amdgcn-link")
            return False
        if "ndefined " in text and not text.startswith(">>>") and (match := _UNDEFINED.search(text)):
            old = _OLD_MOLD.fullmatch(match[1]) if "mold" in text else None
            referrer, symbol = old.groups() if old else (None, match[1])
            symbol = symbol.removesuffix(" [--no-allow-shlib-undefined]")
            if ending := _REMARK.search(symbol):
                symbol, referrer = symbol[: ending.start()], ending[1]
            platform = next((name for word, name in _PLATFORMS.items() if word in text[: match.start()]), "elf")
            return self.start(number, symbol, object=referrer, cut=is_cut(symbol), platform=platform)
        if self.lines_wanted and not self.referrers and re.fullmatch(r"(?:(?:const|volatile|&&?) ?)+", text):
            return self.extend_symbol(f" {text}")  # no quote or bracket shows that the name was wrapped
        if not self.lines_wanted or not text.startswith((">>>", "note: ")):
            return False
        for remark in re.split(r"^note: |>>> ", text)[1:]:  # mold leaves out some line breaks
            self._remark(remark.strip())
        return self.carry_on()

    def _remark(self, text: str) -> None:
        place = text.removeprefix("referenced by ")
        if place != text:
            self.referrers.append({})
        if self.referrers and (match := _REFERRER.fullmatch(place)):
            self.referrers[-1].update(object=f"{match[3]}({match[1]})" if match[3] else match[1], function=match[2])
        elif place != text:
            self.referrers[-1]["location"] = (
                place.rpartition(" (")[2][:-1] if place.endswith(")") and " (" in place else place
            )
        elif not re.fullmatch(r"referenced \d+ more times", text):
            self.hints.append(text)
