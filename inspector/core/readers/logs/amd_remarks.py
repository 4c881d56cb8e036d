"""Clang's `-Rpass-analysis=kernel-resource-usage` remarks for AMD GPUs."""

from collections import defaultdict

from inspector.core.model.figures import Function
from inspector.core.model.patterns import Lazy
from inspector.core.readers.device.amd_kernels import allocated
from inspector.core.readers.logs.attribution import Slot, Waiting
from inspector.core.readers.logs.dialect import Dialect, Sink

_FIELDS = {
    "SGPRs": "scalar_registers",
    "TotalSGPRs": "scalar_registers",
    "VGPRs": "registers",
    "AGPRs": "agprs",
    "ScratchSize": "stack_bytes",
    "SGPRs Spill": "sgpr_spills",
    "VGPRs Spill": "vgpr_spills",
    "LDS Size": "shared_bytes",
}
# The source location stands before `remark:` or, when the linker runs the back end, after it.
_REMARK = Lazy(
    r"(?:remark: +)?(?:(\S{1,999}:\d{1,9}:\d{1,9}): +)?(?:Function Name: (?P<symbol>[^\s(]++(?= \[|$)|.*\)|\S+)"
    rf"|(?P<label>{'|'.join(_FIELDS)})(?: \[[\w/]+\])?: (?P<value>\d{{1,9}})\b)"
)


class AmdRemarks(Dialect):
    name = "AMD remarks"
    triggers = ("remark: ", "Function Name: ", "GPRs", "ScratchSize [", "LDS Size [")

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._slots: list[Slot] = []
        # Each line repeats its function's location, which untangles most interleaving.
        self._waiting: dict[str, dict[str, Waiting]] = defaultdict(lambda: defaultdict(Waiting))

    def feed(self, number: int, text: str) -> bool:
        at = max(text.find("remark: "), 0)  # A paste may have left the remarks bare.
        match = _REMARK.match(text, at)
        if not match:
            return False
        location = match[1] or text[:at].rstrip().rpartition(" ")[2]
        waiting = self._waiting[location]
        if not match["symbol"] and not self._slots:
            return False
        if match["symbol"]:
            self._slots.append({"symbol": match["symbol"], "log_line": number})
            for field in set(_FIELDS.values()):
                waiting[field].add(self._slots[-1])
        else:
            field = _FIELDS[match["label"]]
            waiting[field].serve({field: int(match["value"])})
        return not match["symbol"] or "remark: " in text

    def finish(self) -> None:
        for fields in self._waiting.values():
            for waiting in fields.values():
                waiting.finish()
        for slot in self._slots:
            if slot.keys() <= {"symbol", "log_line"}:
                continue  # Other tools write "Function Name:" too.
            if slot.get("agprs") and "registers" in slot:
                slot["registers"] = allocated(slot["registers"], slot["agprs"])
            kind = "kernel" if "shared_bytes" in slot else None  # only kernels get an LDS line
            self.sink.function(Function(**slot, kind=kind), slot["log_line"])
