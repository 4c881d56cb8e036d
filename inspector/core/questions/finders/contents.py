"""Says what is in an input that names kernels and has no figures, such as a registration trace or a symbol dump."""

from collections import Counter
from collections.abc import Iterator

from inspector.core.analysis.build import Build
from inspector.core.model.phrases import counted, listed
from inspector.core.questions.finders.finding import Finding


def findings(build: Build) -> Iterator[Finding]:
    if build.has_figures or not build.compiled.rows or build.is_profiled:
        return
    from inspector.core.names.labels import short_names
    from inspector.core.names.structure import scopes_of

    functions = build.functions
    kernels = functions.take([at for at, kind in enumerate(functions.column("kind")) if kind == "kernel"]) or functions
    noun = "kernel" if "kernel" in kernels.column("kind") else "function"
    count, filter = len(set(kernels.column("symbol"))), "kind:kernel" if len(kernels) < len(functions) else ""
    families = Counter(scopes_of(family)[-1] for family, _ in set(kernels.fields("family", "symbol")))
    members = len(set(kernels.column("member")) - {None})
    if count == 1:
        title = f"It names one {noun}: {short_names(kernels.column('name'), 110)[0]}"
        action = "It states no registers or spills; the binary or a `ptxas -v` log would."
    else:
        title = f"It names {counted(count, noun)}" + (f" in {counted(members, 'member')}" if members else "")
        if filter:
            title += f", beside {counted(len(functions) - len(kernels), 'other function')}"
        ranked = sorted(families.items(), key=lambda item: (-item[1], item[0]))
        action = listed([f"{own:,} of {name}" if own > 1 else name for name, own in ranked], 6) + "."
    yield Finding("note", "contents", title, action, count, "kernels", filter)
    copies = set(kernels.column("copies"))
    if len(copies) == 1 and (times := copies.pop()) > 1 and count > 1:
        title = f"Each {noun} is listed {'twice' if times == 2 else f'{times:,} times'}"
        action = (
            "Either the same code is registered more than once, as when two libraries hold it, or the log repeats "
            "itself."
        )
        yield Finding("warning", "contents", title, action, count, "kernels", filter)
    if build.shows_links and any(source.findings.tables for source in build.sources):
        missing, unchecked = build.missing_search.tables
        if not len(missing) and not len(unchecked) and not build.gaps:
            action = "Each undefined symbol is defined by another member, or comes with the runtime."
            yield Finding("note", "contents", "Nothing is missing", action, 0, "missing")
