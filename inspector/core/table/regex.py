"""The user's regular expressions. RE2 runs them in linear time, so that none can hang the program."""

import re
from typing import Any, NamedTuple

from inspector.core.model.errors import InputError
from inspector.core.model.patterns import Lazy

# A plain character that no repetition follows, or anything else that forms one unit.
_TOKEN = Lazy(
    r"(?P<plain>[\w <>:,#=~'-])(?![*?{])|\\[pPx]\{[^}]*\}|\\x..|\\[pP].|\\\d+|\\.|\{[^}|()]*\}"
    r"|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|.",
    re.DOTALL | re.ASCII,
)


class Alternative(NamedTuple):
    words: list[str]  # in lower case; each match holds them all
    is_plain: bool  # whether it is one word and nothing else


def compiled(pattern: str) -> Any:
    """For UTF-8 text, without regard to case."""
    import re2

    options = re2.Options()
    options.case_sensitive, options.never_capture, options.log_errors = False, True, False
    try:
        if any(re.fullmatch(r"\{,\d+\}", token[0]) for token in _TOKEN.finditer(pattern)):  # RE2 would take it as text.
            raise InputError(f"/{pattern}/ is not a regular expression: write {{0,N}} for {{,N}}")
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise InputError(f"/{pattern}/ is not a regular expression in RE2's syntax: {cause}") from None


def alternatives(pattern: str) -> list[Alternative]:
    """The words that each side of a pattern's outermost `|` needs. They rule most texts out far faster than RE2 can."""
    if "\\Q" in pattern or "(?" in pattern:  # Quoting and flags change what the rest means.
        return [Alternative([], False)]
    sides: list[list[str]] = [[""]]
    depth = 0
    for token in _TOKEN.finditer(pattern):
        if token["plain"] and not depth:
            sides[-1][-1] += token["plain"].lower()
        elif token[0] == "|" and not depth:
            sides.append([""])
        else:
            sides[-1].append("")
            depth += {"(": 1, ")": -1}.get(token[0], 0)
    return [Alternative(list(filter(None, words)), len(words) == 1) for words in sides]
