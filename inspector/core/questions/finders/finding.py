"""One thing that is worth acting on."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    severity: Literal["error", "warning", "note"]
    kind: str
    title: str
    action: str
    count: int  # type: ignore[assignment]  # of the symbols, functions or messages behind it
    evidence: str = ""  # the command that shows them
    filter: str = ""  # that picks them out there
    symbol: str | None = None  # of the function to look at first
    arch: str | None = None
    family: str | None = None
