"""nvlink: the final resources that `-v` prints, and undefined device symbols."""

from inspector.core.model.arch import own_shared_bytes, reserved_shared_bytes
from inspector.core.model.figures import UNDETERMINED_STACK, Function
from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.attribution import Slot, Waiting
from inspector.core.readers.logs.dialect import Dialect, Sink

_UNDEFINED = Lazy(r"Undefined reference to ['‘]([^'’]+)(['’])?(?: in ['‘]([^'’]+))?")
_PROPERTIES = Lazy(r"Function properties for ['‘]([^'’]+)")
_USAGE = Lazy(r"used (\d{1,4}) registers,(?: used (\d{1,4}) barriers,)? (\d{1,9}) stack, (\d{1,9}) bytes smem")
_UNDETERMINED = Lazy(r"Stack size for entry function ['‘]([^'’]+)['’] cannot be statically determined")
_TARGET = Lazy(r"\(target: (\w+)\)")
_MAYBE_RESERVED = (
    "nvlink does not name the architecture: from sm_90 on, its shared memory includes 1,024 reserved bytes"
)


class Nvlink(Dialect):
    name = "nvlink"
    triggers = ("Undefined reference to", "Function ", " registers", "entry function")

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._slots: list[Slot] = []
        self._waiting: dict[str | None, Waiting] = {}
        self._undetermined: set[tuple[str, str | None]] = set()

    def feed(self, number: int, text: str) -> bool:
        if "nvlink" not in text and "Undefined reference to '" not in text:
            return False
        target = _TARGET.search(text)
        arch = target[1] if target else None
        if match := _UNDEFINED.search(text):
            self.sink.reference(number, match[1], object=match[3], arch=arch, tool="nvlink", cut=not match[2])
        elif match := _UNDETERMINED.search(text):
            self._undetermined.add((match[1], arch))
        elif match := _PROPERTIES.search(text):
            self._slots.append({"symbol": match[1], "arch": arch, "kind": "kernel", "log_line": number})
            self._waiting.setdefault(arch, Waiting()).add(self._slots[-1])
        elif (match := _USAGE.search(text)) and arch in self._waiting:
            registers, barriers, stack = (group and int(group) for group in match.groups()[:3])
            self._waiting[arch].serve(
                {
                    "registers": registers,
                    "barriers": barriers,
                    "total_stack_bytes": stack,
                    "shared_bytes": own_shared_bytes(int(match[4]), reserved_shared_bytes(arch)),
                    "note": _MAYBE_RESERVED if arch is None and int(match[4]) >= 1024 else None,
                }
            )
        return bool(match)

    def finish(self) -> None:
        for waiting in self._waiting.values():
            waiting.finish()
        for slot in self._slots:
            if self._undetermined & {(slot["symbol"], slot["arch"]), (slot["symbol"], None)}:
                slot.update(total_stack_bytes=None, note=UNDETERMINED_STACK)  # nvlink prints 0.
        if self._slots:
            self.sink.linked([Function(**slot) for slot in self._slots])
