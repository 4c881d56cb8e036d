"""Which functions spill, does it matter, why, and on which source lines?"""

from collections import Counter
from itertools import compress

from inspector.core.analysis import kernels
from inspector.core.analysis.build import Build
from inspector.core.analysis.occupancy.caps import Lift, with_reasons
from inspector.core.analysis.occupancy.table import with_occupancy
from inspector.core.analysis.spill_lines import spill_lines
from inspector.core.model.figures import FIGURES, SPILLS, total
from inspector.core.model.phrases import counted
from inspector.core.model.records import SpillLine, Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Question, Tab, option
from inspector.core.table.table import Row, Table

_FIGURES = "gpu_time_us", "loop_spills", "spill_loop_depth", *SPILLS, "callee_spill_bytes", "stack_bytes", "registers"
_ADDED = "loop_spills", "occupancy", "reason", *Lift._fields, "callees", "callers"
_LINES = "loop_spill_bytes", "spill_loop_depth", "spill_store_bytes", "spill_load_bytes", "arch", "file", "line", "name"


class Spills(Question):
    """The functions that spill: first those that take most GPU time, or else spill most in loops."""

    lines: bool = option(default=False, help="one row for each source line (needs -lineinfo)")
    reads_selectively = True

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [Tab("Spills", cls(), shown=(*_FIGURES, "arch", "name"), bars=_FIGURES[:2])]

    def _wanted(self) -> Wanted:
        return Wanted(spill_lines=self.lines, loops=True)

    def _answer(self, build: Build) -> Answer:
        table = build.remembered("spills", lambda: _table(build)).filter(self.filter)
        notes = [f"Spills are unknown for {counted(count, 'function')}: {why}." for count, why in unknown_spills(build)]
        if self.filter:
            empty = wording.NO_MATCH
        else:
            empty = "No function is known to spill." if notes else "No function spills."
        public = table.only((*kernels.public_columns(True, build.has_launches), *_ADDED))
        shown = "arch", "kind", *_FIGURES, "register_cap", "cap_reason", "source", "name"
        answer = Answer(public, shown, _conclusion(table), wording.no_functions(build, empty), notes)
        return self._by_line(build, table, answer) if self.lines else answer

    def _by_line(self, build: Build, functions: Table, answer: Answer) -> Answer:
        # A kernel's lines include those of its callees.
        own = set(functions.fields("symbol", "arch"))
        own.update((call[2], call[1]) for source in build.sources for call in source.findings.calls if call[:2] in own)
        everything = build.remembered("spills", lambda: _table(build))
        functions = everything.take([at for at, row in enumerate(everything.fields("symbol", "arch")) if row in own])
        found = [(lines, source.label) for source in build.sources for lines in source.findings.spill_lines]
        table = spill_lines(found + _of_amd(build, functions), functions)
        if None in table.column("file"):
            answer = answer._replace(notes=[*answer.notes, wording.NO_LINES])
        if len(functions):
            empty = "Source lines come from binaries built with -lineinfo; AMD's also need llvm-objdump."
            answer = answer._replace(empty=empty)
        return answer._replace(content=table, shown=_LINES)


def _table(build: Build) -> Table:
    rows = build.merged.rows
    times = {}
    if build.is_profiled:
        times = {
            symbol: time for symbol, arch, time in rows.fields("symbol", "arch", "gpu_time_us") if time and not arch
        }
    table = kernels.worst_first(build.table_of(kernels.spilling(build.merged)), times)
    callees: dict[tuple[str, str], dict[str, None]] = {}
    callers: dict[tuple[str, str], dict[str, None]] = {}
    for caller, arch, callee in (call for source in build.sources for call in source.findings.calls):
        callees.setdefault((caller, arch), {})[callee] = callers.setdefault((callee, arch), {})[caller] = None
    places = list(table.fields("symbol", "arch"))
    return with_reasons(with_occupancy(table, None)).having(
        loop_spills=list(map(total, table.fields(*FIGURES["loop_spills"].parts))),
        callees=[list(callees.get(place, ())) for place in places],
        callers=[list(callers.get(place, ())) for place in places],
    )


def _of_amd(build: Build, functions: Table) -> list[tuple[tuple[SpillLine, ...], str]]:
    rows = [functions[at] for at, count in enumerate(functions.column("vgpr_spills")) if count]
    if not rows:
        return []
    from inspector.core.analysis.code.listing import fetch, spill_lines_of

    with build.workers() as loader:
        found = fetch(build, rows, loader)
    return [(lines, function.row["source"]) for function in found if (lines := spill_lines_of(function))]


def _conclusion(table: Table) -> str:
    if not len(table):
        return ""
    symbols, in_loops = table.column("symbol"), table.column("loop_spills")
    count = len(set(symbols))
    text = f"{counted(count, 'function')} {'spills' if count == 1 else 'spill'}"
    if None not in in_loops or any(in_loops):
        text += f", {len(set(compress(symbols, in_loops))) or 'none'} of them inside loops"
    if any(launches is not None for launches in table.column("launches")):
        text += f"; {len(set(compress(symbols, table.column('launches')))) or 'none'} of them ran"
    worst = next((table[at] for at, kind in enumerate(table.column("kind")) if kind != "device"), table[0])
    return f"{text}. {verdict(worst)} {worst['reason'] or ''}".rstrip()


def verdict(row: Row, subject: str = "") -> str:
    """How much one function spills, and where."""
    subject = subject or (f"{row['family']} on {row['arch']}" if row["arch"] else row["family"])
    if row["vgpr_spills"] is not None:
        return f"{subject} spills {row['vgpr_spills']:,} vector and {row['sgpr_spills'] or 0:,} scalar registers."
    whole, in_loops = (total(tuple(row[part] for part in FIGURES[name].parts)) for name in ("spills", "loop_spills"))
    text = f"{subject} spills {whole:,} bytes"
    if row["callee_spill_bytes"]:
        text += (
            f" ({'all' if row['callee_spill_bytes'] == whole else format(row['callee_spill_bytes'], ',')} in callees)"
        )
    if in_loops is not None:
        text += f", {in_loops:,} of them in loops" if in_loops else ", none of them in a loop"
    if row.get("gpu_time_us"):
        text += f", and ran for {row['gpu_time_us']:,.0f} µs"
    elif row.get("launches") == 0:
        text += ", but never ran"
    return f"{text}."


def unknown_spills(build: Build) -> list[tuple[int, str]]:
    """How many rows do not state their spills, by reason."""
    rows = build.compiled.rows
    reasons = Counter(compress(rows.column("note"), kernels.unknown_spills(rows)))
    usual = "the input does not state them; compile with -Xptxas -v, or open the binary"
    return [(count, reason or usual) for reason, count in reasons.most_common()]
