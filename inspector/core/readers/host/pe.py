"""Windows DLLs and executables."""

from typing import Any

import pefile

from inspector.core.model import limits, records
from inspector.core.model.errors import decoding
from inspector.core.model.records import SymbolTable
from inspector.core.readers.host import embedded
from inspector.core.readers.reading import Reading

# pefile's own limits suit malware analysis, and would silently cut template names and large import tables.
pefile.MAX_IMPORT_NAME_LENGTH = pefile.MAX_SYMBOL_NAME_LENGTH = limits.MANGLED_LENGTH
pefile.MAX_IMPORT_SYMBOLS = _MAX_SYMBOLS = 1 << 20
# It would also drop each name with a character that it does not expect, and all exports after one.
pefile.is_valid_function_name = lambda name, relax_allowed_characters=False: bool(name)
_EXPORTS, _IMPORTS, _DELAYED_IMPORTS = 0, 1, 13


def read(reading: Reading) -> None:
    view = reading.span.whole()
    data: Any = view.obj if len(memoryview(view.obj)) == len(view) else view.tobytes()
    with decoding("the Windows binary's header"):
        image = pefile.PE(data=data, fast_load=True, max_symbol_exports=_MAX_SYMBOLS, max_repeated_symbol=_MAX_SYMBOLS)
    role = "library" if image.FILE_HEADER.IMAGE_FILE_DLL else "program"
    reading.recognised("Windows DLL" if role == "library" else "Windows executable")
    sections = [
        (
            section.Name.rstrip(b"\0").decode(errors="replace"),
            section.PointerToRawData,
            min(section.SizeOfRawData, section.Misc_VirtualSize),
        )
        for section in image.sections
    ]
    if len(sections) < image.FILE_HEADER.NumberOfSections or any(
        offset + size > reading.span.size for _, offset, size in sections
    ):
        reading.problem("truncated or damaged: some of its sections lie past the end of the file")
    embedded.read_sections(reading, sections, awaits_device_link=False)
    if reading.wanted.symbols:
        reading.findings.tables.append(_symbols(reading, image, role))


def _symbols(reading: Reading, image: Any, role: str) -> SymbolTable:
    with decoding("the table of exports or imports"):
        image.parse_data_directories([_EXPORTS, _IMPORTS, _DELAYED_IMPORTS])
    directory = getattr(image, "DIRECTORY_ENTRY_EXPORT", None)
    entries = directory.symbols if directory else ()
    exports = [entry.name.decode(errors="replace") for entry in entries if entry.name]
    forwards = {}
    for entry in entries:
        if entry.forwarder:
            library, _, name = entry.forwarder.decode(errors="replace").rpartition(".")
            for own in filter(None, (entry.name and entry.name.decode(errors="replace"), f"#{entry.ordinal}")):
                forwards[own] = f"{library.lower().removesuffix('.dll')}.dll", name
    libraries = getattr(image, "DIRECTORY_ENTRY_IMPORT", []) + getattr(image, "DIRECTORY_ENTRY_DELAY_IMPORT", [])
    imports: dict[str, list[tuple[str | None, str]]] = {}
    for library in libraries:
        for entry in library.imports:
            name = f"#{entry.ordinal}" if entry.import_by_ordinal else (entry.name or b"").decode(errors="replace")
            imports.setdefault(name, []).append((None, library.dll.decode(errors="replace")))
    needed = dict.fromkeys(library.dll.decode(errors="replace") for library in libraries)
    optional = tuple(dict.fromkeys(library for library, _ in forwards.values() if library not in needed))
    return SymbolTable(
        role,
        "pe",
        exports + list(imports),
        bytes([records.DEFINED]) * len(exports) + bytes(len(imports)),
        reading.member,
        str(image.FILE_HEADER.Machine),
        reading.own_path,
        needed=(*needed, *optional),
        optional=optional,
        forwards=forwards,
        ordinals=frozenset(f"#{entry.ordinal}" for entry in entries),
        is_stripped=True,
        imports=imports,
    )
