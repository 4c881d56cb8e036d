"""Short labels that tell sibling instantiations apart, and long names laid out to be read."""

import re
from collections.abc import Sequence
from os.path import commonprefix

from inspector.core.names.spelling import brief
from inspector.core.names.structure import parse

_TOKEN = re.compile(r"\w+(?: \w+)*|::|\W")
_SHORT = 24  # an argument that all siblings share is still shown if it is no longer than this
_LONG = 48


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def distinguish(values: Sequence[str]) -> list[str]:
    """Each value without the long runs that all the values share."""
    distinct = list(dict.fromkeys(values))
    if all(len(brief(value)) <= _LONG for value in distinct):
        labels = [brief(value) for value in distinct]
    else:
        labels = _differences([tokens(brief(value)) for value in distinct])
    if len(set(labels)) < len(distinct):
        labels = distinct
    label_of = dict(zip(distinct, labels, strict=True))
    return [label_of[value] for value in values]


def _differences(rows: list[list[str]]) -> list[str]:
    if len(rows) == 1:
        return ["".join(rows[0])]
    shared = set(rows[0]).intersection(*rows)
    # The words that not every row has are usually all that it takes.
    labels = [", ".join(dict.fromkeys(t for t in row if t not in shared and t.strip(",<>(): "))) for row in rows]
    if len(set(labels)) == len(rows):
        return [f"…{label}…" if label else "…" for label in labels]
    head = len(commonprefix(rows))
    tail = len(commonprefix([row[head:][::-1] for row in rows]))
    return [f"{'…' * bool(head)}{''.join(row[head : len(row) - tail])}{'…' * bool(tail)}" for row in rows]


def sibling_labels(names: Sequence[str]) -> list[str]:
    """For the members of one family: their template arguments and, where those do not decide, parameters."""
    structures = [parse(name) for name in names]
    arguments = [structure.arguments for structure in structures]
    labels = [""] * len(names)
    for arity in {len(row) for row in arguments} - {0}:
        members = [index for index, row in enumerate(arguments) if len(row) == arity]
        columns = [_column([arguments[index][axis] for index in members]) for axis in range(arity)]
        for index, cells in zip(members, zip(*columns, strict=True), strict=True):
            labels[index] = re.sub("…(?:, …)+(?=[,>])", "…", f"<{', '.join(cells)}>")
    twins: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        twins.setdefault(label, []).append(index)
    for label, members in twins.items():
        if len(members) > 1 or not label:
            tails = [structures[index].special + structures[index].signature for index in members]
            if len(set(tails)) < len(tails):
                tails = [names[index] for index in members]
            for index, tail in zip(members, distinguish(tails), strict=True):
                labels[index] = label + tail
    return labels


def _column(values: list[str]) -> list[str]:
    if len(values) > 1 and len(set(values)) == 1 and len(brief(values[0])) > _SHORT:
        return ["…"] * len(values)
    return distinguish(values)


def folded(name: str, depth: int, width: int = 60) -> list[str]:
    """A name as indented lines. Template arguments more than `depth` levels down are folded to `<…>`."""
    kept: list[str] = []
    level = 0
    for token in tokens(brief(name)):
        operator = "".join(kept[-2:]).rstrip("<>-").endswith("operator")
        if token == ">" and level and not operator:
            level -= 1
        if level <= depth:
            kept.append(token)
        if token == "<" and not operator:
            level += 1
            if level == depth + 1:
                kept.append("…")
    return _indented(kept, width)


def _indented(parts: list[str], width: int) -> list[str]:
    """Put each item of a bracket too long for one line on a line of its own."""
    offset, opened, broken = 0, [], set()
    for index, token in enumerate(parts):
        offset += len(token)
        if token in ("<", "("):
            opened.append((index, offset))
        elif token in (">", ")") and opened:
            start, start_offset = opened.pop()
            if offset - start_offset > width - 20:
                broken.add(start)
    lines = [""]
    stack: list[bool] = []
    for index, token in enumerate(parts):
        if token in (">", ")") and stack and stack.pop():
            lines.append("  " * sum(stack))
        if token != " " or lines[-1].strip():
            lines[-1] += token
        if token in ("<", "("):
            stack.append(index in broken)
        if token in ("<", "(", ",") and stack and stack[-1]:
            lines.append("  " * sum(stack))
    return _packed(lines, width)


def _packed(lines: list[str], width: int) -> list[str]:
    """Short items of one bracket share a line."""
    packed = lines[:1]
    for line in lines[1:]:
        last, item = packed[-1], line.lstrip()
        are_items = last.endswith(",") and not last.lstrip().startswith((">", ")")) and not item.endswith(("<", "("))
        if are_items and len(last) + len(item) < width:
            packed[-1] += f" {item}"
        else:
            packed.append(line)
    return packed


def difference(wanted: str, found: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Both names as runs of text, with those marked that the other name lacks."""
    from difflib import SequenceMatcher

    sides = tokens(wanted), tokens(found)
    head = len(commonprefix(sides))
    left, right = sides[0][head:], sides[1][head:]
    same = [("".join(sides[0][:head]), False)]
    runs = same.copy(), same.copy()
    for tag, a, b, c, d in SequenceMatcher(None, left, right).get_opcodes():
        runs[0].append(("".join(left[a:b]), tag != "equal"))
        runs[1].append(("".join(right[c:d]), tag != "equal"))
    return runs
