"""Finds a word or a pattern in many texts without regard to case."""

import re
from array import array
from collections.abc import Sequence
from itertools import compress, groupby, repeat
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import numpy as np
import stringzilla
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
_PIECE = 1000  # texts; few enough for the processor's cache
_END = b"\xff"  # of a text, which cannot hold it
_FEW = 16  # where one text in so many is left to search, the rest of its piece is skipped
_MOST_WORDS = 3  # of a pattern, that are looked for before the pattern itself
_CAPITAL = re.compile(r"\\N\{.*?\}|\\.|\(\?P|([A-Z])")  # but for those that are syntax


class TextIndex:
    """The texts are kept in lower case, in long pieces: a search for each of half a million would take too long."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._pieces: list[tuple[bytes, NDArray[np.intp]]] = []  # and where each text starts, and the last one ends
        for first in range(0, len(texts), _PIECE):
            lowered = map(str.lower, texts[first : first + _PIECE])
            encoded = list(map(str.encode, lowered, repeat("utf-8"), repeat("surrogatepass")))
            lengths = np.array([-1, *map(len, encoded)], np.intp) + 1
            self._pieces.append((_END.join([*encoded, b""]), lengths.cumsum()))

    def holding(self, word: str, among: Mask) -> Mask:
        """Which of some texts hold a word that is in lower case."""
        needle = word.encode(errors="surrogatepass")
        if not needle:
            return among
        found = np.zeros_like(among)
        for first, (piece, bounds) in zip(range(0, len(among), _PIECE), self._pieces, strict=True):
            left, own = among[first : first + _PIECE].nonzero()[0], found[first : first + _PIECE]
            if not len(left):
                continue
            if len(left) * _FEW < len(own):
                ranges = bounds[left].tolist(), bounds[left + 1].tolist()
                own[left] = list(map(stringzilla.contains, repeat(piece), repeat(needle), *ranges))
            elif len(needle) == 1:  # it is everywhere
                own[:] = np.logical_or.reduceat(np.frombuffer(piece, np.uint8) == needle[0], bounds[:-1])
            elif places := _first_places(piece, needle):
                own[bounds.searchsorted(places, "right") - 1] = True
        return found & among

    def matching(self, pattern: str, among: Mask) -> Mask:
        # With IGNORECASE, re could not skip ahead to a pattern's first letters, and would be five times slower.
        pattern = _CAPITAL.sub(lambda match: match[0].lower() if match[1] else match[0], pattern)
        found, is_exact = self._candidates(list(_parser.parse(pattern)), among)
        if is_exact:
            return found
        found = found.copy()
        texts = map(str.lower, compress(self._texts, found.tobytes()))
        found[found] = np.frombuffer(bytes(map(bool, map(re.compile(pattern).search, texts))), bool)
        return found

    def _candidates(self, items: list[tuple[Any, Any]], among: Mask) -> tuple[Mask, bool]:
        """The texts with the words that a parsed pattern needs, and whether it needs no more than that."""
        runs = [list(run) for _, run in groupby(items, lambda item: item[0] is _parser.LITERAL or object())]
        words = ["".join(chr(code) for _, code in run) for run in runs if run[0][0] is _parser.LITERAL]
        for word in sorted(words, key=len, reverse=True)[:_MOST_WORDS]:
            among = self.holding(word.lower(), among)
        is_exact = bool(words) and words[0] == words[0].lower()
        for kind, content in items:
            if kind is _parser.BRANCH or kind is _parser.SUBPATTERN:
                branches = content[-1] if kind is _parser.BRANCH else content[-1:]
                masks, exact = zip(*(self._candidates(list(branch), among) for branch in branches), strict=True)
                among, is_exact = np.logical_or.reduce(masks), all(exact)
        return among, is_exact and len(runs) == 1


def _first_places(piece: bytes, needle: bytes) -> Sequence[int]:
    """Of the needle in each text."""
    find, places, place = stringzilla.Str(piece).find, array("q"), 0
    while (place := find(needle, place)) >= 0:
        places.append(place)
        place = find(_END, place)
    return places
