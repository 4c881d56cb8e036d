"""The details that need a file read again: source lines that spill, and a finding's place in its log."""

import os
from itertools import islice
from typing import Any

from inspector.core.export.cells import printable
from inspector.core.loading.loader import Loader
from inspector.core.model.address import DEVICE, MISSING, Address
from inspector.core.model.labels import Label
from inspector.core.model.paths import is_network_path
from inspector.core.model.records import Source, SpillLine, Wanted
from inspector.core.questions import wording
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Block
from inspector.engine.views.details import focus
from inspector.engine.views.outlines import shown

_SOURCE_ENDINGS = ".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".py", ".hip"
_LARGEST_SOURCE = 64 << 20
_MOST_LINES = 30


def excerpts(index: BuildIndex, address: Address, loader: Loader) -> list[Block]:
    tree = index.trees.get(address.section)
    if tree is None or not address.symbol or address.section not in (DEVICE, MISSING):
        return []
    table = tree.table.take(tree.rows(address._replace(variant=None)).tolist())
    if not len(table):
        return []
    row = table[focus(table, address) if address.section == DEVICE else 0]
    sources = {source.label: source for source in index.build.sources}
    blocks = []
    if row.get("spill_store_bytes") or row.get("spill_load_bytes"):
        holders = [sources[label] for label in row["sources"] if label in sources]
        blocks += _spill_lines(row, [source for source in holders if source.is_binary], loader)
    if row["log_line"] and row["log"] in sources and not sources[row["log"]].is_snapshot:
        wanted = Wanted(device_code=False, excerpt=(row["member"] or "", row["log_line"]))
        lines = [line for source in loader.load([sources[row["log"]].path], wanted) for line in source.findings.excerpt]
        at = row["log_line"]
        lines = [line for line in lines if line[1].strip(" |")]
        near = [line for line in lines if line[0] < at][-2:] + [line for line in lines if line[0] >= at][:4]
        code = [[(f"{n:>5}  {shown(text.expandtabs(2), 600 if n == at else 130)}", n == at)] for n, text in near]
        if code:
            blocks.append(Block(f"Line {row['log_line']:,} of {printable(row['log'])}", code=code))
    return blocks


def _spill_lines(row: dict[str, Any], binaries: list[Source], loader: Loader) -> list[Block]:
    for source in binaries:
        if row["arch"] not in source.findings.debugged:
            continue
        wanted = Wanted(
            functions=False,
            spill_lines=True,
            only=frozenset([(row["symbol"], row["arch"])]),
            labels=(Label("arch", row["arch"]),),
        )
        for lines in (lines for read in loader.load([source.path], wanted) for lines in read.findings.spill_lines):
            if sum(line.spill_store_bytes for line in lines) == row["spill_store_bytes"] and lines[0].file:
                worst = sorted(lines, key=lambda line: -line.spill_store_bytes - line.spill_load_bytes)
                rows = [_line(line, os.path.dirname(source.path)) for line in worst[:_MOST_LINES]]
                if rest := worst[_MOST_LINES:]:
                    totals = sum(line.spill_store_bytes for line in rest), sum(line.spill_load_bytes for line in rest)
                    rows.append([*(f"{total:,}" for total in totals), f"{len(rest):,} more lines", ""])
                table = [["stores", "loads", "line", "source"], *rows]
                return [Block(f"Where it spills on {row['arch']}", table=table, numeric=[True, True, False, False])]
    return [Block(text=wording.NO_LINES)] if binaries else []


def _line(line: SpillLine, folder: str) -> list[str]:
    place = f"{os.path.basename(line.file or 'unknown')}:{line.line or '?'}"
    return [
        f"{line.spill_store_bytes:,}",
        f"{line.spill_load_bytes:,}",
        shown(place),
        shown(_source_text(line, folder), 160),
    ]


def _source_text(line: SpillLine, folder: str) -> str:
    """The path comes from the binary: it may name only a source file, and none on a network share."""
    file = line.file or ""
    if not line.line or not file.lower().endswith(_SOURCE_ENDINGS) or is_network_path(file):
        return ""
    path = os.path.join(folder, file)
    if not os.path.isfile(path) or not os.access(path, os.R_OK) or os.path.getsize(path) > _LARGEST_SOURCE:
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as text:
        return next(islice(text, line.line - 1, None), "").strip()
