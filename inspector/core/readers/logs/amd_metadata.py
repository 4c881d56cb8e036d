"""AMD figures outside remarks: the metadata in assembly and in `llvm-readelf --notes`, and XLA's spill report."""

from typing import Any

from inspector.core.model.patterns import Lazy
from inspector.core.readers.device.amd_kernels import kernel_of
from inspector.core.readers.logs.dialect import Dialect, Sink

_TARGET = Lazy(r"(?:\.amdgcn_target|amdhsa\.target:)\s+\S*?-(gfx[\w:+-]+)")
_ENTRY = Lazy(r"(?:- )?(\.[a-z_]+):\s+'?([^\s']+)")
_XLA = Lazy(r"Module: (?P<module>\S+)|(?P<label>[SV]GPR spill count|Private segment size): (?P<value>\d{1,9})")
_XLA_KEYS = {
    "SGPR spill count": ".sgpr_spill_count",
    "VGPR spill count": ".vgpr_spill_count",
    "Private segment size": ".private_segment_fixed_size",
}
_LAST_KEYS = ".wavefront_size", "Private segment size"  # The metadata's keys are in alphabetical order.


class AmdMetadata(Dialect):
    name = "AMD metadata"
    triggers = ("amdgcn_target", "amdhsa.kernels", "amdhsa.target", "SPILLING DETECTED")

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._arch: str | None = None
        self._kernel: dict[str, Any] = {}
        self._kernels: list[tuple[int, dict[str, Any]]] = []  # whose target may still follow

    def feed(self, number: int, text: str) -> bool:
        if match := _TARGET.search(text):
            self._arch = match[1]
            self.finish()
            return True
        if "amdhsa.kernels" in text or "REGISTER SPILLING DETECTED" in text:
            self._kernel = {}
        elif not self.lines_wanted:
            return False
        elif match := _ENTRY.match(text):
            is_number = match[2].isdecimal() and len(match[2]) < 10
            self._set(
                number, match[1], int(match[2]) if is_number else {"false": False}.get(match[2], match[2]), match[1]
            )
        elif (match := _XLA.search(text)) and match["module"]:
            self._kernel[".symbol"] = match["module"]
        elif match:
            self._set(number, _XLA_KEYS[match["label"]], int(match["value"]), match["label"])
        else:
            return False
        self.lines_wanted = 8  # Lists of numbers lie between the keys.
        return True

    def _set(self, number: int, key: str, value: Any, label: str) -> None:
        self._kernel[key] = value
        if label in _LAST_KEYS and ".symbol" in self._kernel:
            self._kernels.append((number, self._kernel))
            self._kernel = {}

    def finish(self) -> None:
        for number, kernel in self._kernels:
            self.sink.function(kernel_of(str(kernel[".symbol"]).removesuffix(".kd"), kernel, self._arch), number)
        self._kernels = []
