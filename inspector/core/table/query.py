"""The filter language: words, "phrases", /patterns/, figure>number, label:text and -negation."""

import re
from typing import NamedTuple

from inspector.core.model.errors import InputError
from inspector.core.model.figures import BY_WORD, FIGURES
from inspector.core.model.patterns import Lazy
from inspector.core.table import regex

LABELS = ("arch", "kind", "source", "member", "binary", "family", "cause", "status", "change", "body", "cap_reason")
EXAMPLES = {
    "gemm float": "names with both words",
    "-cutlass": "without this word",
    '"blend<float, 4>"': "this exact text",
    "/exec.*Cuda/": "a regular expression",
    "spills>0 regs=unknown": f"figures: {' '.join(figure.words[0] for figure in FIGURES.values() if figure.words)}",
    "arg2:96 arg1.3>64": "template arguments, by their path",
    "arch:sm_90": f"labels: {' '.join(LABELS)}",
    "family=demo::blend": "a label's whole value",
}

_TYPE_WORD = r"(?:unsigned|signed|long|short|char|int|double)\b"
_TERM = Lazy(
    rf"""(?P<negated>-(?=\S))?(?:
        (?P<figure>{"|".join(BY_WORD)})(?:\s*(?P<operator>[<>!]=|[<>=:])\s*)
            (?P<number>\d+(?:\.\d+)?[km]?|unknown)(?!\S)
      | (?P<label>{"|".join(LABELS)})(?::(?!:)|(?P<exactly>=))(?:"(?P<quoted_value>[^"]*)"?|(?P<value>\S*))
      | arg(?P<path>\d{{1,3}}(?:\.\d{{1,3}})*)(?P<relation>[<>!]=|[<>=:])
            (?:"(?P<quoted_argument>[^"]*)"?|(?P<argument>\S*))
      | (?P<mistake>(?P<field>[a-z_]+)(?:\s*(?:[<>!=]?=|>)\s*[\w.]*|\s*<\s*\d+[km]?|:(?!:)[^\s\]]+))(?!\S)
      | /(?P<pattern>.+?)/(?!\S)
      | "(?P<phrase>[^"]*)"?
      | (?P<word>{_TYPE_WORD}(?:\ {_TYPE_WORD})+|\S+)
    )""",
    re.VERBOSE | re.IGNORECASE,
)


class Term(NamedTuple):
    kind: str  # "text", "pattern", "figure", "label" or "argument"
    negated: bool
    text: str = ""
    word: str = ""  # that names a figure or a label
    number: float | None = None  # None asks for unknown figures
    is_exact: bool = False  # of a label
    path: str = ""  # of a template argument

    @property
    def field(self) -> str:
        """The column that the word stands for."""
        return BY_WORD.get(self.word, self.word)


def exactly(field: str, value: str) -> str:
    """The term that keeps one value of a label."""
    return f'{field}="{value}"' if re.search(r"[\s|]", value) else f"{field}={value}"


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
                terms.append(
                    Term("label", negated, value.lower(), match["label"].lower(), is_exact=bool(match["exactly"]))
                )
        elif match["path"]:
            if match["argument"] and "<" in match["argument"]:
                position = _end_of_word(query, match.start("argument"), position)
            if value := match["quoted_argument"] or (match["argument"] and query[match.start("argument") : position]):
                terms.append(_argument_term(match["path"], match["relation"], value.strip(), negated))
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


def _argument_term(path: str, relation: str, value: str, negated: bool) -> Term:
    if relation in (":", "=", "!="):
        return Term("argument", negated != (relation == "!="), value, path=path)
    if not re.fullmatch(r"-?\d{1,20}", value):
        raise InputError(f"`arg{path}{relation}{value}` is no filter: compare the argument with a whole number")
    return Term("argument", negated, relation, number=float(value), path=path)


def _refuse_if_meant_as_field(text: str, field: str) -> None:
    """A misspelt field would match no name, and pass for an all-clear. But `fir<64` and `abi:cxx11` are in names."""
    from difflib import get_close_matches

    if field in BY_WORD:
        raise InputError(f"`{text}` is no filter: compare `{field}` with a number, or write `{field}=unknown`")
    if field in LABELS:
        raise InputError(f"`{text}` is no filter: write `{field}:TEXT`")
    close = get_close_matches(field, [*BY_WORD, *LABELS], 1, cutoff=0.75)
    if close:
        raise InputError(f"`{field}` is no field of the filter; did you mean `{close[0]}`? To seek text, quote it")
    if "<" not in text and field not in ("abi", "operator") and not text.endswith(">"):
        fields = ", ".join([*BY_WORD, *LABELS])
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
