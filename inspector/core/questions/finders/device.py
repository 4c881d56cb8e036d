"""Findings about device code."""

from collections import Counter
from collections.abc import Iterator

from inspector.core.analysis.build import Build
from inspector.core.model.phrases import counted
from inspector.core.names.structure import ANONYMOUS
from inspector.core.questions.finders.finding import Finding
from inspector.core.questions.spills import Spills, unknown_spills, verdict
from inspector.core.table import query
from inspector.core.table.columns import Choice, mapped, occurring, plain
from inspector.core.table.table import Row

_MOST_FAMILIES = 3


def findings(build: Build, filter: str) -> Iterator[Finding]:
    yield from _spills(build, filter)
    yield from _stubs(build, filter)
    for count, why in unknown_spills(build)[:1] if build.has_figures and not filter.strip() else ():
        title = f"Spills are unknown for {counted(count, 'function')}"
        yield Finding("warning", "unseen", title, f"The reason: {why}.", count, "kernels", "spills=unknown")


def _blame(build: Build, family: str) -> str:
    """Only this family is looked at."""
    from inspector.core.analysis.arguments.family import are_stubs, worst_families
    from inspector.core.questions.arguments import blamed

    rows = build.merged.rows
    names = build.named(occurring(rows.stored["symbol"]))  # A profile adds kernels that are in no binary.
    is_member = mapped(lambda symbol: names.family[symbol] == family, rows.stored["symbol"])
    search = build.table_of(build.merged.take(Choice.where(bytes(plain(is_member))))).search
    ranked = worst_families(search, (~are_stubs(search)).nonzero()[0], "spills")
    # A difference of a few bytes is not worth the reader's time.
    blames = [
        one for one in blamed(search, ranked, "spills", build.parameters()) if min(one.figures) < 0.7 * max(one.figures)
    ]
    sentence = "".join(map(str, blames))
    return sentence.replace(f"For the spills of {family}, ", "").replace(f"{family} spills", "It spills")


def _stubs(build: Build, filter: str) -> Iterator[Finding]:
    bodies = build.compiled.rows.column("body")
    if not {"empty", "trap"}.intersection(bodies):
        return
    rows = list(
        build.filtered(build.functions, filter).fields("symbol", "arch", "body")
        if filter.strip()
        else build.compiled.rows.fields("symbol", "arch", "body")
    )
    real = {symbol for symbol, _, body in rows if body == "code"}
    stubs = [(symbol, arch) for symbol, arch, body in rows if body in ("empty", "trap") and symbol in real]
    if stubs:
        count, archs = len({symbol for symbol, _ in stubs}), Counter(arch for _, arch in stubs)
        title = (
            f"{counted(count, 'kernel')} {'has' if count == 1 else 'have'} no body on some architectures, most on "
            f"{archs.most_common(1)[0][0]}"
        )
        action = "There they do nothing, or trap. Make sure that the host never launches them on such a GPU."
        yield Finding("note", "stubs", title, action, count, "compat", "body:empty|trap")


def _matters(row: Row) -> bool:
    """Spills are harmless if they run once, or go only to other registers, or their kernel never ran."""
    return 0 not in (row["loop_spills"], row["vgpr_spills"], row.get("launches"))


def _spills(build: Build, filter: str) -> Iterator[Finding]:
    table = Spills(filter=filter).ask(build).table
    families: dict[str, list[int]] = {}
    for at, (family, callers) in enumerate(table.fields("family", "callers")):
        if not callers or filter:  # Its kernel answers for a callee.
            families.setdefault(family, []).append(at)
    symbols = table.column("symbol")
    for family, rows in list(families.items())[:_MOST_FAMILIES]:
        worst, count = table[rows[0]], len({symbols[at] for at in rows})
        title = verdict(worst).replace(f"{ANONYMOUS}::", "").removesuffix(".") + (
            f"; it is the worst of {count:,} instantiations" if count > 1 else ""
        )
        blame = _blame(build, family) if count > 1 or "<" in worst["name"] else ""
        reason = worst["reason"] or "Open the binary, or its whole `ptxas -v` log, to see why."
        action = f"{blame} {reason}".strip()
        place = query.exactly("family", family), worst["symbol"], worst["arch"], family
        yield Finding("warning" if _matters(worst) else "note", "spills", title, action, count, "spills", *place)
    if others := list(families.values())[_MOST_FAMILIES:]:
        count = len({symbols[at] for rows in others for at in rows})
        title = f"Smaller spills are in {counted(count, 'more function')} of {counted(len(others), 'family')}"
        yield Finding("note", "spills", title, "`kinspect spills` ranks them all.", count, "spills")
