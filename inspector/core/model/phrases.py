"""Small pieces of English that messages at every level need."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {plural}"


def first_of(texts: Sequence[str], most: int, rest: str = "and {:,} more") -> list[str]:
    """At most so many texts, and then one that counts the others."""
    if len(texts) <= most:
        return list(texts)
    return [*texts[:most], rest.format(len(texts) - most)]


def listed(texts: Sequence[str], most: int = 3) -> str:
    """Such as "a, b and 2 more"."""
    *others, last = first_of(texts, most, "{:,} more")
    return f"{', '.join(others)} and {last}" if others else last
