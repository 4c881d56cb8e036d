"""The filter language: words, "phrases", /patterns/, figure>number, label:text and -negation."""

import re
from typing import NamedTuple

from inspector.core import regex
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
      | (?P<mistake>(?P<field>[a-z_]+)(?:\s*(?:[<>!=]?=|>)\s*[\w.]*|\s*<\s*\d+[km]?|:(?!:)[^\s\]]+))(?!\S)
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


def fields(query: str) -> set[str]:
    """The figures and labels that a query asks about."""
    return {term.field for term in parse(query) if term.field}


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
        elif match["mistake"]:
            _refuse_if_meant_as_field(match["mistake"], match["field"].lower())
            terms += [Term("text", negated, word) for word in match["mistake"].lower().split()]
        elif match["pattern"]:
            regex.compiled(match["pattern"])
            terms.append(Term("pattern", negated, match["pattern"]))
        elif match["word"]:
            position = _end_of_word(query, match.start("word"), position)
            terms.append(Term("text", negated, query[match.start("word") : position].strip().lower()))
        elif match["phrase"]:
            terms.append(Term("text", negated, match["phrase"].lower()))
    return terms


def _refuse_if_meant_as_field(text: str, field: str) -> None:
    """A misspelt field would match no name, and pass for an all-clear. But `fir<64` and `abi:cxx11` are in names."""
    from difflib import get_close_matches

    if field in FIGURE_COLUMNS:
        raise InputError(f"`{text}` is no filter: compare `{field}` with a number, or write `{field}=unknown`")
    if field in LABELS:
        raise InputError(f"`{text}` is no filter: write `{field}:TEXT`")
    close = get_close_matches(field, [*FIGURE_COLUMNS, *LABELS], 1, cutoff=0.75)
    if close:
        raise InputError(f"`{field}` is no field of the filter; did you mean `{close[0]}`? To seek text, quote it")
    if "<" not in text and field not in ("abi", "operator") and not text.endswith(">"):
        fields = ", ".join([*FIGURE_COLUMNS, *LABELS])
        raise InputError(f"`{field}` is no field of the filter, which has {fields}. To seek text, quote it")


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
