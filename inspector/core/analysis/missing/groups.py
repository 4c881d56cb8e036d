"""Missing symbols gathered by family and cause."""

from collections import Counter
from collections.abc import Sequence

from inspector.core.analysis.missing import products
from inspector.core.analysis.missing.products import Line
from inspector.core.model.phrases import first_of
from inspector.core.names import spelling
from inspector.core.names.labels import distinguish
from inspector.core.names.structure import parse
from inspector.core.table.table import Table

COLUMNS = ("family", "count", "cause", "description")
_SHOWN_OVERLOADS = 6


def members(missing: Table) -> dict[tuple[str, str], list[int]]:
    """The rows of each family and cause, largest group first."""
    found: dict[tuple[str, str], list[int]] = {}
    for index, key in enumerate(zip(missing.columns["family"], missing.columns["cause"], strict=True)):
        found.setdefault(key, []).append(index)
    return dict(sorted(found.items(), key=lambda item: (-len(item[1]), item[0])))


def groups(missing: Table) -> Table:
    """Beyond COLUMNS it has `lines`, which is the description before it is joined."""
    names, rows = missing.columns["name"], []
    for (family, cause), indexes in members(missing).items():
        lines = describe([names[index] for index in indexes])
        rows.append((family, len(indexes), cause, "; ".join(line.text for line in lines), lines))
    return Table.of((*COLUMNS, "lines"), rows)


def describe(names: Sequence[str]) -> list[Line]:
    structures = list(map(parse, names))
    rows = [tuple(map(spelling.plain_type, structure.arguments)) for structure in structures]
    if not all(rows):
        texts = [(s.special + s.scopes[-1].name + s.signature if not row else name)
                 for s, row, name in zip(structures, rows, names, strict=True)]  # fmt: skip
        texts[:_SHOWN_OVERLOADS] = distinguish(texts[:_SHOWN_OVERLOADS])
        return list(map(Line, first_of(texts, _SHOWN_OVERLOADS)))
    if len(set(rows)) == len(rows):
        return products.describe(rows)
    overloads = Counter(rows)
    if len(counts := set(overloads.values())) == 1:
        return [*products.describe(list(overloads)), Line(f"each in {counts.pop()} overloads")]
    return [*products.describe(list(overloads)), Line(f"and {len(rows) - len(overloads):,} further overloads of these")]
