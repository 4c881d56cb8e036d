"""The families of many names at once.

Half a million names have only a few thousand sequences of brackets. Each sequence is cut once, as a name with
numbers for its words; that tells which words make up the skeleton of every name that has it.
"""

import operator
import re
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

from inspector.core.names import structure

_BRACKETS = b"<>(){}"
_WORDS = bytes(set(range(256)).difference(_BRACKETS + b"\n"))
_ONE_BRACKET = bytes.maketrans(_BRACKETS, b"(" * len(_BRACKETS))
_STEP = 500  # names; few enough for the processor's cache
_MOST_BRACKETS = 4096
_NUMBER = re.compile(r"\d+")


def families(names: Sequence[str]) -> list[str]:
    """The same as `structure.family` of each."""
    return [found for start in range(0, len(names), _STEP) for found in _families(names[start : start + _STEP])]


def _families(names: Sequence[str]) -> list[str]:
    text = structure.masked("\n".join(names)).encode(errors="surrogatepass")
    sequences = text.translate(None, _WORDS).split(b"\n")
    found: list[Any] = [None] * len(names)
    if len(sequences) == len(names) and max(map(len, sequences)) <= _MOST_BRACKETS:
        patterns, pickers = zip(*map(_plan, sequences), strict=True)
        words = map(bytes.split, text.translate(_ONE_BRACKET).split(b"\n"), repeat(b"("))
        found = list(map(_of_skeleton, map(operator.mod, patterns, map(operator.call, pickers, words))))
    return [known or sys.intern(structure.family(name)) for known, name in zip(found, names, strict=True)]


@lru_cache(maxsize=1 << 13)
def _plan(brackets: bytes) -> tuple[bytes, Callable[[list[bytes]], Any]]:
    """The skeleton with a place for each of its words, and how to pick those. Empty if the words matter."""
    numbered = "0" + "".join(map("{}{}".format, brackets.decode(), range(1, len(brackets) + 1)))
    skeleton, groups = structure.cut_at_brackets(numbered)
    if not structure.is_balanced(skeleton, groups):
        return b"%.0b", operator.itemgetter(0)
    return _NUMBER.sub("%b", skeleton).encode(), operator.itemgetter(*map(int, _NUMBER.findall(skeleton)))


@lru_cache(maxsize=1 << 13)  # the members of a family share their skeleton
def _of_skeleton(skeleton: bytes) -> str | None:
    found = structure.family_of_skeleton(skeleton.decode(errors="surrogatepass"))
    return found and sys.intern(found)
