"""`ptxas -v`, its spill warnings and errors, and reports condensed from it."""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain, islice

import stringzilla

from inspector.core.model.figures import UNDETERMINED_STACK, Function
from inspector.core.model.patterns import Lazy
from inspector.core.readers.logs.attribution import Slot, Waiting
from inspector.core.readers.logs.dialect import Dialect, Sink

# Mangled or, in a log that went through c++filt, demangled.
_SYMBOL = r"(?:(?!_Z)[^'’]*\)(?: const)?(?: \[clone [^]]*\])?(?:\$\d+)?(?=['’]|$)|[A-Za-z0-9_\w$.?@]++)"
_LINE = Lazy(
    rf"Compiling entry function ['‘](?P<entry>{_SYMBOL})(?P<whole>['’](?: for ['‘](?P<arch>\w+)['’])?)?"
    rf"|Function properties for (?P<function>{_SYMBOL})"
    r"|Used (?P<registers>\d{1,4}) registers"
    rf"|(?:in|for) function ['‘](?P<warned>{_SYMBOL})['’], "
    r"(?P<stores>\d{1,9}) bytes spill stores, (?P<loads>\d{1,9}) bytes"
    rf"|Unresolved extern function ['‘](?P<extern>{_SYMBOL})"
    rf"|Local memory used for function ['‘](?P<local>{_SYMBOL})['’], size of stack frame: (?P<frame>\d{{1,9}})"
    rf"|Stack size for entry function ['‘](?P<recursive>{_SYMBOL})['’] cannot be"
    r"|(?P<module> bytes gmem)"
)
_FRAME = Lazy(
    r"(?<!\d)(\d{1,9})\s+bytes stack frame(?:,\s+(\d{1,9})\s+bytes spill stores(?:,\s+(\d{1,9})\s+bytes spill loads)?)?"
)
_CONDENSED = Lazy(r"(?:\S+\s+)??([A-Za-z_$?][A-Za-z0-9_\w$.?@]*+)[\s:,]+")
_ITEM = Lazy(r"(?<!\d)(\d{1,9})(?:\+(\d{1,9}))? (bytes smem|bytes cumulative stack size|barriers)")
_WHOLE_USAGE = Lazy(r"(?:registers|barriers|mem|size|\]|textures|surfaces|samplers)$")
# The lines of one function as ptxas writes them when nothing comes between. Most of a dense log is of this shape.
ENTRY = Lazy(
    rb"ptxas info    : (?:Compiling entry function '([\w$]++)' for '(\w++)'\nptxas info    : Function properties for \1"
    rb"|Function properties for ([\w$]++))\n( {4}[ \w,]{20,90} loads)\n"
    rb"(?(1)(ptxas info    : Used [ \w,\[\]]{9,130}[\w\]])\n)"
    rb"(?:ptxas info    : Compile time = [\d.]++ ms\n)?"
)
# With -maxrregcount there is one of these for each kernel, and no dialect has a use for them.
OVERRIDES = Lazy(
    rb"(?>(?:ptxas info    : Overriding maximum register limit \d++ for '[\w$]++' "
    rb"with ++\d++ of maxrregcount option\n)*)"
)
_CUT = "the log cuts this name short"
_SHORT = 160  # characters: a line of figures is shorter


def _parsed(text: str) -> tuple[re.Match[str] | None, tuple[str | None, Slot] | None]:
    """A line's message; and its stack frame and spills, with the name before them in a condensed report."""
    frame, match = None, None
    if (at := stringzilla.find(text, "bytes stack frame")) >= 0:
        frame = _FRAME.search(text, max(at - _SHORT, 0) if text.isascii() else 0)
    if not frame or "unction" in text or " registers" in text or " gmem" in text:
        # The message nearly always follows the tool's name; searching for it is much slower.
        match = _LINE.match(text, text.find(": ") + 2) or _LINE.search(text)
    if not frame:
        return match, None
    before = "" if match else text[: frame.start()]
    named = _CONDENSED.fullmatch(before) if before and "ptxas" not in before else None
    stack, stores, loads = (digits and int(digits) for digits in frame.groups())
    return match, (named and named[1], {"stack_bytes": stack, "spill_store_bytes": stores, "spill_load_bytes": loads})


_parsed_often = lru_cache(1 << 12)(_parsed)  # lines of figures repeat


@lru_cache(1 << 12)
def _usage_figures(registers: str, rest: str) -> Slot:
    items = {unit: int(count) + int(more or 0) for count, more, unit in _ITEM.findall(rest)}
    return {
        "registers": int(registers),
        # ptxas leaves out shared memory when there is none.
        "shared_bytes": items.get("bytes smem", 0 if _WHOLE_USAGE.search(rest) else None),
        "total_stack_bytes": items.get("bytes cumulative stack size"),
        "barriers": items.get("barriers"),
    }


@lru_cache(1 << 12)
def _entry_figures(frame_line: bytes, usage_line: bytes | None) -> Slot | None:
    """None unless the lines are whole."""
    frame, usage = _parsed(frame_line.decode().strip())[1], (usage_line or b"").decode()
    match = _parsed(usage)[0]
    if not frame or frame[0] or None in frame[1].values():
        return None
    if not usage:
        return frame[1]
    if not (match and match["registers"] and _WHOLE_USAGE.search(usage)):
        return None
    return frame[1] | _usage_figures(match["registers"], usage[match.end() :] or "registers")


class Ptxas(Dialect):
    name = "ptxas"
    triggers = (
        "entry function", "Function ", " registers", "bytes stack frame", "bytes spill stores", "bytes gmem",
        "Unresolved extern", "size of stack frame",
    )  # fmt: skip

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._slots: list[Slot] = []  # of the current run of ptxas
        self._announced: dict[str, list[Slot]] = {}  # kernels whose properties have not begun
        self._before_frame: list[Slot] = []
        self._frames, self._usages = Waiting(), Waiting()
        self._has_twins = False
        self._archs: set[str] = set()
        self._undetermined: set[str] = set()
        self._frame_warnings: dict[tuple[str, int], int] = {}
        self._warnings: dict[tuple[str, int, int], int] = {}

    def feed(self, number: int, text: str) -> bool:
        match, frame = (_parsed_often if len(text) < _SHORT else _parsed)(text)
        if match:
            if "nvlink" in text[: match.start()]:
                return False
            self._message(number, text, match)
        if frame:
            self._frame(number, *frame)
        return bool(frame or (match and not match["module"]))

    def feed_entry(self, number: int, entry: re.Match[bytes]) -> bool:
        """Several lines at once, as ENTRY matches them. It declines if earlier functions still wait for theirs."""
        kernel, arch, function, frame, usage = entry.groups()
        figures = _entry_figures(frame, usage)
        if figures is None or self._frames.count or self._usages.count or self._announced or self._before_frame:
            return False
        if kernel:
            self._slots.append(
                {"symbol": kernel.decode(), "arch": arch.decode(), "kind": "kernel", "log_line": number, **figures}
            )
        elif self._has_twins:
            return False
        else:
            self._slots.append({"symbol": function.decode(), "log_line": number, **figures})
        return True

    def _message(self, number: int, text: str, match: re.Match[str]) -> None:
        if symbol := match["function"]:
            self._properties(number, symbol)
        elif symbol := match["entry"]:
            slot = {"symbol": symbol, "arch": match["arch"], "kind": "kernel", "log_line": number}
            self._slots.append(slot if match["whole"] else {**slot, "note": _CUT})
            self._announced.setdefault(symbol, []).append(self._slots[-1])
        elif match["registers"]:
            self._usage(_usage_figures(match["registers"], text[match.end() :] or "registers"))
        elif symbol := match["warned"]:
            self._warnings.setdefault((symbol, int(match["stores"]), int(match["loads"])), number)
        elif symbol := match["local"]:
            self._frame_warnings.setdefault((symbol, int(match["frame"])), number)
        elif symbol := match["recursive"]:
            self._undetermined.add(symbol)
        elif symbol := match["extern"]:
            self.sink.reference(number, symbol, tool="ptxas")
        elif not (self._frames.count or self._usages.count or self._announced):
            self._end_run()

    def _properties(self, number: int, symbol: str) -> None:
        name: str | None = symbol
        if symbol not in self._announced:  # perhaps its announcement was cut short
            recent = islice(reversed(self._announced.items()), 64)
            name = next((cut for cut, slots in recent if symbol.startswith(cut) and "note" in slots[0]), None)
        if name is not None:
            # Twins, compiled at once for two architectures, cannot be told apart by name: all start waiting.
            slots = self._announced.pop(name)
            slots[0].update(symbol=symbol, twins=len(slots) - 1)
            self._has_twins |= len(slots) > 1
        elif twin := next((s for s in self._slots[-64:] if s.get("twins") and s["symbol"] == symbol), None):
            twin["twins"] -= 1
            return
        else:
            slots = [{"symbol": symbol, "log_line": number}]
            self._slots += slots
        for slot in slots:
            self._frames.add(slot)
        self._before_frame += slots

    def _frame(self, number: int, named: str | None, figures: Slot) -> None:
        if named and (not self._frames.count or named.startswith("_Z")):
            self.sink.function(Function(named, **figures), number)
            return
        self._frames.serve(figures)
        for slot in self._before_frame:
            if "kind" in slot:
                self._usages.add(slot)
        self._before_frame.clear()

    def _usage(self, figures: Slot) -> None:
        if not self._usages.count:  # the oldest assemblers print no properties, and grep drops them
            waiting = [slot for slots in self._announced.values() for slot in slots] + self._before_frame
            # Without the "Compiling entry function" lines, only this line shows that a function is a kernel.
            unnamed = self._slots[-1:] if self._slots and not self._archs and "arch" not in self._slots[-1] else []
            for slot in waiting or [slot for slot in unnamed if "registers" not in slot]:
                slot["kind"] = "kernel"
                self._usages.add(slot)
            self._announced, self._before_frame = {}, []
        self._usages.serve(figures)

    def _end_run(self) -> None:
        """Only kernels are printed with an architecture; a device function has that of its run."""
        archs = {slot["arch"] for slot in self._slots if slot.get("arch")}
        self._archs |= archs
        if self._frames.was_ambiguous or self._usages.was_ambiguous:
            archs = self._archs
        has_entries = any("arch" in slot for slot in self._slots)
        defaults = {"arch": next(iter(archs)) if len(archs) == 1 else None, "kind": "device" if has_entries else None}
        for slot in self._slots:
            if slot["symbol"] in self._undetermined:
                slot.update(total_stack_bytes=None, note=UNDETERMINED_STACK)
        self.sink.slots(self._slots, defaults)
        self._slots = []

    def finish(self) -> None:
        self._frames.finish()
        self._usages.finish()
        self._end_run()
        if self._warnings or self._frame_warnings:
            self._add_warned()

    def _add_warned(self) -> None:
        """A warning names its function, so it holds even where the lines around it are mixed up."""
        rows = self.sink.rows()
        spills = set(rows.fields("symbol", "spill_store_bytes", "spill_load_bytes"))
        frames = set(rows.fields("symbol", "stack_bytes"))
        warned: dict[str, list[Function]] = {}
        for (symbol, stores, loads), number in self._warnings.items():
            if (symbol, stores, loads) not in spills:
                row = Function(symbol, spill_store_bytes=stores, spill_load_bytes=loads, log_line=number)
                warned.setdefault(symbol, []).append(row)
        counts = Counter(symbol for symbol, _ in self._frame_warnings)
        for (symbol, frame), number in self._frame_warnings.items():
            others = warned.setdefault(symbol, [])
            if len(others) == 1 == counts[symbol]:
                others[0] = others[0]._replace(stack_bytes=frame)
            elif (symbol, frame) not in frames:
                others.append(Function(symbol, stack_bytes=frame, log_line=number))
        for row in chain.from_iterable(warned.values()):
            self.sink.function(row, row.log_line or 0)
