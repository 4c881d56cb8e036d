"""Rejoins lines that a terminal broke at its edge, or that PowerShell broke between words."""

import re
from collections import Counter
from collections.abc import Callable
from os.path import commonprefix

import stringzilla

from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.cleaning import clean
from inspector.core.readers.logs.dialect import is_cut

_NARROWEST = 40
_WIDEST = 400
_FRESH = Lazy(
    r"ptxas |nvlink |\d+ bytes stack frame|REG:|STT_|>>>|function \d|Function \S+:$|undefined symbol|Undefined symbols"
    r"|(?:[A-Z]:)?[\w./\\+-]+(?:\[\d+\]|\([\w.+-]+\))? ?:(?: |\(\.|\d+:|[\w./-]+:[(\d])|At line:|\+ |```"
    r'|"[^"]*(?:", referenced from|$)(?<!" \()'
)
_DANGLING = (
    " __cdecl",
    "symbol: void",
    " for",
    " function",
    " to",
    " symbol",
    " symbol:",
    ",",
    " bytes",
    " spill",
    " stack",
    " in",
    " cumulative",
)
_TYPE_WORDS = r"(?:const|volatile|unsigned|signed|long|short|int|char|double|void|class|struct)"


def is_fresh(text: str) -> bool:
    """Whether a line starts a message of its own."""
    return not text or bool(_FRESH.match(text))


def is_incomplete(text: str) -> bool:
    if text.endswith(_DANGLING):
        return True
    if stringzilla.find_first_of(text, "'`\"(<") < 0:
        return False
    count = stringzilla.count
    return bool((count(text, "'") + count(text, "`")) % 2 or count(text, '"') % 2) or is_cut(text)


def glue(first: str, second: str) -> str:
    """Join two pieces whose space, if they had one between them, has been lost."""
    between_words = (
        first.endswith((*_DANGLING, "'", '"', ":"))
        or second.startswith(("_Z", "'_Z", "`", "bytes ", "for '"))
        or (re.search(rf"\b{_TYPE_WORDS}$", first[-10:]) and re.match(r"\w", second))
        or (re.match(rf"{_TYPE_WORDS}\b", second) and re.search(r"[\w>)*]$", first[-1:]))
    )  # fmt: skip
    if between_words and not first.endswith("::"):
        return f"{first} {second}"
    return first + second


class Unwrapper:
    """Finds the width of the terminal, if a log shows one, and joins the lines that fill it."""

    def __init__(self, sample: bytes, has_trigger: Callable[[str], bool]) -> None:
        self.width = 0
        raw = sample[: 1 << 18].split(b"\n")
        if sum(len(line) > 2 * _WIDEST for line in raw) > 2:
            return
        lines = [line.decode(errors="replace") for line in raw]
        lengths = Counter(map(len, lines))
        # A title or a command pasted above the log may be longer than the terminal was wide.
        for width in sorted(lengths, reverse=True)[: 1 + min(len(lines) // 4, 2)]:
            full = [index for index, line in enumerate(lines[:-1]) if len(line) == width]
            margin = commonprefix([lines[index + step] for index in full for step in (0, 1)])
            self._margin = len(margin) - len(margin.lstrip("> "))
            is_common = width == max(lengths) or len(full) > 2
            if (
                _NARROWEST <= width <= _WIDEST
                and is_common
                and any(self._is_broken(lines[index], lines[index + 1], has_trigger) for index in full[:200])
            ):
                self.width = width
                return

    def _is_broken(self, line: str, following: str, has_trigger: Callable[[str], bool]) -> bool:
        text, rest = clean(line)[1], following[self._margin :]
        if not self._continues(following) or not has_trigger(text + rest):
            return False
        if not has_trigger(text):
            return not has_trigger(rest) or is_incomplete(text)
        continues_name = re.search(r"_Z[\w$]*$", text) and re.fullmatch(r"[\w$]+\W*|[\w$]+\) has .*", rest)
        return bool(is_incomplete(text) or continues_name or re.search(r"\d bytes? ?\w{0,9}$(?<!mem)(?<!loads)", text))

    def _continues(self, line: str) -> bool:
        rest = line[self._margin :]
        text = clean(rest)[1]
        has_prefix = len(text) + 8 < len(rest.strip())
        return bool(rest.strip()) and not has_prefix and not (text and is_fresh(text))

    def unwrap(self, chunk: bytes) -> bytes:
        """Each piece that is moved up leaves an empty line, so that line numbers stay true."""
        lines = chunk.decode(errors="replace").split("\n")
        joined: list[list[str]] = []
        start = 0
        for previous, line in zip(["", *lines], lines, strict=False):
            # A line one short of the edge has lost its last space to the clipboard.
            short = len(previous) == self.width - 1
            if (len(previous) == self.width or (short and is_incomplete("".join(joined[start])))) and self._continues(
                line
            ):
                joined[start].append((" " if short else "") + line[self._margin :])
                joined.append([])
            else:
                start = len(joined)
                joined.append([line])
        return "\n".join(map("".join, joined)).encode()
