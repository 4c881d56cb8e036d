"""A hash of what each function does: its code, its constants and what it calls, but not its name or its path."""

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest as digest

from inspector.core.names.spelling import stable_symbol
from inspector.core.readers.device import spills
from inspector.core.readers.device.cubin_layout import Layout
from inspector.core.readers.device.images import Images, Integers, Symbols
from inspector.core.readers.device.relocations import Relocations
from inspector.core.readers.elf_tables import SHT_PROGBITS

Hashes = NDArray[np.uint64]
_STT_OBJECT, _STT_CUDA_OBJECT, _SHT_CUDA_CONSTANT, _SHT_CUDA_INITIALISED = 1, 13, 0x70000064, 0x70000008
_CALL_DEPTH = 12  # A change shows in the callers so many calls up.
_NAMES_VARIABLES = np.zeros(1 << 16, bool)  # by an instruction's fourth 16 bits, whose top ten are its bank
_NAMES_VARIABLES[3 << 6 : 5 << 6] = True
_SCANNED = 2048  # instructions at a time, as most functions that use a variable do so early
_ODD = np.uint64(0x9E3779B97F4A7C15)
# An assertion's texts hold the function's name and path, and the toolkit's own tables never change.
_UNTELLING = b"__unnamed_", b"__cudart_", b"_param", b"$___"


def _mixed(first: Hashes, second: NDArray[np.integer]) -> Hashes:
    product = (first * _ODD + second.astype(np.uint64)) * _ODD
    return np.asarray(product ^ product >> np.uint64(29))


def _digests(images: Images, starts: Integers, ends: Integers) -> Hashes:
    pieces = map(images.data.__getitem__, map(slice, starts.tolist(), ends.tolist()))
    return np.fromiter(map(digest, pieces), np.uint64, len(starts))


def as_texts(hashes: Hashes) -> list[str]:
    return hashes.astype(">u8").tobytes().hex(" ", 8).split()


def code_hashes(images: Images, symbols: Symbols, layout: Layout, relocations: Relocations, sms: Integers) -> Hashes:
    # An owner's section holds its callees too.
    hashes = _digests(
        images, layout.starts, np.where(layout.is_owner, layout.text_starts + layout.text_sizes, layout.ends)
    )
    _add_own_constants(hashes, images, layout)
    _add_variables(hashes, images, symbols, layout, sms)
    return _with_relocations(hashes, symbols, relocations) if len(relocations.users) else hashes


def _add_own_constants(hashes: Hashes, images: Images, layout: Layout) -> None:
    """The compiler's constants for one function are in bank 2, in a section that names the function's."""
    is_constant = (images.types == SHT_PROGBITS) | (images.types == _SHT_CUDA_CONSTANT + 2)
    sections = (is_constant & (images.sections["info"] > 0) & (images.sections["flags"] & 6 == 2)).nonzero()[0]
    sections = sections[images.named_like(sections, b".nv.constant2.")]
    users = layout.by_text[images.numbering.joint(images.numbering.image[sections], images.sections["info"][sections])]
    offsets, sizes = images.places(sections[users >= 0])
    np.add.at(hashes, users[users >= 0], _digests(images, offsets, offsets + sizes))


def _add_variables(hashes: Hashes, images: Images, symbols: Symbols, layout: Layout, sms: Integers) -> None:
    """The initial values of an image's variables count for all its functions that use any."""
    kinds, table = symbols.all["info"] & 0xF, symbols.all
    chosen = (
        ((kinds == _STT_OBJECT) | (kinds == _STT_CUDA_OBJECT)) & (table["size"] > 1) & (table["section"] != 0)
    ).nonzero()[0]
    chosen = chosen[table["section"][chosen] < images.numbering.counts[symbols.numbering.image[chosen]]]
    sections = symbols.sections(chosen)
    types = images.types[sections]  # np.isin would import numpy.ma, which takes as long as reading 20 MB.
    is_stored = (types == SHT_PROGBITS) | (types == _SHT_CUDA_INITIALISED) | (types == _SHT_CUDA_CONSTANT + 3)
    for prefix in _UNTELLING:
        is_stored &= symbols.heads(chosen, len(prefix)) != prefix
    chosen, sections = chosen[is_stored], sections[is_stored]
    starts = images.places(sections)[0] + table["value"][chosen].astype(np.int64)
    by_image: dict[int, int] = {}
    fields = symbols.numbering.image[chosen].tolist(), starts.tolist(), table["size"][chosen].tolist()
    for is_text, image, start, size in zip((symbols.heads(chosen, 4) == b"$str").tolist(), *fields, strict=True):
        value = images.data[start : start + size].tobytes()
        # Of the texts, only the formats of printf count.
        if b"%" in value if is_text else value.strip(b"\0"):
            by_image[image] = (by_image.get(image, 0) + digest(value)) % (1 << 64)
    has_variables = np.zeros(len(images.elves), bool)
    has_variables[list(by_image)] = True
    for at in has_variables[layout.images].nonzero()[0].tolist():
        start, size = int(layout.text_starts[at]), int(layout.text_sizes[at])
        if sms[at] < spills.VOLTA or _uses_variables(images.data[start : start + size]):
            hashes[at] ^= np.uint64(by_image[int(layout.images[at])])


def _uses_variables(code: memoryview) -> bool:
    """Bank 3 holds the __constant__ variables, and bank 4 the addresses of the others. It errs towards yes."""
    words = np.frombuffer(code, "<u2", len(code) // 16 * 8)[3::8]
    return any(_NAMES_VARIABLES.take(words[at : at + _SCANNED]).any() for at in range(0, len(words), _SCANNED))


def _with_relocations(own: Hashes, symbols: Symbols, relocations: Relocations) -> Hashes:
    """A function that is called counts by its own hash, a variable by its size, and what is undefined by its name."""
    used, places = np.unique(relocations.symbols, return_inverse=True)
    identities = symbols.all["size"][used].astype(np.uint64)
    is_undefined = symbols.all["section"][used] == 0
    names = symbols.names(used[is_undefined])
    by_name = {name: digest(stable_symbol(name, keep_file=False).encode()) for name in set(names)}
    identities[is_undefined] = [by_name[name] for name in names]
    sites = _mixed(_mixed(relocations.offsets.astype(np.uint64), relocations.kinds), relocations.addends)
    is_call = relocations.callees >= 0
    np.add.at(own, relocations.users[~is_call], _mixed(sites[~is_call], identities[places[~is_call]]))
    users, sites, callees = relocations.users[is_call], sites[is_call], relocations.callees[is_call]
    hashes = own
    for _ in range(_CALL_DEPTH if len(users) else 0):
        of_callees, hashes = hashes[callees], own.copy()
        np.add.at(hashes, users, _mixed(sites, of_callees))
    return hashes
