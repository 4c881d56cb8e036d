"""Long names laid out to be read."""

import re
from os.path import commonprefix

from inspector.core.names.spelling import brief

_TOKEN = re.compile(r"\w+(?: \w+)*|::|\W")


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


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
