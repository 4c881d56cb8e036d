"""The filter's terms about labels, such as `arch:sm_90`. Readers use them too, to skip what cannot match."""

from typing import NamedTuple

from inspector.core.model.arch import arch_matches


class Label(NamedTuple):
    field: str
    text: str  # in lower case
    negated: bool = False
    is_exact: bool = False

    def admits(self, value: str | None) -> bool:
        value = (value or "").lower()
        if self.field == "arch":
            return arch_matches(self.text, value) != self.negated
        if self.is_exact:
            return (value == self.text) != self.negated
        return any(part in value for part in self.text.split("|")) != self.negated
