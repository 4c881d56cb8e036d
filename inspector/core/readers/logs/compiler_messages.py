"""The errors, warnings and remarks of ptxas and nvlink that are more than a report of resources."""

from inspector.core.model.figures import Function
from inspector.core.model.patterns import Lazy
from inspector.core.model.records import Message
from inspector.core.readers.logs.dialect import Dialect

_MESSAGE = Lazy(
    r"\b(?:ptxas|nvlink)(?: \S{1,999}, line \d+;)? +(?:(?P<error>error|fatal)|warning|info(?= +: \(C\d+\)"
    r"| +: Potential))"
    r" *: (?P<text>.+)"
)
_FUNCTION = Lazy(r"""(?P<entry>[Ee]ntry )?(?:function|for entry) ['‘]?(?P<symbol>(?<=['‘])[^'’]+|_Z\w+)""")
_TOO_MUCH_SHARED = Lazy(r"too much shared data \(0x([\da-f]{1,8}) bytes")
_FOLLOWS_OTHERS = "aborted due to errors"


class CompilerMessages(Dialect):
    """It comes after the dialects of both tools, and so sees only the lines that those have left."""

    name = "compiler messages"
    triggers = (
        "ptxas error",
        "ptxas fatal",
        "ptxas warning",
        "; error",
        "; fatal",
        "; warning",
        "nvlink ",
        ": (C7",
        "Performance Loss",
    )

    def feed(self, number: int, text: str) -> bool:
        match = _MESSAGE.search(text)
        if not match or _FOLLOWS_OTHERS in text:
            return False
        function = _FUNCTION.search(match["text"])
        self.sink.message(
            Message("compiler", match["text"], bool(match["error"]), function["symbol"] if function else None)
        )
        if function:
            shared = _TOO_MUCH_SHARED.search(text)
            kind = "kernel" if function["entry"] else None
            self.sink.named(
                Function(function["symbol"], kind=kind, shared_bytes=int(shared[1], 16) if shared else None), number
            )
        return True
