"""The answers to questions as flat tables, sorted and served a page at a time."""

from functools import lru_cache

from inspector.core.export import text
from inspector.core.export.cells import printable
from inspector.core.model.address import DEVICE, MISSING, Address
from inspector.core.model.arch import natural
from inspector.core.names.spelling import brief
from inspector.core.names.structure import scopes_of
from inspector.core.questions.question import Answer, Question
from inspector.core.table import table as tables
from inspector.engine.index import BuildIndex
from inspector.engine.messages import PAGE_ROWS, Column, Page, Row, TablePage, TableSpec
from inspector.engine.views.outlines import shown


class Tables:
    def __init__(self, index: BuildIndex) -> None:
        self._index = index
        self._answer = lru_cache(6)(self._ask)
        self._order = lru_cache(4)(self._sort)

    def _ask(self, question: Question) -> Answer:
        wanted = question.wanted()
        if not self._index.is_complete and (wanted.symbols or wanted.sizes or wanted.ptx):
            return Answer(tables.Table({"name": []}), empty="Still reading…")
        return question.ask(self._index.build)

    def _sort(self, spec: TableSpec) -> list[int] | range:
        table = self._answer(spec.question).table
        if spec.sort.column not in table.names:
            return range(len(table))
        values = keys = table.column(spec.sort.column)
        if spec.sort.column == "arch":
            keys = list(map({value: natural(value) for value in set(values)}.get, values))
        known = [index for index, value in enumerate(values) if value is not None]
        known.sort(key=keys.__getitem__, reverse=spec.sort.descending)
        return known + [index for index, value in enumerate(values) if value is None]

    def page(self, spec: TableSpec, offset: int) -> TablePage:
        answer = self._answer(spec.question)
        table = answer.table
        if not len(table):
            return TablePage([], Page([], 0, 0), " ".join([answer.empty, *answer.notes[:3]]))
        visible = text.for_people(table, spec.shown or answer.shown)
        columns = [Column(name, text.heading(name), text.is_numeric(visible.occurring(name))) for name in visible.names]
        rows = [_row(row, columns) for row in table.take(self._order(spec)[offset : offset + PAGE_ROWS])]
        summary = " ".join([answer.conclusion, *answer.notes[:3]]).strip()
        return TablePage(columns, Page(rows, offset, len(table)), "", printable(summary))

    def table(self, spec: TableSpec) -> tables.Table:
        return self._answer(spec.question).rows.whole().take(self._order(spec))


def _row(row: tables.Row, columns: list[Column]) -> Row:
    name = brief(row.get("name") or row.get("family") or row["title"])
    cells = [shown(name.removeprefix("void ") if c.name == "name" else text.cell(row[c.name], c.name)) for c in columns]
    return Row(_address(row), cells, shown(row.get("detail") or name, 600))


def _address(row: tables.Row) -> Address | None:
    if not row.get("family") or "cause" in row:
        return None
    scopes = tuple(scopes_of(row["family"]))
    if row.get("kind") == "missing":
        return Address(MISSING, scopes, row["symbol"])
    if row.get("symbol") and "available" not in row:  # It is about one architecture.
        return Address(DEVICE, scopes, row["symbol"], row["arch"], 0)
    return Address(DEVICE, scopes, row.get("symbol"))
