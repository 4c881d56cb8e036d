"""What every log dialect builds on."""

from itertools import islice
from operator import attrgetter, itemgetter
from typing import Any, ClassVar

import stringzilla

from inspector.core.model.arch import own_shared_bytes, reserved_shared_bytes
from inspector.core.model.figures import STATED, UNDETERMINED_STACK, Function
from inspector.core.model.functions import Functions
from inspector.core.model.patterns import Lazy
from inspector.core.model.records import Findings, Message, Reference, Unseen

OBJECT = r"[^\s:][^:]*?\.(?:o|obj|lo|a|lib|so(?:\.\d+)*|dylib|dll|pyd|cubin)\)?"
_MOST_UNSEEN = 5  # remarks on one log
_MOST_MESSAGES, _MESSAGE_LENGTH = 10_000, 600
_CACHED_ROWS = 200  # So many stay in the processor's cache while they are turned into columns.
# The fields that some log can state. A dense one has a key of these for each of half a million functions.
_KEY = (
    "symbol", "arch", "kind", "registers", "stack_bytes", "total_stack_bytes", "spill_store_bytes", "spill_load_bytes",
    "vgpr_spills", "sgpr_spills", "shared_bytes", "code_bytes", "scalar_registers", "max_threads", "barriers",
    "argument_count", "agprs", "wave_size", "note", "member",
)  # fmt: skip
_key_of, _key_in = attrgetter(*_KEY), itemgetter(*_KEY)
_VERSIONED = Lazy(r"([^?@]+)@+([A-Za-z][\w.]*)")


class Sink:
    """Collects a log's findings. Repeats are counted, not stored, so a long log needs no more memory."""

    def __init__(self, findings: Findings, member: str | None) -> None:
        self.findings, self.member = findings, member
        self._functions: dict[tuple[Any, ...], list[int]] = {}  # figures: first line, copies
        self._references: dict[Reference, int] = {}  # and the first line of each
        self._messages: dict[Message, None] = {}
        self._settled = 0  # So many references belong to links that have ended.
        self._named: dict[str, Function] = {}
        self._unseen: list[str] = []
        self.failure: str | None = None  # the first sign that the build has failed

    def unseen(self, what: str) -> None:
        if len(self._unseen) < _MOST_UNSEEN:
            self._unseen.append(what)

    def message(self, message: Message) -> None:
        if len(self._messages) < _MOST_MESSAGES:
            self._messages[message._replace(text=message.text[:_MESSAGE_LENGTH])] = None

    def end_link(self, **fields: Any) -> None:
        """What a link's last line says holds for all of its references."""
        if fields:
            for reference in list(islice(self._references, self._settled, None)):
                line = self._references.pop(reference)
                self._references.setdefault(reference._replace(**fields), line)
        self._settled = len(self._references)

    def function(self, row: Function, line: int) -> None:
        self._count(_key_of(row), line)

    def named(self, row: Function, line: int) -> None:
        """A function that a message names. It gets a row only if no report of its resources gives it one."""
        self._named.setdefault(row.symbol, row._replace(log_line=line))

    def slots(self, slots: list[dict[str, Any]], defaults: dict[str, Any]) -> None:
        """Functions given by those of their fields that are known."""
        known = dict.fromkeys(_KEY) | defaults
        for fields in slots:
            self._count(_key_in(known | fields), fields["log_line"])

    def _count(self, key: tuple[Any, ...], line: int) -> None:
        self._functions.setdefault(key, [line, 0])[1] += 1

    def linked(self, final: list[Function]) -> None:
        """The device link has the last word on the figures that it states."""
        earlier: dict[str, list[tuple[Any, ...]]] = {}
        for key in self._functions:
            earlier.setdefault(key[0], []).append(key)
        for row in final:
            keys = [key for key in earlier.get(row.symbol, ()) if row.arch in (key[1], None) and key in self._functions]
            if len(keys) != 1 or row.registers is None:
                self.function(row, row.log_line or 0)
                continue
            compiled = Function(**dict(zip(_KEY, keys[0], strict=True)))._replace(member=None)
            stated = {name: getattr(row, name) for name in STATED if getattr(row, name) is not None}
            if row.arch is None and row.shared_bytes:
                stated["shared_bytes"] = own_shared_bytes(row.shared_bytes, reserved_shared_bytes(compiled.arch))
            if row.note == UNDETERMINED_STACK:
                stated.update(total_stack_bytes=None, note=row.note)
            line = self._functions.pop(keys[0])[0]
            self.function(compiled._replace(**stated), line)

    def reference(self, line: int, symbol: str, **fields: Any) -> None:
        if "@" in symbol and "kind" not in fields and (match := _VERSIONED.fullmatch(symbol)):
            symbol, fields["version"] = match.groups()
        if symbol.endswith(("...", "…")):
            symbol, fields["cut"] = symbol.rstrip(".…"), True
        if symbol := symbol.strip():
            self._references.setdefault(Reference(symbol, **fields), line)

    def rows(self) -> Functions:
        keys, counts = list(self._functions), list(self._functions.values())
        columns: dict[str, list[Any]] = {name: [] for name in _KEY}
        for start in range(0, len(keys), _CACHED_ROWS):
            for name, values in zip(_KEY, zip(*keys[start : start + _CACHED_ROWS], strict=True), strict=True):
                columns[name] += values
        columns.update(log_line=list(map(itemgetter(0), counts)), copies=list(map(itemgetter(1), counts)))
        if self.member:
            columns["member"] = [self.member] * len(self._functions)
        return Functions.stated(columns.items())

    def close(self) -> None:
        if self.failure and not self._references and not self._unseen:
            self.unseen(self.failure)
        self.findings.unseen += [Unseen(f"{self.member}: {what}" if self.member else what) for what in self._unseen]
        if self._named:
            for symbol in sorted(self._named.keys() - {key[0] for key in self._functions}):
                self.function(self._named[symbol], self._named[symbol].log_line or 0)
        self.findings.functions.extend(self.rows())
        self.findings.messages += self._messages
        for reference, line in self._references.items():
            self.findings.references.append(Reference._make((*reference[:-2], self.member, line)))


class Dialect:
    """Parses the lines of one tool, in one lane of a log."""

    name: ClassVar[str]
    triggers: ClassVar[tuple[str, ...]]  # it is shown the lines that hold any of these, and all while it is listening

    def __init__(self, sink: Sink) -> None:
        self.sink = sink
        self.lines_wanted = 0  # how many more lines it wants to see, whatever they hold

    def feed(self, number: int, text: str) -> bool:
        """Returns whether the line was this dialect's."""
        raise NotImplementedError

    def finish(self) -> None:
        """The log has ended."""


class BlockDialect(Dialect):
    """A dialect that names a symbol on one line, and its referrers and hints on the following ones."""

    platform: ClassVar[str] = "elf"
    _PATIENCE = 4  # lines of other tools that may come in between

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._open: tuple[int, str, dict[str, Any]] | None = None
        self.referrers: list[dict[str, Any]] = []
        self.hints: list[str] = []

    def amend(self, **fields: Any) -> bool:
        """Add to what is known of the symbol that was named last."""
        if self._open:
            self._open[2].update(fields)
        return True

    def start(self, number: int, symbol: str, **fields: Any) -> bool:
        self.finish()
        self._open = number, symbol, fields
        return self.carry_on()

    def extend_symbol(self, text: str) -> bool:
        if self._open:
            self._open = self._open[0], self._open[1] + text, self._open[2]
        return self.carry_on()

    def carry_on(self) -> bool:
        self.lines_wanted = self._PATIENCE
        return True

    def finish(self) -> None:
        if self._open:
            number, symbol, fields = self._open
            for referrer in self.referrers or [{}]:
                self.sink.reference(
                    number,
                    symbol,
                    **{"platform": self.platform, **fields, **referrer},
                    hint=" ".join(self.hints) or None,
                )
        self._open, self.referrers, self.hints, self.lines_wanted = None, [], [], 0


def is_cut(name: str) -> bool:
    """Whether a demangled name stops inside its brackets."""
    count = stringzilla.count
    if "(" in name and count(name, "(") > count(name, ")"):
        return True
    return "<" in name and count(name, "<") > count(name, ">") and "operator<" not in name
