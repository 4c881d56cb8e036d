"""Streams a log in bounded memory, and stops only at the lines that can matter."""

import codecs
import math
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import ahocorasick_rs
import stringzilla

from inspector.core.model import limits
from inspector.core.model.patterns import Lazy
from inspector.core.readers.formats import HEAD_BYTES, encoding_of
from inspector.core.readers.logs.cleaning import clean
from inspector.core.readers.logs.wrapping import Unwrapper, glue, is_fresh, is_incomplete
from inspector.core.readers.span import Span

_CHUNK_BYTES = 1 << 20
_MOST_PIECES = 200
_WORDS_AT_ONCE = 64  # A search is ten times faster for at most so many words, each of four bytes or more.
_LEFTMOST = ahocorasick_rs.MatchKind.LeftmostFirst
# Line breaks written as \n in a Python or JSON string, or lost when ptxas's output was pasted as a paragraph.
_LOST_BREAK = Lazy(
    r"(?:\\r)?\\n(?=[\s/'\"]|ptxas |nvlink |>>>|collect2|ld[.:]|[\w.+-]{1,99}:[(\d]|$)"
    r"|(?<=[\w'\]]) (?=ptxas +(?:info|warning) *:)"
)

# Takes a line's number, lane and text, and whom it calls. Returns whether it wants the next line, whatever that holds.
Consumer = Callable[[int, str, str, int], bool]


class Bulk(NamedTuple):
    """A consumer of several lines at once, for the chunks in which most lines begin with `sign`."""

    sign: bytes
    consume: Callable[[int, bytes, int], tuple[int, int]]  # It advances a line's number and its start in a chunk.


def chunks(span: Span, skip: Callable[[bytes], object] = len) -> Iterator[bytes]:
    """The log as UTF-8, in pieces of whole lines that end in a line feed. `skip` is shown what is left out."""
    stream = span.stream()
    blocks: Iterator[bytes] = iter(lambda: stream.read(_CHUNK_BYTES) + stream.readline(_CHUNK_BYTES), b"")
    encoding = encoding_of(span.head(HEAD_BYTES))
    if not encoding.startswith("utf-8"):
        blocks = map(str.encode, codecs.iterdecode(blocks, encoding, "replace"))
    rest = b""
    for block in blocks:
        block = rest + block
        if b"\r" in block:
            whole = block.removesuffix(b"\r")  # one at the very end may be half of a pair
            block = whole.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + block[len(whole) :]
        if b"\xc2" in block:
            block = block.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # from web pages, and in French
        end = block.rfind(b"\n") + 1
        rest = _shortened(block[end:], skip)
        if end:
            yield block[:end]
    if rest:
        yield rest.rstrip(b"\r") + b"\n"


def _shortened(line: bytes, skip: Callable[[bytes], object]) -> bytes:
    if len(line) <= limits.LINE_BYTES:
        return line
    half = limits.LINE_BYTES // 2
    # A message is also lost if the cut falls between its trigger and the end of its symbol.
    skip(line[half - limits.MANGLED_LENGTH : -half + limits.MANGLED_LENGTH])
    return line[:half] + b" " + line[-half:]


def essential(triggers: Sequence[str]) -> list[str]:
    """Those that contain no other."""
    distinct = list(dict.fromkeys(triggers))
    return [trigger for trigger in distinct if sum(other in trigger for other in distinct) == 1]


class Triggers:
    """Groups of words. A text calls the groups that it holds a word of, and each is one bit of a number."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        # Words that begin alike are sought faster together. A search for only a few is slow, so all are equally large.
        words = sorted(essential([word for group in groups for word in group]))
        patterns = [word.encode() for word in words]
        size = math.ceil(len(words) / math.ceil(len(words) / _WORDS_AT_ONCE))
        self._automata = [
            (first, ahocorasick_rs.BytesAhoCorasick(patterns[first : first + size], _LEFTMOST))
            for first in range(0, len(patterns), size)
        ]
        self.groups_of = [
            sum(any(word in longer for longer in group) << at for at, group in enumerate(groups)) for word in words
        ]

    def find(self, text: bytes) -> list[tuple[int, int, int]]:
        """The number, start and end of each word in the text, in order."""
        found = self._automata[0][1].find_matches_as_indexes(text)
        for first, automaton in self._automata[1:]:
            if more := automaton.find_matches_as_indexes(text):
                found += [(first + word, start, end) for word, start, end in more]
                found.sort(key=itemgetter(1))
        return found

    def triggered(self, text: str) -> int:
        triggered = 0
        for word, _, _ in self.find(text.encode()):
            triggered |= self.groups_of[word]
        return triggered


class Scanner:
    def __init__(self, triggers: Triggers, consume: Consumer, bulk: Bulk | None = None) -> None:
        self._bulk = bulk
        self._triggers = triggers
        self._consume = consume
        self._held: list[tuple[int, str, str]] = []  # the pieces of an unfinished line
        self._joined = ""
        self._listening = False
        self.has_skipped = False  # whether a part that was left out holds a trigger

    def _skip(self, text: bytes) -> None:
        self.has_skipped |= bool(self._triggers.find(text))

    def run(self, span: Span) -> None:
        number, unwrapper = 1, None
        for chunk in chunks(span, self._skip):
            unwrapper = unwrapper or Unwrapper(chunk, lambda text: bool(self._triggers.triggered(text)))
            text = unwrapper.unwrap(chunk) if unwrapper.width else chunk
            if self._bulk and stringzilla.count(text, b"\n" + self._bulk.sign) * 2 > stringzilla.count(text, b"\n"):
                number = self._scan_densely(text, number, self._bulk)
            else:
                number = self._scan(text, number)
        self._release()

    def _scan(self, chunk: bytes, number: int) -> int:
        """Leaps from one trigger to the next, over the lines that have none."""
        native, groups_of, size = stringzilla.Str(chunk), self._triggers.groups_of, len(chunk)
        hits = iter([*self._triggers.find(chunk), (0, size, size)])
        word, hit, _ = next(hits)
        start = 0
        while start < size:
            end = native.find(b"\n", start)
            if hit > end and not (self._listening or self._held):
                skipped, start = start, native.rfind(b"\n", end, hit) + 1
                number += native.count(b"\n", skipped, start)
                if start == size:
                    break
                end = native.find(b"\n", hit)
            triggered = 0
            while hit < end:
                triggered |= groups_of[word]
                word, hit, _ = next(hits)
            self._raw_line(number, chunk[start:end], triggered)
            number, start = number + 1, end + 1
        return number

    def _scan_densely(self, chunk: bytes, number: int, bulk: Bulk) -> int:
        """Where nearly every line matters, seeking triggers first would only double the work."""
        start = 0
        while start < len(chunk):
            if not (self._listening or self._held):
                number, start = bulk.consume(number, chunk, start)
            if (end := chunk.find(b"\n", start)) >= 0:
                self._raw_line(number, chunk[start:end], None)
                number, start = number + 1, end + 1
        return number

    def _raw_line(self, number: int, raw: bytes, triggered: int | None) -> None:
        line = _shortened(raw, self._skip).decode("utf-8", "replace")
        if triggered is None:
            triggered = self._triggers.triggered(line)
            if not (triggered or self._listening or self._held):
                return
        if ("\\" in line and "\\n" in line) or stringzilla.count(raw, b"ptxas ") > 1:
            for piece in _LOST_BREAK.split(line):
                self._line(number, piece, None)
        else:
            self._line(number, line, triggered)

    def _line(self, number: int, raw: str, triggered: int | None) -> None:
        """`triggered` is what the raw line calls, if that is known."""
        lane, text = clean(raw)
        if self._held:
            first_number, first_lane, _ = self._held[0]
            fits = len(self._held) < _MOST_PIECES and len(self._joined) < limits.LINE_BYTES
            if fits and lane in ("", first_lane) and not is_fresh(text):
                self._held.append((number, lane, text))
                self._joined = glue(self._joined, text)
                if not is_incomplete(self._joined):
                    self._held = [(first_number, first_lane, self._joined)]
                    self._release()
                return
            self._release()
        if is_incomplete(text):
            self._held, self._joined = [(number, lane, text)], text
        elif text:
            if triggered is None or not raw.endswith(text):  # cleaning has changed more than its start
                triggered = self._triggers.triggered(text)
            self._listening = self._consume(number, lane, text, triggered)

    def _release(self) -> None:
        """Pieces that never made a whole line were not wrapped but cut, and go on one by one."""
        held, self._held = self._held, []
        for number, lane, text in held:
            self._listening = self._consume(number, lane, text, self._triggers.triggered(text))
