"""Microsoft's linker: LNK2001 and LNK2019, from the console or Visual Studio's error list, in any language."""

import re

from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.dialect import BlockDialect, is_cut

_CODE = Lazy(r"LNK20(?:01|19)\b:?\s*([^\t]*)")
_OBJECT = Lazy(r"(?:[A-Za-z]:)?[^\t:]*?\.(?:obj|o|exp|lib)\b(?:\([^()]*\))?")
# The message's own words are told from names by their letters or, failing that, by this list.
_LETTER = "[À-ɏ\ufffd]"
_NAME = Lazy(
    r'["“«] ?"?(?P<declaration>[^"”»]+?) ?(?:["”»](?: ?\((?P<symbol>[^()\s]+)\)["”]?)?|$)'
    rf"|(?<![\w$@?])(?<!{_LETTER})(?P<plain>[A-Za-z_?$@][\w$@?.]*+)(?!{_LETTER})",
    re.ASCII,
)
_WORD = Lazy(
    "unresolved|external|symbol|referenced|in|function|verweis|auf|nicht|externes|funktion|symbole|externe|non|dans|"
    "la|fonction|externo|sin|resolver|al|que|se|hace|referencia|en|riferimento|simbolo|esterno|risolto|nella|funzione|"
    "resolvido|referenciado|na|nierozpoznany|w|funkcji|odkazuje|ve|funkci|sembol|sembole",
    re.IGNORECASE,
)


class Msvc(BlockDialect):
    name, platform = "MSVC", "pe"
    triggers = ("LNK20",)

    def feed(self, number: int, text: str) -> bool:
        code = _CODE.search(text) if "LNK20" in text else None
        if not code:
            if self.lines_wanted and (text.startswith("Hint on symbols") or (self.hints and _is_name(text))):
                self.hints.append(text)
                return self.carry_on()
            return False
        names = [
            match
            for match in _NAME.finditer(re.sub("\ufffd{2,}", " ", code[1]))
            if not _WORD.fullmatch(match["plain"] or "")
        ]
        if not names:
            return False
        first, *others = names
        symbol = first["symbol"] or first["declaration"] or first["plain"].rstrip(".")
        function = others[0]["symbol"] or others[0]["declaration"] or others[0]["plain"].rstrip(".") if others else None
        referrer = _OBJECT.search(text, 0, code.start()) or _OBJECT.search(text, code.end())
        return self.start(
            number, symbol, object=referrer and referrer[0].strip(), function=function, cut=is_cut(symbol)
        )


def _is_name(text: str) -> bool:
    return text.startswith('"') or " " not in text
