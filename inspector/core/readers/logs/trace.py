"""Traces of kernel registration: `function N (name) has argc = K`."""

from inspector.core.model.figures import Function
from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.dialect import Dialect

_LINE = Lazy(r"function \d+ \((.+)\) has argc = (\d{1,9})")


class Trace(Dialect):
    name = "registration trace"
    triggers = ("has argc",)

    def feed(self, number: int, text: str) -> bool:
        match = _LINE.search(text) if "has argc" in text else None
        if match:
            self.sink.function(Function(match[1], kind="kernel", argument_count=int(match[2])), number)
        return bool(match)
