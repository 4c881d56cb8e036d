"""The filter language: words, "phrases", /patterns/, figure>number, label:text and -negation."""

import re
from typing import NamedTuple

from inspector.core.errors import InputError
from inspector.core.functions import SPILLS

# A figure is the sum of those of its columns that a row states.
FIGURE_COLUMNS = {
    "spills": SPILLS,
    "stores": ("spill_store_bytes",),
    "loads": ("spill_load_bytes",),
    "registers": ("registers",),
    "regs": ("registers",),
    "stack": ("stack_bytes",),
    "total_stack": ("total_stack_bytes",),
    "shared": ("shared_bytes",),
    "code": ("code_bytes",),
    "size": ("size_bytes",),
    "copies": ("copies",),
    "args": ("argument_count",),
    "occupancy": ("occupancy",),
}
LABELS = ("arch", "kind", "source", "member", "family", "cause", "status", "change")

_TYPE_WORD = r"(?:unsigned|signed|long|short|char|int|double)\b"
_TERM = re.compile(
    rf"""(?P<negated>-(?=\S))?(?:
        (?P<figure>{"|".join(FIGURE_COLUMNS)})(?:\s*(?P<operator>[<>!]=|[<>=:])\s*)
            (?P<number>\d+(?:\.\d+)?[km]?|unknown)(?!\S)
      | (?P<label>{"|".join(LABELS)}):(?!:)(?:"(?P<quoted_value>[^"]*)"?|(?P<value>\S*))
      | /(?P<pattern>.+?)/(?!\S)
      | "(?P<phrase>[^"]*)"?
      | (?P<word>{_TYPE_WORD}(?:\ {_TYPE_WORD})+|\S+)
    )""",
    re.VERBOSE | re.IGNORECASE,
)


class Term(NamedTuple):
    kind: str  # "text", "pattern", "figure" or "label"
    negated: bool
    text: str = ""
    field: str = ""
    number: float | None = None  # None asks for unknown figures


def parse(query: str) -> list[Term]:
    terms = []
    position = 0
    while match := _TERM.search(query, position):
        position = match.end()
        negated = bool(match["negated"])
        if match["figure"]:
            terms.append(Term("figure", negated, match["operator"], match["figure"].lower(), _number(match["number"])))
        elif match["label"]:
            if value := match["quoted_value"] or match["value"]:
                terms.append(Term("label", negated, value.lower(), match["label"].lower()))
        elif match["pattern"]:
            try:
                re.compile(match["pattern"])
            except (re.error, OverflowError, RecursionError) as error:
                raise InputError(f"/{match['pattern']}/ is not a regular expression: {error}") from None
            terms.append(Term("pattern", negated, match["pattern"]))
        elif match["word"]:
            position = _end_of_word(query, match.start("word"), position)
            terms.append(Term("text", negated, query[match.start("word") : position].strip().lower()))
        elif match["phrase"]:
            terms.append(Term("text", negated, match["phrase"].lower()))
    return terms


def _end_of_word(query: str, start: int, end: int) -> int:
    """A space inside brackets does not end a word, so that `blend<float, 4>` is one."""
    while end < len(query):
        word = query[start:end]
        if word.count("<") + word.count("(") <= word.count(">") + word.count(")") and not query[end].strip():
            break
        end += 1
    return end


def _number(text: str) -> float | None:
    text = text.lower()
    if text == "unknown":
        return None
    return float(text.rstrip("km")) * {"k": 1 << 10, "m": 1 << 20}.get(text[-1], 1)
