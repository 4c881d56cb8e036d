"""The details that need a file read again: source lines that spill, and a finding's place in its log."""

import os
from typing import Any

from inspector.core.analysis.code.listing import fetch, spill_lines_of
from inspector.core.analysis.code.source_files import source_file
from inspector.core.analysis.spill_lines import mildness
from inspector.core.export import text
from inspector.core.export.cells import printable
from inspector.core.loading.loader import Loader
from inspector.core.model.address import DEVICE, MISSING, Address
from inspector.core.model.figures import WHOLE_SPILLS
from inspector.core.model.records import Wanted
from inspector.core.questions import wording
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Block, Jump
from inspector.engine.views.outlines import shown

_MOST_LINES = 30


def excerpts(index: BuildIndex, query: str, address: Address, loader: Loader) -> list[Block]:
    tree = index.trees.get(address.section)
    if tree is None or not address.symbol or address.section not in (DEVICE, MISSING):
        return []
    rows = tree.rows(address._replace(variant=None), query)
    if not len(rows):
        return []
    row = tree.table[(index.focus(query, address) or 0) if address.section == DEVICE else int(rows[0])]
    sources = {source.label: source for source in index.build.sources}
    blocks = []
    if any(row.get(column) for column in WHOLE_SPILLS):
        blocks += _spill_lines(index, row, loader)
    if row["log_line"] and row["log"] in sources and not sources[row["log"]].is_snapshot:
        wanted = Wanted(device_code=False, excerpt=(row["member"] or "", row["log_line"]))
        lines = [line for source in loader.load([sources[row["log"]].path], wanted) for line in source.findings.excerpt]
        at = row["log_line"]
        lines = [line for line in lines if line[1].strip(" |")]
        near = [line for line in lines if line[0] < at][-2:] + [line for line in lines if line[0] >= at][:4]
        code = [[(f"{n:>5}  {shown(line.expandtabs(2), 600 if n == at else 130)}", n == at)] for n, line in near]
        if code:
            links = [("Open in the editor", Jump(file=sources[row["log"]].path, line=at))]
            blocks.append(
                Block(
                    f"Line {at:,} of {printable(row['log'])}",
                    code=code,
                    links=links if sources[row["log"]].is_plain_log else (),
                )
            )
    return blocks


def _spill_lines(index: BuildIndex, row: dict[str, Any], loader: Loader) -> list[Block]:
    holders = [source for source in index.build.sources if source.is_binary and source.label in row["sources"]]
    if not any(row["arch"] in source.findings.debugged for source in holders):
        return [Block(text=wording.NO_LINES)] if holders else []
    for found in fetch(index.build, [row], loader):
        worst = sorted(spill_lines_of(found), key=mildness)[:_MOST_LINES]
        names = {line.file for line in worst if line.file}
        files = {name: source_file(name, found.path, (found.code.files or {}).get(name)) for name in names}
        rows, links = [["in loops", "stores", "loads", "line", "source"]], []
        for line in worst:
            file = files.get(line.file or "")
            figures = map(text.cell, (line.loop_spill_bytes, line.spill_store_bytes, line.spill_load_bytes))
            place = f"{os.path.basename(line.file or 'unknown')}:{line.line or '?'}"
            rows.append([*figures, shown(place), shown(((file and file.line(line.line)) or "").strip(), 160)])
            links.append(Jump(file=file.path, line=line.line) if file and file.lines else None)
        doubts = " ".join(
            shown(f"{os.path.basename(name)} {file.doubt}.") for name, file in files.items() if file.doubt
        )
        if worst:
            return [
                Block(
                    f"Where it spills on {row['arch']}",
                    doubts,
                    table=rows,
                    numeric=[True] * 3 + [False] * 2,
                    row_links=links,
                )
            ]
    return []
