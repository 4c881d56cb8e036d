"""Describes a set of argument lists exactly, as a few products of sets."""

from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from itertools import islice, permutations
from math import prod
from typing import NamedTuple

from inspector.core.model.arch import natural
from inspector.core.model.phrases import first_of
from inspector.core.names.labels import distinguish

Product = tuple[frozenset[str], ...]
_SHOWN_PRODUCTS = 12
_SHOWN_VALUES = 24


def products(rows: Iterable[tuple[str, ...]]) -> list[Product]:
    """Disjoint products whose union is the rows, largest first. All rows have one length."""
    distinct = list(dict.fromkeys(rows))
    values = {value: frozenset([value]) for row in distinct for value in row}
    boxes = [tuple(map(values.__getitem__, row)) for row in distinct]
    varying = [axis for axis, column in enumerate(zip(*distinct, strict=True)) if len(set(column)) > 1]
    # The order in which axes are merged decides how many products remain, so try several where that is cheap.
    orders = islice(permutations(reversed(varying)), max(1, min(24, 30_000 // (len(boxes) * (len(varying) or 1)))))
    best = min((_merged(boxes, order) for order in orders), key=len)
    return sorted(best, key=lambda box: (-size(box), [sorted(values) for values in box]))


def _merged(boxes: list[Product], axes: Sequence[int]) -> list[Product]:
    for axis in axes:
        groups: dict[Product, set[str]] = {}
        for box in boxes:
            groups.setdefault(box[:axis] + box[axis + 1 :], set()).update(box[axis])
        boxes = [(*rest[:axis], frozenset(values), *rest[axis:]) for rest, values in groups.items()]
    return boxes


def size(box: Sequence[Sized]) -> int:
    return prod(map(len, box))


def _all_products(rows: Sequence[tuple[str, ...]]) -> list[Product]:
    lengths = sorted({len(row) for row in rows})
    return [box for length in lengths for box in products(row for row in rows if len(row) == length)]


def _sections(rows: Sequence[tuple[str, ...]], label: dict[str, str]) -> list[tuple[str, list[Product]]]:
    """The products under headings that say what their rows have in common."""
    counts = Counter(value for row in rows for value in dict.fromkeys(row))
    whole = _all_products(rows)
    if len(rows) > 1 and (shared := [value for value, count in counts.items() if count == len(rows)]):
        return [(f"All with {', '.join(label[value] for value in shared)}", whole)]
    # One type is often behind a large part. Set that part apart if the description grows no longer for it.
    (pivot, count), *others = counts.most_common(2)
    if len(whole) > 2 and 3 * count > len(rows) and others and count > others[0][1]:
        parts = [_all_products([row for row in rows if (pivot in row) == has]) for has in (True, False)]
        if sum(map(len, parts)) <= len(whole):
            return [(f"{count:,} with {label[pivot]}", parts[0]), (f"{len(rows) - count:,} without it", parts[1])]
    return [("", whole)]


class _SetWriter:
    """Writes sets of arguments, with a letter for a long one that recurs and its near subsets."""

    def __init__(self, label: dict[str, str], boxes: list[Product]) -> None:
        self._label = label
        self.named: dict[frozenset[str], str] = {}
        uses = Counter(values for box in boxes for values in box if len(values) > 3)
        for values in sorted(uses, key=lambda values: (-len(values), sorted(values))):
            related = sum(count for other, count in uses.items() if _is_near_subset(other, values))
            if related > 1 and not self._relative(values) and len(self.listed(values)) > 24 and len(self.named) < 7:
                self.named[values] = "TUVWXYZ"[len(self.named)]

    def listed(self, values: Iterable[str]) -> str:
        labels = sorted((self._label[value] for value in values), key=natural)
        numbers = [int(label) for label in labels if label.isdecimal() and len(label) < 10]
        if len(numbers) == len(labels) > 4 and numbers[-1] - numbers[0] + 1 == len(numbers):
            return f"{{{numbers[0]}…{numbers[-1]}}}"
        return "{" + ", ".join(first_of(labels, _SHOWN_VALUES)) + "}"

    def _relative(self, values: frozenset[str]) -> str | None:
        base = min((base for base in self.named if _is_near_subset(values, base)), key=len, default=None)
        if base is None:
            return None
        return self.named[base] if base == values else f"{self.named[base]} − {self.listed(base - values)}"

    def product(self, box: Product) -> str:
        texts = [self._label[min(v)] if len(v) == 1 else self._relative(v) or self.listed(v) for v in box]
        return f"<{', '.join(texts)}>" + f" ({size(box):,})" * (size(box) > 1)


def _is_near_subset(values: frozenset[str], base: frozenset[str]) -> bool:
    return values <= base and 3 * len(values) > 2 * len(base)


class Line(NamedTuple):
    """A line of a description."""

    text: str
    is_heading: bool = False
    defines: str = ""  # the letter of the set that it spells out


def describe(rows: Sequence[tuple[str, ...]]) -> list[Line]:
    """What the rows have in common, the products, and the sets that those name."""
    everything = list(dict.fromkeys(value for row in rows for value in row))
    label = dict(zip(everything, distinguish(everything), strict=True))
    sections = _sections(rows, label)
    writer = _SetWriter(label, [box for _, boxes in sections for box in boxes[:_SHOWN_PRODUCTS]])
    lines = []
    for heading, boxes in sections:
        if heading:
            lines.append(Line(heading, is_heading=True))
        lines += [Line(writer.product(box)) for box in boxes[:_SHOWN_PRODUCTS]]
        if rest := boxes[_SHOWN_PRODUCTS:]:
            lines.append(Line(f"and {sum(map(size, rest)):,} more in {len(rest):,} smaller products"))
    return lines + [Line(f"{name} = {writer.listed(values)}", defines=name) for values, name in writer.named.items()]
