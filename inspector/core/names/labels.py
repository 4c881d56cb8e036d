"""Short labels that tell sibling instantiations apart, and long names laid out to be read."""

import re
from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix

from inspector.core.names.spelling import brief
from inspector.core.names.structure import parse

_TOKEN = re.compile(r"\w+(?: \w+)*|::|\W")
_SHORT = 20  # a value no longer than this is always shown whole
_LONG = 48
_DEEPEST = 12
_DULL, _NOTHING = (
    re.compile(r"lambda\d*|operator|const|void(?: \w+)?|anonymous namespace|std|detail|impl"),
    re.compile(""),
)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


def distinguish(values: Sequence[str], longest: int = _LONG) -> list[str]:
    """Labels that differ where the values do. If any value is long, all are cut down to their rarest words."""
    distinct = list(dict.fromkeys(values))
    labels = list(map(brief, distinct))
    if len(labels) > 1 and max(map(len, labels)) > longest:
        cut = _differences(list(map(tokens, labels)))
        labels = [
            label if len(label) <= _SHORT else f"…{short}…" if short else "…"
            for label, short in zip(labels, cut, strict=True)
        ]
    if len(set(labels)) < len(distinct):
        labels = distinct
    label_of = dict(zip(distinct, labels, strict=True))
    return [label_of[value] for value in values]


def _differences(rows: list[list[str]], depth: int = 0) -> list[str]:
    """A few words that few rows have. Rows that still look alike then get the words that tell them apart."""
    words = [[word for word in dict.fromkeys(row) if word.strip(",<>(){}'*&: ")] for row in rows]
    counts = Counter(word for row in words for word in row)
    labels = [""] * len(rows)
    # Each try admits commoner or duller words.
    for most, dull in ((max(len(rows) // 5, 8), _DULL), (len(rows), _DULL), (len(rows), _NOTHING)):
        telling = {
            word for word, count in counts.items() if count <= min(most, len(rows) - 1) and not dull.fullmatch(word)
        }
        labels = [", ".join([word for word in row if word in telling][:3]) for row in words]
        if len(set(labels)) > 1:
            break
    if len(set(labels)) == 1 or depth > _DEEPEST:  # the same words in another order
        head = len(commonprefix(rows))
        tail = len(commonprefix([row[head:][::-1] for row in rows]))
        return ["".join(row[head : len(row) - tail]) for row in rows]
    for members in _twins(labels).values():
        if len(members) > 1:
            for index, more in zip(members, _differences([rows[index] for index in members], depth + 1), strict=True):
                labels[index] = ", ".join(filter(None, (labels[index], more)))
    return labels


def _twins(labels: list[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        found.setdefault(label, []).append(index)
    return found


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
    for label, members in _twins(labels).items():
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
    return distinguish(values, _SHORT)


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
