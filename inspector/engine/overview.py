"""What the window is told whenever the data has changed."""

from collections import Counter
from weakref import WeakKeyDictionary

from inspector.core.model.address import DEVICE, MISSING
from inspector.core.model.phrases import counted
from inspector.core.model.records import Findings, Source
from inspector.core.questions.diff import in_one_line
from inspector.core.table.query import LABELS
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Overview, SourceInfo
from inspector.engine.open_files import OpenFiles

_MOST_VALUES = 1500  # of each label, for the filter to offer
_descriptions: WeakKeyDictionary[Findings, str] = WeakKeyDictionary()


def overview(index: BuildIndex, files: OpenFiles) -> Overview:
    old_paths = files.old_paths()
    sources = [
        SourceInfo(source.path, source.label, _description(source), _gaps(source), source.path in old_paths)
        for source in files.sources
    ]
    missing = len(index.trees[MISSING].table) if MISSING in index.trees else 0
    build = index.build
    is_rebuilt = build.old is not None and build.old.is_outdated
    kinds = Counter(build.functions.column("kind")) if not build.has_figures else Counter()
    # In a symbol dump, the compiler's helpers would bury the few kernels.
    query = "kind:kernel" if 0 < kinds["kernel"] < kinds.total() / 2 and not missing else ""
    has = {
        "functions": len(build.functions), "figures": build.has_figures, "changes": index.changes is not None,
        "no figures": len(build.functions) and not build.has_figures,
        "grids": missing and any("<" in name for name in index.trees[MISSING].table.column("name")),
        "binaries": any(source.is_binary for source in build.sources),
    }  # fmt: skip
    first_look, first_view = index.first_look(query), "Heatmap"
    if not len(build.functions) or (first_look and first_look.section == MISSING):
        first_view = "Missing"
    elif query or (has["no figures"] and len(build.functions) < 3):
        first_view = "Kernels"
    return Overview(
        sources,
        len(build.functions),
        missing,
        index.unchecked_count,
        index.changes is not None and not is_rebuilt,
        index.has_host,
        files.session,
        first_look,
        first_view,
        query,
        frozenset(name for name, is_there in has.items() if is_there),
        in_one_line(index.changes) if is_rebuilt and index.changes is not None else None,
        frozenset(index.trees[DEVICE].search.labels("family")[0]),
        _words(index),
    )


def _words(index: BuildIndex) -> list[str]:
    words: dict[str, None] = {}
    for section in (DEVICE, MISSING):
        for field in LABELS if section in index.trees else ():
            for value in filter(None, index.trees[section].search.labels(field)[0][:_MOST_VALUES]):
                words[f'{field}:"{value}"' if " " in value else f"{field}:{value}"] = None
    return [word for word in words if word.isprintable() and len(word) < 200]


def _gaps(source: Source) -> list[str]:
    return list(dict.fromkeys([*source.findings.problems, *map(str, source.findings.unseen)]))[:20]


def _description(source: Source) -> str:
    findings = source.findings
    if findings in _descriptions:
        return _descriptions[findings]
    host = [table.names for table in findings.tables if table.platform != "cuda"]
    functions = set(findings.functions.fields("symbol", "kind"))
    counts = {
        "member": len(set(findings.members)),
        "kernel": len({symbol for symbol, kind in functions if kind == "kernel"}),
        "function": len({symbol for symbol, kind in functions if kind != "kernel"}),
        "profiled kernel": len({launches.name for launches in findings.launches}),
        "host symbol": len(set().union(*host)),
        "undefined symbol": len({reference.symbol for reference in findings.references}),
    }
    found = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    return _descriptions.setdefault(findings, f"{source.format}: {found or 'nothing found'}")
