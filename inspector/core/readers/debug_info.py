"""What DWARF says of templates: the names of their parameters, and the source files that may declare others."""

import posixpath
from collections.abc import Iterator
from typing import Any

from inspector.core.model.errors import InputError, decoding
from inspector.core.model.records import Template
from inspector.core.readers.elf_tables import Elf
from inspector.core.readers.reading import Reading

_LARGEST = 4 << 20  # of .debug_info, which takes some seconds for each megabyte
_SCOPES = "DW_TAG_namespace", "DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_subprogram"
_PARAMETERS = "DW_TAG_template_", "DW_TAG_GNU_template_"


def read(reading: Reading, elf: Elf, arch: str | None) -> None:
    """Names are a convenience: debug information that cannot be decoded only leaves them unknown."""
    index = elf.named(".debug_info")
    if index is None:
        return
    reading.has_debug_info(arch)
    if not reading.wanted.declarations:
        return
    from elftools.elf.elffile import ELFFile

    try:
        with decoding("the debug information"):
            dwarf = ELFFile(elf.span.stream()).get_dwarf_info(follow_links=False)
            for unit in dwarf.iter_CUs():
                top = unit.get_top_DIE()
                reading.findings.source_files.append(
                    posixpath.join(_text(top, "DW_AT_comp_dir"), _text(top, "DW_AT_name"))
                )
                if elf.section(index).size <= _LARGEST:
                    reading.findings.templates += dict.fromkeys(_templates(top, ()))
    except InputError:
        return


def _text(entry: Any, attribute: str) -> str:
    return entry.attributes[attribute].value.decode(errors="replace") if attribute in entry.attributes else ""


def _templates(parent: Any, scopes: tuple[str, ...]) -> Iterator[Template]:
    parameters = []
    for entry in parent.iter_children():
        if str(entry.tag).startswith(_PARAMETERS):
            ending = "..." if entry.tag.endswith("_pack") else ""
            parameters.append(_text(entry, "DW_AT_name") + ending or None)
        elif entry.tag in _SCOPES and entry.has_children and parent.tag != "DW_TAG_subprogram":
            name = _text(entry, "DW_AT_name").partition("<")[0]
            is_anonymous = entry.tag == "DW_TAG_namespace" and name.startswith("_GLOBAL__N_")
            if name or entry.tag == "DW_TAG_namespace":
                yield from _templates(entry, (*scopes, name) if name and not is_anonymous else scopes)
    if parameters and scopes:
        yield Template(scopes, tuple(parameters))
