"""Small pieces of English that messages at every level need."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {plural}"


def byte_size(size: float) -> str:
    power = sum(abs(size) >= 1000 * 1024**step for step in range(3))
    value = size / 1024**power
    return f"{value:,.{int(power > 0 and abs(value) < 100)}f} {('B', 'KiB', 'MiB', 'GiB')[power]}"


def first_of(texts: Sequence[str], most: int, rest: str = "and {:,} more") -> list[str]:
    """At most so many texts, and then one that counts the others."""
    if len(texts) <= most:
        return list(texts)
    return [*texts[:most], rest.format(len(texts) - most)]


def listed(texts: Sequence[str], most: int = 3) -> str:
    """Such as "a, b and 2 more"."""
    *others, last = first_of(texts, most, "{:,} more")
    return f"{', '.join(others)} and {last}" if others else last


def file_name(place: str) -> str:
    """`a.so` for `lib/a.so` and for `x.whl(lib/a.so)`."""
    innermost = place[:-1].rpartition("(")[2] if place.endswith(")") else place
    return innermost.replace("\\", "/").rpartition("/")[2]
