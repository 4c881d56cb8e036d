"""Lines which show that a log is not the whole story: a tool gave up, or a service cut the log short."""

from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.dialect import Dialect

_LINKER = r"(?:\b(?:ld|lld|gold|mold|lld-link|nvlink)\b[^:]{0,20}|LINK ): ?(?:error: |fatal: )?"
_GAVE_UP = Lazy(
    rf"{_LINKER}(?:cannot find (?!entry)|unable to find library|library (?:not found|'[^']*' not found))"
    r"|^cannot find -l|fatal error LNK1(?!120)|\b(?:nvcc|nvlink|ptxas|fatbinary) fatal  |mold: fatal"
    r"|too many errors emitted"
)
_CLIPPED = Lazy(r"output clipped, log limit|log exceeded limit|step has been truncated")
# These follow every failure, and say something new only if nothing else explains it.
_FAILED = Lazy(
    r"make(?:\.exe)?(?:\[\d+\])?: \*\*\* |ninja: build stopped|^Build FAILED|Build did NOT complete"
    r"|collect2(?:\.exe)?: |linker command failed|fatal error LNK1120|errors? detected in the compilation"
)
_QUOTED_LENGTH = 160


class Interruptions(Dialect):
    """It takes no line away from the other dialects."""

    name = "build"
    triggers = (
        "cannot find ", "unable to find library", "library not found", "ld: library '", "fatal error LNK", " fatal  ",
        "mold: fatal", "too many errors", "output clipped", "exceeded limit", "been truncated", ": *** ",
        "build stopped", "Build FAILED", "did NOT complete", "collect2", "command failed", "detected in the comp",
    )  # fmt: skip

    def feed(self, number: int, text: str) -> bool:
        if match := _GAVE_UP.search(text):
            self.sink.unseen(
                f"a tool gave up at line {number:,}, so the log is incomplete: {_quoted(text, match.start())}"
            )
        elif match := _CLIPPED.search(text):
            self.sink.unseen(f"the log is cut short at line {number:,}: {_quoted(text, match.start())}")
        elif not self.sink.failure and (match := _FAILED.search(text)):
            quoted = _quoted(text, match.start())
            self.sink.failure = f"the build failed at line {number:,}, so the log is incomplete: {quoted}"
        return False


def _quoted(text: str, start: int) -> str:
    return text[start : start + _QUOTED_LENGTH]
