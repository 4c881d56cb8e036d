"""Findings about device code."""

from collections.abc import Iterator

from inspector.core.analysis.build import Build
from inspector.core.model.phrases import counted
from inspector.core.questions.finders.finding import Finding
from inspector.core.questions.spills import Spills


def findings(build: Build, filter: str) -> Iterator[Finding]:
    answer = Spills(filter=filter).ask(build)
    table = answer.table
    if len(table):
        count = len(set(table.column("symbol")))
        title = f"{counted(count, 'function')} spill registers, worst of all {table[0]['family']}"
        yield Finding("warning", "spills", title, "See `kinspect spills`.", count, "spills")
