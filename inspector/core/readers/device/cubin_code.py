"""Single functions of some cubins in detail: their spills by source line, and their outlines."""

from bisect import bisect_right
from functools import lru_cache

from inspector.core.model.records import Code, SpillLine
from inspector.core.readers.device.cubin_layout import Layout
from inspector.core.readers.device.cubin_loops import Loops
from inspector.core.readers.device.cubin_spills import CubinSpills
from inspector.core.readers.device.images import Images, Symbols
from inspector.core.readers.device.lines import LineTable

# By whether it preserves a register of the caller's, and whether it stores.
_KINDS = {(False, True): "spill", (False, False): "refill", (True, True): "save", (True, False): "restore"}


class CubinCode:
    def __init__(self, images: Images, symbols: Symbols, layout: Layout, spills: CubinSpills, loops: Loops) -> None:
        self._images, self._symbols, self._layout, self._spills, self._loops = images, symbols, layout, spills, loops
        self._table = lru_cache(1)(lambda image: LineTable(images.elves[image], symbols.of_image(image)))
        self._bytes = lru_cache(1)(lambda image: images.elves[image].span.whole().tobytes())

    def _lines(self, at: int) -> list[tuple[int, str, int]]:
        image = int(self._layout.images[at])
        return self._table(image).rows(int(self._layout.texts[at] - self._images.numbering.firsts[image]))

    def spill_lines(self, at: int) -> tuple[SpillLine, ...]:
        own, lines = self._spills.own_instructions(at), self._lines(at)
        depths = self._loops.depths(at, own.offsets)
        addresses = [line[0] for line in lines]
        totals: dict[tuple[str | None, int | None], list[int]] = {}
        offsets = (own.offsets - self._layout.text_starts[at]).tolist()
        for index, (offset, stored, loaded) in enumerate(
            zip(offsets, own.stores.tolist(), own.loads.tolist(), strict=True)
        ):
            if stored or loaded:
                row = bisect_right(addresses, offset)
                total = totals.setdefault(lines[row - 1][1:] if row else (None, None), [0, 0, 0, 0])
                total[0] += stored
                total[1] += loaded
                if depths is not None and depths[index]:
                    total[2] += stored + loaded
                    total[3] = max(total[3], int(depths[index]))
        symbol, arch = self._layout.names[at], self._images.archs[self._layout.images[at]]
        return tuple(
            SpillLine(symbol, arch, *place, stored, loaded, *((None, None) if depths is None else (looped, deepest)))
            for place, (stored, loaded, looped, deepest) in totals.items()
        )

    def code(self, at: int) -> Code:
        """That of a kernel includes the callees that lie in its section."""
        layout = self._layout
        image, base = int(layout.images[at]), int(layout.text_starts[at])
        members = range(at, int(layout.owners.searchsorted(at, "right")) if layout.is_owner[at] else at + 1)
        flows = [self._loops.flow(member) for member in members]
        return Code(
            layout.names[at],
            self._images.archs[image],
            self._bytes(image),
            int(layout.symbols[layout.owners[at]] - self._symbols.numbering.firsts[image]),
            int(layout.starts[at]) - base,
            int(layout.ends[members[-1]]) - base,
            [mark for member in members for mark in self._marks(member)],
            [loop for flow in flows if flow for loop in flow.outline()] if all(flows) else None,
            self._lines(at),
            self._table(image).files(),
            int(self._images.offsets[image]),
        )

    def _marks(self, at: int) -> list[tuple[int, str, int]]:
        layout, own = self._layout, self._spills.own_instructions(at)
        fields = zip(own.offsets.tolist(), own.stores.tolist(), own.saves.tolist(), strict=True)
        kinds = {offset: _KINDS[bool(is_save), bool(stored)] for offset, stored, is_save in fields}
        # Where spills are not recorded, an access may be either.
        other = "array" if self._spills.stores[at] >= 0 else "local"
        offsets, widths = self._spills.code_of(at).local_accesses(int(layout.starts[at]), int(layout.ends[at]))
        return [
            (offset - int(layout.text_starts[at]), kinds.get(offset, other), width)
            for offset, width in zip(offsets.tolist(), widths.tolist(), strict=True)
        ]
