"""What the details pane says about the selection."""

from collections import Counter
from typing import Any

import numpy as np

from inspector.core.analysis.missing import fix
from inspector.core.export import text
from inspector.core.export.cells import printable
from inspector.core.model.address import DEVICE, HOST, Address
from inspector.core.model.figures import SPILLS, Shown, shown_in
from inspector.core.model.phrases import byte_size, counted, first_of
from inspector.core.names.layout import difference, folded
from inspector.core.names.spelling import brief
from inspector.core.questions.diff import in_words
from inspector.core.table.table import Table
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Block, Details, Runs
from inspector.engine.views.outlines import shown

_FIGURES = ("arch", *shown_in(Shown.TABLE))
_MOST_ROWS = 40
_LONGEST_NAME = 20_000


def details(index: BuildIndex, query: str, address: Address, depth: int) -> Details:
    tree = index.trees.get(address.section)
    scope = address._replace(variant=None), "" if address.symbol else query, bool(address.cause)
    rows = tree.rows(*scope) if tree else np.zeros(0, np.intp)
    changes = _changes(index, address)
    if tree is None or not len(rows):
        gone = "It is only in the older build." if changes else "It is not in the open sources, or not in the filter."
        name = index.build.names.name.get(address.symbol or "", address.family)
        return Details(
            [_code("", folded(name[:_LONGEST_NAME], depth)), Block(text=gone), *changes], name, address.symbol or ""
        )
    if address.cause:
        rows = rows[[tree.table.columns["cause"][row] == address.cause for row in rows.tolist()]]
    if address.cause and len(rows) == 1:  # a group of one
        address = tree.address_of(int(rows[0]))
    if not address.symbol:
        return _of_many(index, address, rows)
    table = (index.occupancy if address.section == DEVICE else tree.table).take(rows.tolist()[:1000])
    name = table[0]["name"]
    layout = folded(name[:_LONGEST_NAME], depth)
    is_long = len(layout) > 3  # it would push the figures out of sight
    title = [shown(brief(name).removeprefix("void "), 130)] if is_long else layout
    blocks = [_code("", title), *changes]
    can_fix = False
    if address.section == DEVICE:
        blocks += _function(table, address)
    elif address.section == HOST:
        blocks.append(_table("", table, ("defined", "binding", "source", "member")))
    else:
        code = _fix(index, table)
        blocks += _missing(table[0], code)
        can_fix = bool(code)
    excerpts_at = len(blocks)
    if is_long:
        blocks.append(_code("Name", layout))
    if address.symbol != name:
        blocks.append(_code("Symbol", [shown(address.symbol, 1500)]))
    can_unfold = folded(name[:_LONGEST_NAME], depth + 1) != layout
    return Details(blocks, name, address.symbol, can_fix, can_unfold, excerpts_at)


def _code(heading: str, lines: list[str]) -> Block:
    return Block(heading, code=[[(printable(line), False)] for line in first_of(lines, 200, "… and {:,} more lines")])


def _table(heading: str, table: Table, names: tuple[str, ...], marked: int = -1) -> Block:
    visible = text.for_people(table, names)
    rows = [
        [shown(text.cell(value, name), 80) for name, value in visible[at].items()]
        for at in range(min(len(table), _MOST_ROWS))
    ]
    numeric = [text.is_numeric(visible.occurring(name)) for name in visible.names]
    return Block(
        heading, table=[list(map(text.heading, visible.names)), *rows], marked_row=marked + 1 or -1, numeric=numeric
    )


def focus(table: Table, address: Address) -> int:
    """The selected row of a function's rows, or else the one that spills most."""
    twins = [index for index, arch in enumerate(table.columns["arch"]) if arch == address.arch]
    if address.variant is not None and address.variant < len(twins):
        return twins[address.variant]
    return max(range(len(table)), key=lambda index: sum(table.columns[name][index] or 0 for name in SPILLS))


def _function(table: Table, address: Address) -> list[Block]:
    index = focus(table, address)
    row = table[index]
    kind = {"kernel": "Kernel", "device": "Device function"}.get(row["kind"], "Function")
    facts = [f"{kind} in {row['source']}" + (f" ({row['member']})" if row["member"] else "") + "."]
    if row["callee_spill_bytes"]:
        facts.append(f"The functions that it calls spill {row['callee_spill_bytes']:,} bytes more.")
    if (row["total_stack_bytes"] or 0) > (row["stack_bytes"] or 0):
        facts.append(f"Its stack takes {row['total_stack_bytes']:,} bytes with its callees.")
    if row["note"]:
        facts.append(f"Some figures are unknown: {row['note']}.")
    if row["occupancy"] is not None:
        bound = ", its launch bound" if row["block_size_from"] == "launch bound" else ""
        facts.append(
            f"Occupancy on {row['arch']} is {row['occupancy']:g}% at {row['block_size']} threads a block{bound}, "
            f"limited by {row['limited_by']}."
        )
    if row["registers_fewer"]:
        facts.append(f"{counted(row['registers_fewer'], 'register')} fewer would give {row['next_occupancy']:g}%.")
    order = range(len(table)) if index < 4 else [index, *range(index), *range(index + 1, len(table))]  # in sight
    figures = _table("", table.take(order), _FIGURES, order.index(index) if len(table) > 1 else -1)
    return [figures if figures.table[0] else Block(), Block(text=shown(" ".join(facts), 1500))]


def _changes(index: BuildIndex, address: Address) -> list[Block]:
    if index.changes is None or address.section != DEVICE or not address.symbol:
        return []
    labels, codes = index.changes.search.labels("symbol")
    rows = np.flatnonzero(codes == labels.index(address.symbol)).tolist() if address.symbol in labels else []
    lines = [
        f"{row['arch'] or 'architecture unknown'}: " + in_words(row) for row in index.changes.take(rows[:_MOST_ROWS])
    ]
    return [_code("Changes", lines)] if lines else []


def _missing(row: dict[str, Any], code: str) -> list[Block]:
    blocks = [
        Block(
            f"Cause: {row['cause']}" if row["certain"] else f"Likely cause: {row['cause']}", shown(row["detail"], 1000)
        )
    ]
    if row["nearest"] and row["nearest"] != row["name"]:
        names = [row["name"][:4000], row["nearest"][:4000]]
        # The short spelling would hide a difference of ABI.
        wanted, found = difference(*(names if row["cause"] == "abi-mismatch" else map(brief, names)))
        lines: list[Runs] = [[("needed   ", False), *wanted], [("defined  ", False), *found]]
        blocks.append(Block("Nearest defined symbol", code=[[(printable(t), on) for t, on in line] for line in lines]))
    if row["hint"]:
        blocks.append(Block("Hint", shown(row["hint"], 1000)))
    if referrers := row["referenced_by"]:
        listed = [shown(brief(referrer), 200) for referrer in first_of(referrers, 8, "… and {:,} more")]
        blocks.append(_code("Referenced by", listed))
    if code:
        blocks.append(_code("Fix", code.splitlines()))
    return blocks


def _of_many(index: BuildIndex, address: Address, rows: Any) -> Details:
    tree = index.trees[address.section]
    symbols = len(np.unique(tree.search.labels("symbol")[1][rows]))
    blocks = [_code("", [shown(address.family)]) if address.scopes else Block()]
    if address.section == HOST:
        return Details([*blocks, Block(text=f"{counted(symbols, 'host symbol')}.")], address.family)
    if address.section == DEVICE:
        spills, size = tree.search.figure("spills")[rows], np.nansum(tree.search.figure("size")[rows])
        facts = f"{counted(symbols, 'function')} in {counted(len(rows), 'row')}" + (
            f", {byte_size(size)}" if size else ""
        )
        if not np.isnan(spills).all():
            facts += f". {(spills > 0).sum():,} of the rows spill"
        if np.isnan(spills).any():
            facts += f". Spills are unknown for {np.isnan(spills).sum():,}"
        worst = tree.table.take(rows[np.argsort(-spills, kind="stable")[: min((spills > 0).sum(), 8)]].tolist())
        worst = worst.having(name=[brief(name).removeprefix("void ") for name in worst.columns["name"]])
        blocks.append(Block(text=facts + "."))
        return Details(
            [*blocks, _table("Worst spills", worst, ("arch", "registers", *SPILLS, "name"))] if len(worst) else blocks,
            address.family,
        )
    table = tree.table.take(rows.tolist())
    reasons = Counter(zip(table.columns["cause"], table.columns["detail"], strict=True)).most_common(4)
    blocks += [Block(f"Cause: {cause} ({count:,})", shown(detail, 1000)) for (cause, detail), count in reasons]
    referrers = Counter(name for names in table.column("objects") for name in names)
    if referrers:
        blocks.append(
            _code("Referenced by", [f"{count:>6,}  {shown(name)}" for name, count in referrers.most_common(6)])
        )
    code = _fix(index, table.take(range(min(len(table), 3))))
    if code:
        blocks.append(_code("Fix", (f"{code}…" if len(table) > 3 else code).splitlines()))
    return Details(blocks, address.family, can_fix=bool(code))


def _fix(index: BuildIndex, table: Table) -> str:
    return fix.fix(table, index.build.missing_search).text if index.is_complete else ""
