"""GNU ld and gold, in the languages that binutils is translated into."""

import re
from functools import cache

from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.dialect import OBJECT, BlockDialect, Sink

# The words before and after the quoted symbol. Accents may have been lost to a legacy code page.
_PHRASES = (
    ("undefined reference to", ""), ("hidden symbol", "isn't defined"),
    (r"relocation \w+ against undefined hidden symbol", "can not be used when making"),
    ("undefinierter Verweis auf", ""),
    ("référence indéfinie vers", ""), ("référence à", "non définie"),
    ("nicht definierter Verweis auf", ""), ("referencia a", "sin definir"),
    ("referencia sin definir al", ""), ("riferimento non definito a", ""), ("referência não definida para", ""),
    ("referência indefinida a", ""), ("неопределённая ссылка на", ""), ("невизначене посилання на", ""),
    ("невизначене посилання", ""), ("неопределена отпратка към", ""), ("недефинисана упута ка", ""),
    ("udefineret reference til", ""), ("odefinierad referens till", ""), ("referință nedefinită la", ""),
    ("määrittelemätön viite kohteeseen", ""), ("referensi ke", "tidak terdefinisi"), ("tagairt do", "gan sainmhíniú"),
    ("tham chiếu đến", "chưa xác định"), ("对", "未定义的引用"), ("未定義參考到", ""),
    ("", "に対する定義されていない参照"), ("", "ye tanımsız başvuru"),
)  # fmt: skip
_OPENING, _CLOSING = "`'\"‘’“”„«»「\ufffd", "'\"’”“»«」\ufffd"
_QUOTE_START = Lazy(rf"(?:symbol )?[{_OPENING}]? ?")
_QUOTE_END = Lazy(rf"([{_CLOSING}])(?:, version '([^']+)')?(?:[.,]?(?: [^{_CLOSING}]*)?)$")
_TOOL = Lazy(r"^(?:.*[/\\ \"])?[\w.-]*\b(?:ld|gold)(?:\.\w+)*(?:-[\d.]+)? ?[:：] *(?:error: )?")
_PLACE = Lazy(rf"(?P<object>(?:[A-Za-z]:)?{OBJECT})(?:\(\.[^()]*\))?(?: ?[:：] ?(?P<rest>.*))?")
_IN_FUNCTION = Lazy(rf"[^{_OPENING}]{{0,20}}[{_OPENING}] ?(.+?) ?[{_CLOSING}][^{_CLOSING}]{{0,14}}[:：]")
_SEVERITY = Lazy(r"(?: ?[:：] ?(?:error|erreur|warning|Warnung|Fehler|错误))?[ :：]*$")
_UNLINKED_LIBRARY = Lazy(r"^(\S+): (?:error adding|could not read) symbols: DSO missing|is defined in DSO (\S+)")
_HIDDEN_FROM_DSO = Lazy(r"(?:hidden|local|internal) symbol [`'‘](.+)['’] in (\S+) is referenced by DSO")
_HINTS = ("key function", "DSO missing", "is defined in DSO")


_ACCENT = re.compile("[éèàêã]")
# A trigger is the longest run without an accent, less the first letter, whose case varies.
_BY_TRIGGER = {max(_ACCENT.split(after or before[1:]), key=len): (before, after) for before, after in _PHRASES}


@cache
def _pattern(before: str, after: str) -> re.Pattern[str]:
    start, end = (_ACCENT.sub(".{1,2}", words) for words in (before, after))
    return re.compile(rf"(?i:{start or '(?=`)'}) ?(?P<quoted>{'.+?' if end else '.+'}) ?{end}")


class GnuLd(BlockDialect):
    name = "GNU ld"
    # `main.o: in function` is found by the object's name, whatever the language.
    triggers = (*_BY_TRIGGER, ".o: ", ".o):", ".obj:", ".obj):", ".o :", ".o：", "collect2", "referenced by DSO")

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._context: tuple[str | None, str | None] = None, None  # object and function
        self._by_stem: dict[str, tuple[str | None, str | None]] = {}

    def feed(self, number: int, text: str) -> bool:
        if "is referenced by DSO" in text and (hidden := _HIDDEN_FROM_DSO.search(text)):
            return self.start(number, hidden[1], cause="hidden", library=hidden[2])
        for trigger, phrase in _BY_TRIGGER.items():
            if trigger in text and (match := _pattern(*phrase).search(text)):
                return self._undefined(number, text[: match.start()], match)
        if self.lines_wanted and any(hint in text for hint in _HINTS):
            self.hints.append(_TOOL.sub("", text))
            if library := _UNLINKED_LIBRARY.search(self.hints[-1]):
                self.amend(cause="not-linked", library=library[1] or library[2])
            return True
        if "collect2" in text:
            self._context, self._by_stem = (None, None), {}
            self.finish()
            self.sink.end_link()
        elif (
            text.endswith((":", "："))
            and (place := _PLACE.fullmatch(_TOOL.sub("", text)))
            and (function := _IN_FUNCTION.fullmatch(place["rest"] or ""))
        ):
            self._context = self._by_stem[_stem(place["object"])] = place["object"], function[1]
        return False

    def _undefined(self, number: int, before: str, match: re.Match[str]) -> bool:
        quoted = match["quoted"].removesuffix(" [--no-allow-shlib-undefined]")
        if quoted[0] not in _OPENING and not before.rstrip().endswith((":", "：")):
            return False
        end = _QUOTE_END.search(quoted, max(len(quoted) - 120, 1))
        symbol = _QUOTE_START.sub("", quoted[: end.start()].removesuffix(" ") if end else quoted, count=1)
        location: str | None = _SEVERITY.sub("", _TOOL.sub("", before), count=1)
        is_gold = before.rstrip().endswith("error:")
        referrer, function = (None, None) if is_gold else self._context
        if place := _PLACE.fullmatch(location or ""):
            referrer, location = place["object"], place["rest"]
            function = function if referrer == self._context[0] and not (location or "(").startswith("(") else None
            self._context = self._context if referrer == self._context[0] else (None, None)
        elif "hidden symbol" in match[0]:  # said of the output file
            referrer, function = None, None
        elif location and not is_gold:  # two linkers may be writing at once
            is_unit = re.search(r"\.(?:cpp|cc|cxx|cu|c):", location) and _stem(location) != _stem(referrer or "")
            referrer, function = self._by_stem.get(_stem(location), self._context) if is_unit else self._context
        if location and "function " in location:
            location, _, function = location.partition("function ")
        self.start(number, symbol, object=referrer, function=function, version=end and end[2],
                   cut=not end and quoted[0] in _OPENING, location=(location or "").rstrip(": ") or None)  # fmt: skip
        self.lines_wanted = 1
        return True


def _stem(path: str) -> str:
    return re.split(r"[/\\(]", re.sub(r":(?:\(|\d).*", "", path))[-1].partition(".")[0]
