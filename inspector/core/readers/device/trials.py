"""Measures what an image would take after an edit, by cutting it and compressing it again.

Instantiations compress together, so a function's share of the bytes says little about what dropping it saves.
"""

import re
import zlib
from functools import cached_property

import numpy as np

from inspector.core.model.records import Edit
from inspector.core.readers.device import image_sizes, ptx
from inspector.core.readers.device.cubin_layout import Layout
from inspector.core.readers.device.images import Image, Images, Symbols
from inspector.core.readers.elf_tables import SHT_STRTAB, SHT_SYMTAB, Elf
from inspector.core.readers.reading import Reading
from inspector.core.readers.span import Span

_WINDOW, _SAMPLE, _SAMPLES = 32 << 10, 8 << 10, 16  # of deflate
# nvcc's --compress-mode=balance and size give the same bytes as these levels of zstd.
_BALANCE, _SIZE = 5, 19
_SLOW_SAMPLE = 1 << 20  # So much is compressed at the slow level.
_LARGE = 4 << 20
_PTX_LINES = re.compile(
    rb"^[ \t]*(?:\.loc\s|\.file\s|\$L__(?:tmp|func_))[^\n]*\n|\.section\s+\.debug[^}]*\}", re.MULTILINE
)
_LINE_SECTIONS = re.compile(r"(?:\.nv\.merc)?(?:\.rela?)?\.(?:nv_)?debug_(?!frame)")


def zipped_size(span: Span, is_dense: bool = False) -> int:
    """What deflate makes of some bytes. Of many, it gets samples, each with the window that precedes it."""
    samples = 1 if is_dense else min(_SAMPLES * max(span.size >> 22, 1), 512)
    if span.size <= samples * _SAMPLE * 2:
        return len(zlib.compress(span.whole(), wbits=-15))
    total = 0
    for number in range(samples):
        start = span.size * (2 * number + 1) // (2 * samples) - _SAMPLE // 2
        before = span.head(min(start, _WINDOW), max(start - _WINDOW, 0))
        deflater = zlib.compressobj(wbits=-15, zdict=before)
        total += len(deflater.compress(span.head(_SAMPLE, start)) + deflater.flush())
    return round(total * span.size / (samples * _SAMPLE))


def _zstd_size(data: bytes | memoryview, level: int) -> int:
    import zstandard

    if len(data) > _LARGE:  # Only ratios of such sizes are used, and a quicker level gives much the same.
        quick = zstandard.ZstdCompressionParameters.from_level(3, source_size=len(data), window_log=23)
        return len(zstandard.ZstdCompressor(compression_params=quick).compress(data))
    return len(zstandard.ZstdCompressor(level).compress(data))


def _packed_size(data: bytes | memoryview, method: str | None) -> int:
    if method == "lz4":
        import cramjam

        return len(cramjam.lz4.compress_block(data))
    return _zstd_size(data, _BALANCE) if method else len(data)


class Original:
    def __init__(
        self, data: memoryview, arch: str, method: str | None, stored: int, zipped: int, reading: Reading
    ) -> None:
        self._data, self._arch, self._method, self._stored, self._zipped = data, arch, method, stored, zipped
        self._reading = reading

    @cached_property
    def _whole(self) -> int:
        return max(_packed_size(self._data, self._method), 1)

    def after(self, edit: Edit) -> tuple[int, int]:
        """Its stored and its zipped bytes."""
        data: bytes | memoryview = self._data
        if edit.dropped or edit.without_lines:
            data = self._cut_ptx(edit) if self._arch.startswith("compute") else self._cut_cubin(edit)
        is_smallest = self._method == "zstd" and self._stored < 0.96 * self._whole
        if edit.compressed and not is_smallest:
            stored = _zstd_size(data, _SIZE) if len(data) <= 2 * _SLOW_SAMPLE else _extrapolated(data)
            return stored, stored
        stored = round(self._stored * _packed_size(data, self._method) / self._whole)
        if self._method:
            return stored, round(stored * self._zipped / max(self._stored, 1))
        if len(self._data) > _LARGE:
            return stored, zipped_size(Span.over(data))
        exact = [len(zlib.compress(own, wbits=-15)) for own in (data, self._data)]
        return stored, max(self._zipped - exact[1] + exact[0], 0)

    def _cut_ptx(self, edit: Edit) -> bytes:
        pieces, position = [], 0
        for _, start, end in sorted(
            (one for one in ptx.definitions(self._data) if one[0] in edit.dropped), key=lambda one: one[1]
        ):
            pieces.append(self._data[position:start])
            position = end
        text = b"".join([*pieces, self._data[position:]])
        if edit.dropped:  # Its shared memory is declared outside it.
            text = b"\n".join(line for line in text.split(b"\n") if len(line) < 40 or not _names(line, edit.dropped))
        return _PTX_LINES.sub(b"", text) if edit.without_lines else text

    def _cut_cubin(self, edit: Edit) -> bytes:
        """The result is no valid image, but has the bytes that one would."""
        elf = Elf(Span.over(self._data))
        images = Images(elf.span, [Image(elf, self._arch, self._stored, self._reading)])
        layout = Layout(images, Symbols(images), np.zeros(len(images.sections) + 1, bool))
        is_dropped = np.array([*(name in edit.dropped for name in layout.names), False]) & np.append(
            layout.is_owner, False
        )
        pieces = image_sizes.cubin_pieces(images, layout.by_text)
        is_gone, names = is_dropped[pieces.owners], elf.section_names()
        if edit.without_lines:
            is_gone |= [bool(_LINE_SECTIONS.match(name)) for name in names]
        # What all functions share shrinks with their number or, for line tables, with their code.
        weights = np.ones(len(layout.names)), layout.text_sizes
        shares = [1 - own[is_dropped[:-1]].sum() / max(own[layout.is_owner].sum(), 1) for own in weights]
        order = np.flatnonzero(pieces.sizes)
        order = order[images.sections["offset"][order].argsort()]
        offsets = images.sections["offset"][order].astype(np.int64).tolist()
        table = elf.section_table
        kept = [np.frombuffer(table, images.layout.section)[~is_gone].tobytes(), bytes(256)]
        for index, start, following in zip(order.tolist(), offsets, [*offsets[1:], None], strict=True):
            content = self._data[start : following or start + int(pieces.sizes[index])].tobytes()
            if is_gone[index]:
                continue
            if elf.types[index] == SHT_STRTAB:
                content = b"\0".join(name for name in content.split(b"\0") if not _names(name, edit.dropped))
            elif pieces.owners[index] < 0 and (
                elf.types[index] == SHT_SYMTAB or not images.sections["flags"][index] & 2
            ):
                content = content[: int(len(content) * shares[bool(_LINE_SECTIONS.match(names[index]))])]
            kept.append(content)
        return b"".join(kept)


def _names(text: bytes, symbols: frozenset[str]) -> bool:
    """Whether a section's name or a line of PTX is about one of the symbols."""
    return any(word.decode() in symbols for word in re.findall(rb"\w+", text))


def _extrapolated(data: bytes | memoryview) -> int:
    """The slow level gains over the quick one what it gains on a sample."""
    step = len(data) // 4
    sample = b"".join(data[start + step // 2 :][: _SLOW_SAMPLE // 4] for start in range(0, 4 * step, step))
    return round(_zstd_size(data, _BALANCE) * _zstd_size(sample, _SIZE) / _zstd_size(sample, _BALANCE))
