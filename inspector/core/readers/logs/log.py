"""Reads a log with every dialect at once: one build's output mixes many tools."""

from inspector.core.model import limits
from inspector.core.model.records import Content
from inspector.core.readers.logs import link_commands, mentions
from inspector.core.readers.logs.amd_metadata import AmdMetadata
from inspector.core.readers.logs.amd_remarks import AmdRemarks
from inspector.core.readers.logs.apple_ld import AppleLd
from inspector.core.readers.logs.cleaning import without_colour
from inspector.core.readers.logs.compiler_messages import CompilerMessages
from inspector.core.readers.logs.cuobjdump import Cuobjdump
from inspector.core.readers.logs.dialect import Dialect, Sink
from inspector.core.readers.logs.gnu_ld import GnuLd
from inspector.core.readers.logs.interruptions import Interruptions
from inspector.core.readers.logs.libraries import Libraries
from inspector.core.readers.logs.lld import Lld
from inspector.core.readers.logs.loaders import Loaders
from inspector.core.readers.logs.messages import Messages
from inspector.core.readers.logs.msvc import Msvc
from inspector.core.readers.logs.nvlink import Nvlink
from inspector.core.readers.logs.ptxas import ENTRY, OVERRIDES, Ptxas
from inspector.core.readers.logs.scanning import Bulk, Scanner, Triggers, chunks
from inspector.core.readers.logs.trace import Trace
from inspector.core.readers.reading import Reading

# A line goes to the first that takes it.
DIALECTS: tuple[type[Dialect], ...] = (
    Interruptions, Ptxas, Nvlink, AmdRemarks, AmdMetadata, Cuobjdump, Trace, Messages, Libraries, AppleLd, Msvc,
    Loaders, Lld, GnuLd, CompilerMessages,
)  # fmt: skip
_TRIGGERS = Triggers([kind.triggers for kind in DIALECTS])
_EXCERPT_LINES = 5  # on each side
_EXCERPT_WIDTH = 2000


class _Dispatcher:
    def __init__(self, sink: Sink) -> None:
        self.sink = sink
        self.lanes: dict[str, list[Dialect]] = {}
        self.heard: dict[str, None] = {}
        self._listening: dict[Dialect, str] = {}

    def feed(self, number: int, lane: str, text: str, triggered: int) -> bool:
        dialects = self.lanes.get(lane) or self.lanes.setdefault(lane, [kind(self.sink) for kind in DIALECTS])
        listening, taker = self._listening, None
        for dialect in dialects:
            if triggered & 1 or dialect.lines_wanted:
                taken = dialect.feed(number, text)
                if dialect.lines_wanted:
                    listening.setdefault(dialect, lane)
                if taken:
                    taker, self.heard[dialect.name] = dialect, None
                    break
            triggered >>= 1
        if not listening:
            return False
        for dialect, its_lane in list(listening.items()):
            # A busy lane must not starve a quiet one, nor a finished lane keep every line coming for ever.
            if dialect is not taker and dialect.lines_wanted and (its_lane == lane or number % 64 == 0):
                dialect.lines_wanted -= 1
            if not dialect.lines_wanted:
                del listening[dialect]
        return bool(listening)

    def feed_entries(self, number: int, chunk: bytes, start: int) -> tuple[int, int]:
        """Takes the orderly entries of ptxas that follow each other from here."""
        ptxas = self.lanes[""][DIALECTS.index(Ptxas)] if "" in self.lanes else None
        while isinstance(ptxas, Ptxas) and (entry := ENTRY.match(chunk, start)) and ptxas.feed_entry(number, entry):
            number += chunk.count(b"\n", start, entry.end())
            start = entry.end()
            self.heard[ptxas.name] = None
        overrides = OVERRIDES.match(chunk, start)
        end = overrides.end() if overrides else start
        return number + chunk.count(b"\n", start, end), end


def read(reading: Reading) -> None:
    if reading.wanted.excerpt:
        _read_excerpt(reading, *reading.wanted.excerpt)
        return
    findings = reading.findings
    dispatcher = _Dispatcher(Sink(findings, reading.member))
    scanner = Scanner(_TRIGGERS, dispatcher.feed, Bulk(b"ptxas info", dispatcher.feed_entries))
    scanner.run(reading.span)
    if scanner.has_skipped:
        dispatcher.sink.unseen(
            f"the middle of a line of over {limits.LINE_BYTES >> 10} KiB holds messages, and was not read"
        )
    for dialects in dispatcher.lanes.values():
        for dialect in dialects:
            dialect.finish()
    earlier = len(findings.references)
    dispatcher.sink.close()
    findings.references[earlier:] = link_commands.attach(reading.span, findings.references[earlier:])
    if (reading.member or reading.part.path).endswith("link.txt"):  # CMake keeps each target's command there.
        findings.link_commands += link_commands.of_file(reading.span)
    if dispatcher.heard:
        reading.recognised(f"log ({', '.join(dispatcher.heard)})", Content.LOG)
        return
    loose = mentions.Mentions(reading.member)
    Scanner(Triggers([mentions.TRIGGERS]), loose.feed).run(reading.span)
    findings.mentions += loose.found.values()
    if loose.found or findings.link_commands or not reading.part.incidental:
        reading.recognised("text", Content.TEXT)


def _read_excerpt(reading: Reading, member: str, line: int) -> None:
    if (reading.member or member) != member:
        return
    reading.recognised("text", Content.TEXT)
    first = 1
    for chunk in chunks(reading.span):
        count = chunk.count(b"\n")
        wanted = range(max(line - _EXCERPT_LINES, first), min(line + _EXCERPT_LINES + 1, first + count))
        lines = chunk.split(b"\n") if wanted else []
        reading.findings.excerpt += [
            (number, without_colour(lines[number - first][:_EXCERPT_WIDTH].decode(errors="replace")))
            for number in wanted
        ]
        first += count
        if first > line + _EXCERPT_LINES:
            break
