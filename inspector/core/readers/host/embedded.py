"""Finds the device code in the sections of a host binary of any format."""

from inspector.core.readers.containers import bundle, fatbin, offloading
from inspector.core.readers.reading import Reading

SMALLEST_SECTION = 64  # bytes; a shorter one cannot hold an image
# PE and COFF cut section names to eight characters.
_LINKED = (".nv_fatb", "__nv_fatbin")
_RELOCATABLE = ("__nv_rel",)
_BUNDLES = (".hip_fat", "__hip_fatbin")
_OFFLOADING = (".llvm.of",)
_BUNDLE_ENTRY = "__CLANG_OFFLOAD_BUNDLE__"  # With -fgpu-rdc, an object has a section for each target.
_DATA = (".rodata", ".rdata", ".data", ".lrodata", ".ldata", "__const", "__data")
_ANY = *_LINKED, *_RELOCATABLE, *_BUNDLES, *_OFFLOADING, *_DATA, _BUNDLE_ENTRY


def read_sections(reading: Reading, sections: list[tuple[str, int, int]], awaits_device_link: bool) -> None:
    """Sections are given by name, offset and size.

    Once the device link is done, relocatable images are only its leftovers: listing them would show
    each function twice, once with figures that are not final.
    """
    if not reading.wanted.device_code:
        return
    linked = not awaits_device_link and any(name.startswith(_LINKED) for name, _, _ in sections)
    for name, offset, size in sections:
        if size < SMALLEST_SECTION or not name.startswith(_ANY):
            continue
        with reading.surviving():
            available = max(min(size, reading.span.size - offset), 0)
            if available < size:
                reading.problem(f"truncated: section {name} lacks its last {size - available:,} bytes")
            span = reading.span.part(offset, available, f"section {name}")
            if name.startswith(_BUNDLES):
                bundle.read_section(reading, span)
            elif name.startswith(_OFFLOADING):
                offloading.read_section(reading, span)
            elif name.startswith(_BUNDLE_ENTRY):
                bundle.read_entry(reading, name.removeprefix(_BUNDLE_ENTRY), span)
            elif name.startswith(_DATA):
                fatbin.search(reading, span, linked_only=linked)
            else:
                fatbin.read_section(reading, span, listed=not (linked and name.startswith(_RELOCATABLE)))


def salvage(reading: Reading) -> None:
    """Read what can be found without a section table."""
    if not reading.wanted.device_code:
        return
    fatbin.search(reading, reading.span, linked_only=False)
    for offset in reading.span.find_all(b"__CLANG_OFFLOAD_BUNDLE__"):
        bundle.read_section(reading, reading.span.part(offset, reading.span.size - offset, "an offload bundle"))
        break
