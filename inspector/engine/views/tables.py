"""The answers to questions as flat tables, sorted and served a page at a time."""

import ntpath
import re
from functools import lru_cache

from inspector.core.export import text
from inspector.core.export.cells import printable
from inspector.core.model.address import DEVICE, MISSING, Address
from inspector.core.model.gpus import COMMON
from inspector.core.model.phrases import byte_size
from inspector.core.names.labels import short_names
from inspector.core.names.spelling import brief
from inspector.core.names.structure import scopes_of
from inspector.core.questions.question import Answer, Question
from inspector.core.questions.sizes import Sizes
from inspector.core.table import query
from inspector.core.table import table as tables
from inspector.core.table.order import order
from inspector.engine.index import BuildIndex
from inspector.engine.messages import PAGE_ROWS, Column, Jump, Page, Row, TablePage, TableSpec
from inspector.engine.views.outlines import shown

_TONES = {
    "native": "good", "jit": "fair", "stub": "fair", "partial": "bad", "none": "bad", "added": "fair",
    "renamed": "good",
}  # fmt: skip
DRAFTED_FROM = 32 << 20  # bytes of input; with fewer, the whole answer comes at once
_ROUNDED = "file_bytes", "download_bytes", "bytes", "stored_bytes", "host_bytes"


class Tables:
    def __init__(self, index: BuildIndex) -> None:
        self._index = index
        self._answer = lru_cache(8)(self._ask)
        self._order = lru_cache(4)(self._sort)

    def _is_ready_for(self, question: Question) -> bool:
        wanted = question.wanted()
        return self._index.is_complete or not (wanted.symbols or wanted.sizes or wanted.ptx)

    def _ask(self, question: Question) -> Answer:
        if not self._is_ready_for(question):
            return Answer(tables.Table({"name": []}), empty="Still reading…")
        return question.ask(self._index.build)

    def _sort(self, question: Question, column: str, descending: bool) -> list[int] | range:
        table = self._answer(question).table
        return order(table, column, descending) if column in table.names else range(len(table))

    def page(self, spec: TableSpec, offset: int) -> TablePage:
        return _page(self._answer(spec.question), self._order(spec.question, *spec.sort), spec, offset)

    def draft(self, spec: TableSpec) -> TablePage | None:
        build = self._index.build
        if sum(source.size for source in build.sources) < DRAFTED_FROM or not self._is_ready_for(spec.question):
            return None
        answer = spec.question.draft(build)
        if answer is None or not len(answer.table):
            return None
        # A part of the rows allows no conclusion.
        return _page(answer._replace(conclusion="", notes=()), range(min(len(answer.table), PAGE_ROWS)), spec, 0)

    def table(self, spec: TableSpec) -> tables.Table:
        return self._answer(spec.question).rows.whole().take(self._order(spec.question, *spec.sort))


def _page(answer: Answer, places: list[int] | range, spec: TableSpec, offset: int) -> TablePage:
    """`places` are the rows to be shown, in their order."""
    table = answer.table
    if not len(table):
        return TablePage([], Page([], 0, 0), " ".join([answer.empty, *answer.notes[:3]]))
    visible = text.for_people(table, spec.shown or answer.shown)
    columns = [Column(name, _title(name), text.is_numeric(visible.occurring(name))) for name in visible.names]
    largest = {name: max(filter(None, table.occurring(name)), default=0) for name in spec.bars if name in visible.names}
    largest.update({name: 100 for name in largest if name == "occupancy"})
    own = table.take(places[offset : offset + PAGE_ROWS])
    cells = _cells(own, columns, spec.width, answer.layout == "matrix")
    rows = [_row(row, texts, columns, largest, spec.question) for row, texts in zip(own, cells, strict=True)]
    notes = [note for note in answer.notes if note not in map(str, answer.gaps)]  # The findings name those.
    summary = "\n".join(map(printable, [*answer.conclusion.splitlines(), *notes[:3]]))
    weight = sum(table.column("stored_bytes")) if isinstance(spec.question, Sizes) else 0
    return TablePage(columns, Page(rows, offset, len(places)), "", summary, weight)


def _title(name: str) -> str:
    if " #" in name:  # A template and a position.
        template, _, position = name.partition(" #")
        words = re.findall(r"[A-Za-z][a-z]{2,}\d*", template)
        return f"{template if len(template) < 12 or not words else '…' + words[-1]}\n#{position}"
    return f"{COMMON[name]}\n{name}" if name in COMMON else name if name.startswith("sm_") else text.heading(name)


def _cells(page: tables.Table, columns: list[Column], width: int, is_matrix: bool) -> list[list[str]]:
    """Names get the room that the other columns leave."""
    texts = {}
    for name, _, _ in columns:
        values = page.column(name)
        if name in _ROUNDED:
            texts[name] = [text.UNKNOWN if value is None else byte_size(value) for value in values]
        elif is_matrix and name not in ("binary", "kernels"):
            texts[name] = list(map(text.short_verdict, values))
        elif name in ("binary", "member"):
            texts[name] = [shown(ntpath.basename(value or text.UNKNOWN)) for value in values]
        else:
            texts[name] = [shown(text.cell(value, name)) for value in values]
    if "name" in texts:
        taken = sum(
            min(max(len(title), *map(len, texts[name])) + 3, width // 3) for name, title, _ in columns if name != "name"
        )
        texts["name"] = list(map(printable, short_names(page.column("name"), max(width - taken - 3, 30))))
    return list(map(list, zip(*texts.values(), strict=True)))


def _row(
    row: tables.Row, cells: list[str], columns: list[Column], largest: dict[str, float], question: Question
) -> Row:
    bars, tones = {}, {}
    for at, (name, _, _) in enumerate(columns):
        value = row[name]
        if largest.get(name) and value:
            bars[at] = value / largest[name]
        if name.startswith("delta_") and value:
            tones[at] = "bad" if (value > 0) != (name == "delta_occupancy") else "good"
        elif name in ("status", "change") or name.startswith(("sm_", "gfx")):
            tones[at] = _TONES.get(str(value).partition(" ")[0], "")
    about = [
        row.get(name)
        for name in ("name", "value", "reason", "detail", "how", "loses")
        if isinstance(row.get(name), str)
    ]
    about += [f"{name}: {value}" for name, value in row.items() if name.startswith(("sm_", "gfx")) and "(" in value]
    tooltip = "\n".join(shown(brief(line or ""), 600) for line in about)
    key = row["cut"].key if "cut" in row else ""
    return Row(
        _address(row),
        cells,
        tooltip,
        bars=bars,
        tones=tones,
        jump=_jump(row, question),
        key=key,
        weight=row.get("stored_bytes") or 0,
    )


def _jump(row: tables.Row, question: Question) -> Jump | None:
    if isinstance(question, Sizes):
        by, name = question.groupings[0], row["name"]
        if name.startswith("[") or by in ("category", "duplicates", "kernel"):
            return None
        term = f'{by}:"{name}"' if by.startswith("arg") else query.exactly(by, name)
        if by == "binary" and "/" not in name:
            term = query.exactly("source", name)
        return Jump(query=f"{question.filter} {term}".strip())
    if row.get("filter"):
        return Jump(
            "Family" if "effect" in row else "Heatmap",
            row["filter"] if "cut" in row else f"{question.filter} {row['filter']}".strip(),
        )
    return Jump("Code", address=_address(row)) if row.get("arch") and row.get("symbol") else None


def _address(row: tables.Row) -> Address | None:
    if not row.get("family") or "cause" in row or row["family"].startswith("["):
        return None
    scopes = tuple(scopes_of(row["family"]))
    if row.get("kind") == "missing":
        return Address(MISSING, scopes, row["symbol"])
    if row.get("symbol") and "available" not in row:  # It is about one architecture.
        return Address(DEVICE, scopes, row["symbol"], row["arch"], 0)
    return Address(DEVICE, scopes, row.get("symbol"))
