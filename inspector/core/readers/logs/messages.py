"""Errors of linkers and runtimes that are not about anything missing."""

import re

from inspector.core.model.patterns import Lazy
from inspector.core.model.records import Message
from inspector.core.readers.logs.dialect import Dialect, Sink

_FILE = Lazy(r"(?<![\w./\\+-])[\w./\\+-]{1,999}\.(?:o|obj|a|lib|so|cubin)\b(?:[(:][\w.+-]+\.(?:o|obj)\)?)?")
_DUPLICATE = Lazy(
    r"[Mm]ultiple definition of [`'‘](?P<a>[^'’]+)"
    r"|duplicate symbol '?(?P<b>[^'\s]+)'? in:"
    r"|duplicate symbol: (?:\S+\.o\)?: )*(?P<c>.+)"
    r'|LNK2005: (?:"[^"]*" \()?(?P<d>[^\s)]+)'
)
_TOO_LARGE = Lazy(
    r"relocation truncated to fit|relocation R_\w+ (?:against .{1,999})?out of range|offset overflow in PLT"
    r"|relocation overflow"
    r"|failed to convert GOTPCREL|branch out of range|LNK1(?:248|189)|[Ff]ile too big|too many sections"
)
_NO_IMAGE = Lazy(
    r"no kernel image is available|NoKernelImageForDevice|NO_BINARY_FOR_GPU|NoBinaryForGpu|invalid device function"
    r"|compiled with an unsupported toolchain|not compatible with the current PyTorch|supports CUDA capabilities"
)
_MOST_FILES = 8


class Messages(Dialect):
    name = "errors"
    triggers = (
        "ultiple definition", "duplicate symbol", "LNK2005", "truncated to fit", "out of range", "offset overflow",
        "relocation overflow", "GOTPCREL", "LNK1248", "LNK1189", "ile too big", "too many sections", "no kernel image",
        "NoKernelImage", "NO_BINARY_FOR", "NoBinaryFor", "invalid device function", "unsupported toolchain",
        "the current PyTorch", "CUDA capabilities",
    )  # fmt: skip

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._duplicate: Message | None = None  # The lines after it may name its files.

    def feed(self, number: int, text: str) -> bool:
        if match := _DUPLICATE.search(text):
            self.finish()
            symbol = next(filter(None, match.groups()))
            self._duplicate = Message("multiple-definition", text, symbol=symbol, files=_files(text))
            self.lines_wanted = 3
        elif _TOO_LARGE.search(text):
            self.sink.message(Message("too-large", text, files=_files(text)))
        elif _NO_IMAGE.search(text):
            self.sink.message(Message("no-kernel-image", text))
        elif self._duplicate and self.lines_wanted and re.search(r"^>>>|^\S+\.o\)?$|first defined|previous def", text):
            self._duplicate = self._duplicate._replace(files=(*self._duplicate.files, *_files(text))[:_MOST_FILES])
            self.lines_wanted = 2
        else:
            return False
        return True

    def finish(self) -> None:
        if self._duplicate:
            self.sink.message(self._duplicate)
        self._duplicate = None


def _files(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_FILE.findall(text)))[:_MOST_FILES]
