"""What the window is told whenever the data has changed."""

from weakref import WeakKeyDictionary

from inspector.core.model.address import MISSING
from inspector.core.model.phrases import counted
from inspector.core.model.records import Findings, Source
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Overview, SourceInfo
from inspector.engine.open_files import OpenFiles

_descriptions: WeakKeyDictionary[Findings, str] = WeakKeyDictionary()


def overview(index: BuildIndex, files: OpenFiles) -> Overview:
    old_paths = files.old_paths()
    sources = [
        SourceInfo(source.path, source.label, _description(source), _gaps(source), source.path in old_paths)
        for source in files.sources
    ]
    missing = len(index.trees[MISSING].table) if MISSING in index.trees else 0
    counts = len(index.build.functions), missing, index.unchecked_count
    return Overview(sources, *counts, index.changes is not None, index.has_host, files.session, index.first_look())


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
        "host symbol": len(set().union(*host)),
        "undefined symbol": len({reference.symbol for reference in findings.references}),
    }
    found = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    return _descriptions.setdefault(findings, f"{source.format}: {found or 'nothing found'}")
