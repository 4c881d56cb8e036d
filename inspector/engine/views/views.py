"""Hands each request to the view that answers it."""

from typing import Any

from inspector.core.analysis.missing.fix import Fix, fix
from inspector.core.loading.loader import Loader
from inspector.core.table.table import Table
from inspector.engine import messages
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Branch, Cells, CodeOf, Exportable, MapKind, OutlineKind, Request
from inspector.engine.views import inside, saving
from inspector.engine.views.details import details
from inspector.engine.views.excerpts import excerpts
from inspector.engine.views.maps import Grids, Heatmaps
from inspector.engine.views.notices import notices
from inspector.engine.views.outlines import MissingOutline, TreeOutline
from inspector.engine.views.tables import Tables


class Views:
    """Of one index. They keep what they have worked out for as long as that is the one shown."""

    def __init__(self, index: BuildIndex) -> None:
        self.index = index
        self._outlines: dict[OutlineKind, TreeOutline | MissingOutline] = {
            OutlineKind.TREE: TreeOutline(index),
            OutlineKind.MISSING: MissingOutline(index),
        }
        self._heatmaps = Heatmaps(index)
        self._maps: dict[MapKind, Heatmaps | Grids] = {MapKind.HEATMAP: self._heatmaps, MapKind.GRID: Grids(index)}
        self._tables = Tables(index)
        self._listings = inside.Listings(index)

    def answer(self, request: Request[Any], loader: Loader) -> Any:
        """`loader` is for what must be read again."""
        match request:
            case messages.GetOutline(kind, query, sort, expanded, selected):
                return self._outlines[kind].outline(query, sort, expanded, selected)
            case messages.GetChildren(branch, sort, offset):
                return self._outlines[branch.kind].page(branch.query, sort, branch.address, offset)
            case messages.GetMap(cells):
                return self._maps[cells.kind].picture(cells.spec)
            case messages.GetAddress(cells, cell):
                return self._maps[cells.kind].address(cells.spec, cell)
            case messages.GetCell(cells, address):
                return self._maps[cells.kind].cell(cells.spec, address)
            case messages.HasSiblings(address):
                return self._heatmaps.has_siblings(address)
            case messages.GetTablePage(spec, offset):
                return self._tables.page(spec, offset)
            case messages.GetDraftPage(spec):
                return self._tables.draft(spec)
            case messages.GetDetails(query, address, depth):
                return details(self.index, query, address, depth)
            case messages.GetExcerpts(query, address):
                return excerpts(self.index, query, address, loader)
            case messages.GetFindings():
                return notices(self.index)
            case messages.GetSelection(query, address):
                return self.index.selection(query, address)
            case messages.GetCode(code, compared, may_be_draft):
                return self._listings.view(code, compared, loader, may_be_draft)
            case messages.GetCurves(code, block_size, dynamic_shared_bytes):
                return inside.curves(self.index, code, block_size, dynamic_shared_bytes)
            case messages.Export(path, CodeOf() as code):
                return saving.export(self.index, path, self._listings.table(code, loader))
            case messages.GetFix(branch):
                return (
                    fix(self._table(branch), self.index.build.missing_search) if self.index.is_complete else Fix("", 0)
                )
            case messages.Export(path, content):
                return saving.export(self.index, path, self._table(content))
            case messages.SaveSnapshot(path):
                return saving.save_snapshot(self.index, path)
        raise NotImplementedError(request)

    def _table(self, content: Exportable) -> Table:
        if isinstance(content, Branch):
            return self._outlines[content.kind].table(content.query, content.address)
        if isinstance(content, Cells):
            return self._maps[content.kind].table(content.spec)
        assert not isinstance(content, CodeOf)
        return self._tables.table(content)
