"""Finds a word or a pattern in many texts without regard to case."""

from array import array
from collections.abc import Sequence
from itertools import compress, repeat

import numpy as np
import stringzilla
from numpy.typing import NDArray

from inspector.core.table import regex

Mask = NDArray[np.bool_]
_PIECE = 1000  # texts; few enough for the processor's cache
_END = b"\xff"  # of a text, which cannot hold it
_FEW = 16  # where one text in so many is left to search, the rest of its piece is skipped
_MOST_WORDS = 3  # of a pattern, that are looked for before the pattern itself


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
        found, doubtful = np.zeros_like(among), np.zeros_like(among)
        for words, is_plain in regex.alternatives(pattern):
            candidates = among
            for word in sorted(words, key=len, reverse=True)[:_MOST_WORDS]:
                candidates = self.holding(word, candidates)
            if is_plain:
                found |= candidates
            else:
                doubtful |= candidates
        doubtful &= ~found
        search = regex.compiled(pattern).search
        texts = compress(self._texts, doubtful.tobytes())
        found[doubtful] = [search(text.encode(errors="replace")) is not None for text in texts]
        return found


def _first_places(piece: bytes, needle: bytes) -> Sequence[int]:
    """Of the needle in each text."""
    find, places, place = stringzilla.Str(piece).find, array("q"), 0
    while (place := find(needle, place)) >= 0:
        places.append(place)
        place = find(_END, place)
    return places
