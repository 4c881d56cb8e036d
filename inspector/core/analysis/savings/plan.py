"""What a cut takes away. Cuts overlap, so several are joined into one plan before they are priced."""

from collections.abc import Iterable
from typing import NamedTuple

Place = tuple[str, str | None, int | None]  # of an image: its source, its member and its offset


class Plan(NamedTuple):
    archs: frozenset[str] = frozenset()  # whose images go
    symbols: frozenset[str] = frozenset()  # functions that go everywhere, with their host code
    copies: frozenset[tuple[Place, str]] = frozenset()  # functions that go from one image
    launchers: frozenset[tuple[str, int]] = frozenset()  # other host functions that go, each with its bytes
    host_categories: frozenset[str] = frozenset()
    leftovers: bool = False
    lines: bool = False
    compress: bool = False

    @staticmethod
    def joint(plans: Iterable["Plan"]) -> "Plan":
        total = Plan()
        for plan in plans:
            total = Plan._make(ours | theirs for ours, theirs in zip(total, plan, strict=True))  # type: ignore[operator]
        return total


class Cut(NamedTuple):
    action: str
    target: str
    how: str
    loses: str
    plan: Plan
    bound: str = "estimate"  # or "exact", "at least" or "at most"
    filter: str = ""  # that shows the functions which go

    @property
    def key(self) -> str:
        return f"{self.action}:{self.target}"
