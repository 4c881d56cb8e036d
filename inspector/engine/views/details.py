"""What the details pane says about the selection."""

from collections import Counter
from typing import Any

import numpy as np

from inspector.core.analysis.missing import fix
from inspector.core.analysis.occupancy.caps import with_reasons
from inspector.core.analysis.occupancy.table import with_occupancy
from inspector.core.analysis.tree import Tree
from inspector.core.export import text
from inspector.core.export.cells import printable
from inspector.core.model.address import DEVICE, Address, is_host
from inspector.core.model.figures import WHOLE_SPILLS, Shown, shown_in
from inspector.core.model.phrases import byte_size, counted, first_of
from inspector.core.names.arguments import path_text
from inspector.core.names.labels import short_names
from inspector.core.names.layout import difference, folded
from inspector.core.names.spelling import brief
from inspector.core.names.structure import scopes_of
from inspector.core.questions.diff import in_words
from inspector.core.questions.spills import verdict
from inspector.core.table.query import exactly
from inspector.core.table.search import Indexes
from inspector.core.table.table import Table
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Block, Details, Jump, Runs
from inspector.engine.views.outlines import shown

_FIGURES = ("arch", *shown_in(Shown.TABLE))
_MOST_ROWS = 40
_LONGEST_NAME = 20_000


def details(index: BuildIndex, query: str, address: Address, depth: int) -> Details:
    tree = index.trees.get(address.section)
    scope = address._replace(variant=None), query, bool(address.cause)
    rows = tree.rows(*scope) if tree else np.zeros(0, np.intp)
    changes = _changes(index, address)
    if tree is None or not len(rows):
        gone = "It is only in the older build." if changes else "It is not in the open sources, or not in the filter."
        name = index.build.names.name.get(address.symbol or "", address.family)
        return Details(
            [_code("", folded(name[:_LONGEST_NAME], depth)), Block(text=gone), *changes], name, address.symbol or ""
        )
    if address.cause:
        rows = rows[[tree.table.column("cause")[row] == address.cause for row in rows.tolist()]]
    if address.cause and len(rows) == 1:  # a group of one
        address = tree.address_of(int(rows[0]))
    if not address.symbol:
        return _of_many(index, address, rows)
    rows = rows[:1000]
    table = tree.table.take(rows.tolist())
    name = table[0]["name"]
    layout = folded(name[:_LONGEST_NAME], depth)
    is_long = len(layout) > 3  # it would push the figures out of sight
    title = layout
    if is_long:
        label = tree.labels(address.scopes).get(name, "")
        title = [shown(address.family + label if label.startswith("<") else brief(name).removeprefix("void "), 200)]
    blocks = [_code("", title), *changes]
    can_fix = False
    if address.section == DEVICE:
        focus = index.focus(query, address)
        blocks += _function(index, table, rows.tolist().index(focus) if focus in rows else 0, query)
    elif is_host(address.section):
        blocks.append(_table("", table, ("defined", "binding", "source", "member")))
    else:
        code = _fix(index, table)
        blocks += _missing(table[0], code)
        can_fix = bool(code)
    excerpts_at = len(blocks)
    if address.section == DEVICE:
        blocks += _arguments(index, table[0])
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


def _function(index: BuildIndex, table: Table, focus: int, query: str) -> list[Block]:
    """First whether its spills matter and why it has them, and then its figures."""
    table = with_occupancy(table, index.build.block_size)
    row = with_reasons(table.take([focus]))[0]
    facts = (
        [verdict(row, f"On {row['arch']} it" if row["arch"] else "It"), row["reason"]]
        if any(row[name] for name in WHOLE_SPILLS)
        else []
    )
    if row["body"] in ("empty", "trap"):
        facts.append(
            f"On {row['arch']} it has no body: it {'does nothing' if row['body'] == 'empty' else 'only complains'}."
        )
    if row["local_array_bytes"]:
        facts.append(f"Local arrays, which are no spills, take {row['local_array_bytes']:,} bytes of stores and loads.")
    if (row["total_stack_bytes"] or 0) > (row["stack_bytes"] or 0):
        facts.append(f"Its stack takes {row['total_stack_bytes']:,} bytes with its callees.")
    if row["note"]:
        facts.append(f"Some figures are unknown: {row['note']}.")
    if row["occupancy"] is not None:
        facts.append(
            f"Occupancy on {row['arch']} is {row['occupancy']:g}% at {row['block_size']} threads a block "
            f"({row['block_size_from']}), limited by {row['limited_by']}."
        )
    if row["registers_fewer"]:
        facts.append(f"{counted(row['registers_fewer'], 'register')} fewer would give {row['next_occupancy']:g}%.")
    order = range(len(table)) if focus < 4 else [focus, *range(focus), *range(focus + 1, len(table))]  # in sight
    figures = _table("", table.take(order), _FIGURES, order.index(focus) if len(table) > 1 else -1)
    jumps = [Jump(address=_address(own)) for own in table.take(order[:_MOST_ROWS])]
    kind = {"kernel": "Kernel", "device": "Device function"}.get(row["kind"], "Function")
    places = [
        (shown(label), _narrowed(query, exactly("source", label) if len(row["sources"]) == 1 else f'source:"{label}"'))
        for label in row["sources"][:5]
    ]
    if row["member"]:
        places.append((shown(row["member"]), _narrowed(query, exactly("member", row["member"]))))
    return [
        Block(text=shown(" ".join(filter(None, facts)), 1500)),
        *_calls(index, row),
        figures._replace(row_links=jumps) if figures.table[0] else Block(),
        Block(text=f"{kind} in", links=places),
    ]


def _narrowed(query: str, term: str) -> Jump:
    return Jump(query=query if term in query else f"{query} {term}".strip())


def _address(row: dict[str, Any]) -> Address:
    return Address(DEVICE, tuple(scopes_of(row["family"])), row["symbol"], row["arch"], 0)


def _calls(index: BuildIndex, row: dict[str, Any]) -> list[Block]:
    """Its callees that spill, or the functions that call it."""
    names = index.build.names
    calls = [call for source in index.build.sources for call in source.findings.calls if call[1] == row["arch"]]
    blocks = []
    for words, own, other in (("Its spills lie in", 0, 2), ("It is called by", 2, 0)):
        symbols = list(
            dict.fromkeys(call[other] for call in calls if call[own] == row["symbol"] and call[other] in names.name)
        )[:8]
        labels = short_names([names.name[symbol] for symbol in symbols], 70)
        places = [
            _address({"family": names.family[symbol], "symbol": symbol, "arch": row["arch"]}) for symbol in symbols
        ]
        if symbols:
            blocks.append(
                Block(
                    text=words,
                    links=[
                        (printable(label), Jump(address=place)) for label, place in zip(labels, places, strict=True)
                    ],
                )
            )
    return blocks


def _arguments(index: BuildIndex, row: dict[str, Any]) -> list[Block]:
    """Those that vary in its family. Each leads to the instantiations that share it."""
    family = index.family(row["family"])
    if not family.arguments or row["name"] not in family.names:
        return []
    own, links = family.names.index(row["name"]), []
    titles = index.build.parameters().titles(family.arguments)
    # A run of one template's arguments names it once.
    templates = [title.partition(" #")[0] + " " for title in titles]
    titles = [title.removeprefix(before) for title, before in zip(titles, ["", *templates], strict=False)]
    for at, (places, values, codes) in enumerate(family.arguments[:_MOST_ROWS]):
        term = f'{exactly("family", family.name)} arg{path_text(places[0].path)}:"{values[codes[own]]}"'
        links.append((shown(f"{titles[at]} = {family.labels(at)[codes[own]]}", 80), Jump("Family", term)))
    return [Block("Template arguments", links=links)]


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
    if is_host(address.section):
        return Details([*blocks, Block(text=f"{counted(symbols, 'host symbol')}.")], address.family)
    if address.section == DEVICE:
        spills, size = tree.search.figure("spills")[rows], np.nansum(tree.search.figure("size_bytes")[rows])
        facts = f"{counted(symbols, 'function')} in {counted(len(rows), 'row')}" + (
            f", {byte_size(size)}" if size else ""
        )
        if not np.isnan(spills).all():
            facts += f". {(spills > 0).sum():,} of the rows spill"
        if np.isnan(spills).any():
            facts += f". Spills are unknown for {np.isnan(spills).sum():,}"
        worst = tree.table.take(rows[np.argsort(-spills, kind="stable")[: min((spills > 0).sum(), 8)]].tolist())
        jumps = [Jump(address=_address(row)) for row in worst]
        worst = worst.having(name=short_names(worst.column("name"), 70))
        blocks.append(Block(text=facts + "."))
        if len(worst):
            blocks.append(
                _table("Worst spills", worst, ("arch", "registers", *WHOLE_SPILLS, "name"))._replace(row_links=jumps)
            )
        return Details([*blocks, *_families(tree, rows)], address.family)
    table = tree.table.take(rows.tolist())
    reasons = Counter(zip(table.column("cause"), table.column("detail"), strict=True)).most_common(4)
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


def _families(tree: Tree, rows: Indexes) -> list[Block]:
    """Those with most instantiations."""
    names, codes = tree.search.labels("family")
    firsts = rows[np.unique(tree.search.labels("symbol")[1][rows], return_index=True)[1]]
    counts = np.bincount(codes[firsts])
    largest = [code for code in np.argsort(-counts, kind="stable")[:12].tolist() if counts[code]]
    table = [["functions", "family"], *([f"{counts[code]:,}", shown(names[code], 120)] for code in largest)]
    links = [Jump(address=Address(DEVICE, tuple(scopes_of(names[code])))) for code in largest]
    return [Block("Largest families", table=table, numeric=[True, False], row_links=links)] if len(largest) > 1 else []


def _fix(index: BuildIndex, table: Table) -> str:
    return fix.fix(table, index.build.missing_search).text if index.is_complete else ""
