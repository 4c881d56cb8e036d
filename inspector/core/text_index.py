"""Finds a word or a pattern in many texts without regard to case."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import compress, repeat
from operator import iand

import numpy as np
import stringzilla
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
_PIECE = 1000  # texts; few enough for the processor's cache
# Every match holds a pattern's first plain characters, unless the last of them is optional or there is a choice.
_BEGINNING = re.compile(r"\^?([\w:<> ,]+)(?![?*{])[^|]*", re.DOTALL)
_CAPITAL = re.compile(r"\\N\{.*?\}|\\.|\(\?P|([A-Z])")  # but for those that are syntax


class TextIndex:
    """The texts are kept in lower case, in long pieces: a search for each of half a million would take too long."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._pieces: list[tuple[bytes, NDArray[np.intp]]] = []  # and where each text starts
        for first in range(0, len(texts), _PIECE):
            lowered = map(str.lower, texts[first : first + _PIECE])
            encoded = list(map(str.encode, lowered, repeat("utf-8"), repeat("surrogatepass")))
            lengths = np.fromiter(map(len, encoded), np.intp) + 1
            self._pieces.append((b"\xff".join([*encoded, b"\xff"]), lengths.cumsum() - lengths))  # no text holds it
        self._sample = b"".join(piece[:1000] for piece, _ in self._pieces[:: len(self._pieces) // 30 + 1])

    def holding(self, word: str, among: Mask) -> Mask:
        """Which of some texts hold a word that is in lower case."""
        needle = word.encode(errors="surrogatepass")
        if not needle:
            return among
        counts = {character: self._sample.count(character) for character in set(needle)}
        found, by_rarity = np.zeros_like(among), sorted(enumerate(needle), key=lambda item: counts[item[1]])
        for first, (piece, starts) in zip(range(0, len(among), _PIECE), self._pieces, strict=True):
            if among[first : first + _PIECE].any() and stringzilla.contains(piece, needle):
                _mark(np.frombuffer(piece, np.uint8), starts, by_rarity, found[first : first + _PIECE])
        return found & among

    def matching(self, pattern: str, among: Mask) -> Mask:
        # With IGNORECASE, re could not skip ahead to a pattern's first letters, and would be five times slower.
        pattern = _CAPITAL.sub(lambda match: match[0].lower() if match[1] else match[0], pattern)
        beginning = _BEGINNING.fullmatch(pattern)
        found = self.holding(beginning[1] if beginning else "", among).copy()
        texts = map(str.lower, compress(self._texts, found.tobytes()))
        found[found] = np.frombuffer(bytes(map(bool, map(re.compile(pattern).search, texts))), bool)
        return found


def _mark(characters: NDArray[np.uint8], starts: NDArray[np.intp], needle: list[tuple[int, int]], found: Mask) -> None:
    """`needle` has each character with its offset, the rarest first."""
    size = len(characters) - len(needle) + 1
    fits = reduce(iand, (characters[offset : offset + size] == character for offset, character in needle[:2]))
    if len(needle) <= 2:  # such words are everywhere
        found[:] = np.logical_or.reduceat(fits, starts)
        return
    places = fits.nonzero()[0]
    for offset, character in needle[2:]:
        places = places[characters[offset:].take(places) == character]
    found[starts.searchsorted(places, "right") - 1] = True
