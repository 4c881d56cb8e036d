"""Short labels that tell sibling instantiations apart by what they mean."""

import re
from collections.abc import Sequence
from functools import lru_cache
from os.path import commonprefix

from inspector.core.names.arguments import ABSENT, Argument, varying_arguments, varying_in
from inspector.core.names.layout import tokens
from inspector.core.names.spelling import brief
from inspector.core.names.structure import ANONYMOUS, family, parse, scopes_of, templates_in

_SHORT = 20  # a value no longer than this is always shown whole
_LONG = 48
_DEEPEST = 12
_MANY_FLAGS = 4  # From so many on, true and false are T and F.
_NAMESPACE = re.compile(r"\b\w++::")
_ENCLOSING_PARAMETERS = re.compile(r"(?<=[\w>])\([^()]*\)(?=::| const::)")  # of the function that holds a lambda
_CONST = re.compile(r" ?const\b")
_INNER_CELL = re.compile(r"[<>]|, |[^<>,]+")
_CONSTANT = re.compile(r"cute::C<(-?\d+)>")  # CUTLASS has a type for each number.
_WORD = re.compile(r"-?\w+(?: (?:int|long|short|char|double)\b)*")
_DULL = re.compile(r"lambda\d*|operator|const|void|auto|std|detail|impl|true|false|-?\d+\w*")


def unqualified(text: str) -> str:
    text = _CONSTANT.sub(r"\1", text) if "cute::" in text else text
    return _NAMESPACE.sub("", text.replace(f"{ANONYMOUS}::", "").replace(" const::", "::"))


@lru_cache(maxsize=1 << 15)
def _words(text: str) -> tuple[str, ...]:
    """Outermost first, as that is where a type says what it does."""
    return tuple(dict.fromkeys(_WORD.findall(unqualified(_ENCLOSING_PARAMETERS.sub("()", text)))))


def _groups(labels: Sequence[str]) -> list[list[int]]:
    found: dict[str, list[int]] = {}
    for index, label in enumerate(labels):
        found.setdefault(label, []).append(index)
    return list(found.values())


def _twins(labels: Sequence[str]) -> list[list[int]]:
    return [members for members in _groups(labels) if len(members) > 1]


def _gists(values: Sequence[str], most: int) -> list[list[str]]:
    """The first few words of each value that not all have."""
    rows = list(map(_words, values))
    common = set(rows[0]).intersection(*rows)
    own = [[word for word in row if word not in common] for row in rows]
    telling = [[word for word in row if not _DULL.fullmatch(word)][:most] for row in own]
    return telling if len(set(map(tuple, telling))) > 1 else [row[:most] for row in own]


def _differences(values: Sequence[str], depth: int = 0) -> list[str]:
    """Distinct values that still look alike get more words, until they differ."""
    labels = [", ".join(words) for words in _gists(values, 1 if depth else 3)]
    if len(set(labels)) == 1 or depth > _DEEPEST:  # They have the same words in another order.
        rows = [tokens(unqualified(value)) for value in values]
        rows = rows if len(set(map("".join, rows))) == len(rows) else list(map(tokens, values))
        head = len(commonprefix(rows))
        tail = len(commonprefix([row[head:][::-1] for row in rows]))
        return _cut_apart([row[head : len(row) - tail] for row in rows], depth)
    return _refined(labels, values, depth + 1)


def _cut_apart(rows: list[list[str]], depth: int) -> list[str]:
    """Of texts that differ in their first token: that token, and more where it is not enough."""
    texts = list(map("".join, rows))
    if max(map(len, texts)) <= _SHORT or depth > _DEEPEST:
        return texts
    return _refined(["".join(row[:1]) for row in rows], texts, depth + 1)


def _refined(labels: list[str], values: Sequence[str], depth: int) -> list[str]:
    for members in _twins(labels):
        for index, more in zip(members, _differences([values[index] for index in members], depth), strict=True):
            labels[index] = ", ".join(filter(None, (labels[index], more)))
    return labels


def distinguish(values: Sequence[str], longest: int = _LONG) -> list[str]:
    """Labels that differ where the values do. If any value is long, all are cut down to their telling words."""
    distinct = list(dict.fromkeys(values))
    labels = list(map(brief, distinct))
    if len(labels) > 1 and max(map(len, labels)) > longest and len(set(labels)) == len(labels):
        bare = list(map(unqualified, labels))
        if max(map(len, bare)) <= longest and len(set(bare)) == len(bare):
            labels = bare
        else:
            cut = _differences(labels)
            labels = [label if len(label) <= _SHORT else f"…{short}…" for label, short in zip(labels, cut, strict=True)]
    if len(set(labels)) < len(distinct):
        labels = distinct
    label_of = dict(zip(distinct, labels, strict=True))
    return [label_of[value] for value in values]


def _cells(arguments: list[Argument], count: int, depth: int) -> list[str]:
    """Each argument in its own place. One that follows from those before it is left out, unless it is a flag."""
    are_flags = [set(argument.values) <= {"true", "false"} for argument in arguments]
    columns: list[list[str]] = []
    groups: list[object] = [None] * count
    for (_, values, codes), is_flag in zip(arguments, are_flags, strict=True):
        refined = list(zip(groups, codes, strict=True))
        is_many_flags = is_flag and sum(are_flags) >= _MANY_FLAGS and not depth
        if is_many_flags or len(set(refined)) > len(set(groups)):
            labels = [value[0].upper() for value in values] if is_many_flags else value_labels(values, depth)
            columns.append([labels[code] for code in codes])
            numbers: dict[object, int] = {}
            groups = [numbers.setdefault(group, len(numbers)) for group in refined]
    rows = zip(*columns, [ABSENT] * count, strict=True)
    return [", ".join(cell for cell in row if cell != ABSENT) for row in rows]


def value_labels(values: Sequence[str], depth: int = 0) -> list[str]:
    """For the distinct values of an argument. A long one is cut to its template and what varies in that."""
    labels = [_CONST.sub("", unqualified(value)) if depth else unqualified(value) for value in values]
    if max(map(len, labels)) > _SHORT + 4 and depth < _DEEPEST:
        for members in _groups([_head(value) for value in values]):
            own = [values[index] for index in members]
            if any(len(labels[index]) > _SHORT + 4 for index in members):
                for index, label in zip(members, _of_one_template(own, depth), strict=True):
                    labels[index] = label
    return labels if depth else _refined(labels, values, 1)


def _head(value: str) -> str:
    """The name of a type's template or, for a lambda, of the function that holds it."""
    return next((word for word in _words(value) if word not in ("void", "const")), value)


def operations_in(values: Sequence[str]) -> list[str] | None:
    """If an argument's values are functors or expressions of several kinds, what each is called."""
    heads = list(map(_head, values))
    if len(set(heads)) < 2 or max(len(unqualified(value)) for value in values) <= _SHORT + 4:
        return None
    return heads


def _of_one_template(values: list[str], depth: int) -> list[str]:
    head = _head(values[0])
    if len(values) == 1:
        return [head]
    parsed = list(map(templates_in, values))
    cells = _cells(varying_in(parsed), len(values), depth + 1)
    return [f"{head}<{inside}>" if inside else head for inside in _refined(cells, values, 1)]


def _without_repeats(label: str) -> str:
    """An inner argument that repeats an earlier one says nothing new: `half, 2, Broadcast<int, 2, half>`."""
    if "<" not in label:
        return label
    seen: set[str] = set()
    kept, depth, parts = [], 0, ["", *_INNER_CELL.findall(label), ""]
    for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
        depth += (part == "<") - (part == ">")
        is_type = part[0].isalpha() and part not in ("true", "false") and before != ">" and after != "<"
        if not (depth and is_type and part in seen):
            kept.append(part)
        seen.add(part)
    return re.sub(r"(?<=<)(?:, )+|(?:, )+(?=>|, )", "", "".join(kept)).replace("<>", "")


def sibling_labels(names: Sequence[str]) -> list[str]:
    """For the distinct members of one family: their template arguments and, where those do not decide, parameters."""
    structures = [parse(name) for name in names]
    whole = [", ".join(structure.arguments) for structure in structures]
    if max(map(len, whole), default=0) <= _LONG or len(names) == 1:
        labels = [
            f"<{brief(text)}>" if structure.arguments else "" for text, structure in zip(whole, structures, strict=True)
        ]
    else:
        cut = _cells(varying_arguments(names), len(names), 0)
        terse = list(map(_without_repeats, cut))
        ambiguous = {index for members in _twins(terse) for index in members}
        cut = [cut[index] if index in ambiguous else label for index, label in enumerate(terse)]
        for members in _twins(cut):
            if len(distinct := list(dict.fromkeys(whole[index] for index in members))) > 1:
                more = dict(zip(distinct, _differences(distinct, 1), strict=True))
                for index in members:
                    cut[index] = ", ".join(filter(None, (cut[index], more[whole[index]])))
        labels = [f"<…{text}>" if structure.arguments else "" for text, structure in zip(cut, structures, strict=True)]
    for members in [*_twins(labels), *([[labels.index("")]] if labels.count("") == 1 else [])]:
        tails = [structures[index].special + structures[index].signature for index in members]
        if len(set(tails)) < len(tails):
            tails = [names[index] for index in members]
        for index, tail in zip(members, distinguish(tails), strict=True):
            labels[index] += tail
    return labels


def labels_without(arguments: list[Argument], at: int) -> list[str]:
    """For the members of a family, with `·` in the place of one argument."""
    columns = []
    for index, (_, values, codes) in enumerate(arguments):
        labels = ["·"] * len(values) if index == at else value_labels(values)
        columns.append([labels[code] for code in codes])
    return [f"<{', '.join(row)}>" for row in zip(*columns, strict=True)]


def short_names(names: Sequence[str], width: int) -> list[str]:
    """For a table of any functions. A name that fits stays whole; the others keep what tells them from their family."""
    short = {name: brief(name).removeprefix("void ") for name in dict.fromkeys(names)}
    families: dict[str, list[str]] = {}
    for name in short:
        families.setdefault(family(name), []).append(name)
    for qualified, members in families.items():
        if all(len(short[name]) <= width for name in members):
            continue
        labels, title = sibling_labels(members), scopes_of(qualified)[-1]
        if len(members) == 1:
            labels = [unqualified(labels[0])]
        room = min(max(map(len, labels)), width // 2 if len(members) > 1 else 2)
        title = (
            title
            if len(title) + room <= width
            else f"{title[: width - room - 7]}…{title[-6:]}"
            if width > 20
            else title[: width - room]
        )
        short.update(zip(members, (title + label for label in fitted(labels, width - len(title))), strict=True))
    return [short[name] for name in names]


def fitted(labels: Sequence[str], width: int) -> list[str]:
    """Distinct labels cut to a width, and still distinct. Long words give way first, and then common beginnings."""
    cut = list(labels)
    for longest in (24, 16, 11, 8):
        words = re.compile(rf"(\w{{{longest - 4}}})\w{{3,}}(\w{{3}})")
        cut = [
            short if len(short) <= width else words.sub(r"\1…\2", label)
            for short, label in zip(cut, labels, strict=True)
        ]
    whole, cut = cut, [label if len(label) <= width else label[: width - 1] + "…" for label in cut]
    for members in _twins(cut):
        start = len(re.sub(r"\w*$", "", commonprefix([whole[index] for index in members])))
        for index in members:
            rest = whole[index][start:][: width // 2]
            cut[index] = f"{whole[index][: width - len(rest) - 1]}…{rest}"
    for members in _twins(cut):
        for index in members:
            cut[index] = f"{cut[index][: width - 2 - len(str(index + 1))]} #{index + 1}"
    return cut
