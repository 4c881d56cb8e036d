"""The table of missing symbols: one row for each, however many tools and spellings name it."""

from bisect import bisect_left
from collections.abc import Iterable

from inspector.core.analysis.kernels import SOURCE_SEPARATOR
from inspector.core.analysis.missing.diagnosis import Case, Diagnosis
from inspector.core.analysis.missing.units import Need
from inspector.core.model.arch import natural
from inspector.core.model.records import Reference
from inspector.core.names.demangle import is_mangled
from inspector.core.names.entities import Entity
from inspector.core.table.table import Table

COLUMNS = (
    "symbol", "name", "family", "cause", "detail", "referenced_by", "source", "nearest", "defined_in", "arch",
    "version", "hint", "log", "member", "log_line", "provider", "certain",
)  # fmt: skip
PRIVATE = "sources", "objects", "subject", "what", "link"  # `what` is "symbol", "library" or "version"
Distinct = list[tuple[Entity, list[Need]]]
Entities = dict[str, Entity]  # by symbol


def distinct(needs: Iterable[Need], entities: Entities) -> Distinct:
    """The needs of each entity, a mangled spelling first."""
    found: dict[str, tuple[Entity, list[Need]]] = {}
    for need in sorted(needs, key=lambda need: (need.reference.cut, not is_mangled(need.reference.symbol))):
        entity = entities[need.reference.symbol]
        found.setdefault(entity.exact, (entity, []))[1].append(need)
    is_any_cut = any(need.reference.cut for _, (need, *_) in found.values())
    uncut = [need for _, (need, *_) in found.values() if not need.reference.cut] if is_any_cut else []
    whole = sorted({text for need in uncut for text in _spellings(need, entities)})
    return [
        (entity, its_needs)
        for entity, its_needs in found.values()
        if not (its_needs[0].reference.cut and _begins_one_of(its_needs[0].reference.symbol, whole))
    ]


def _spellings(need: Need, entities: Entities) -> tuple[str, str]:
    return need.reference.symbol, entities[need.reference.symbol].name


def _begins_one_of(fragment: str, whole: list[str]) -> bool:
    at = bisect_left(whole, fragment)
    return at < len(whole) and whole[at].startswith(fragment)


def table(diagnosed: Iterable[tuple[Case, Diagnosis]], entities: Entities) -> Table:
    rows = [_row(case.wanted, diagnosis, case.needs, entities) for case, diagnosis in diagnosed]
    return Table.of((*COLUMNS, *PRIVATE), sorted(rows, key=lambda row: (row[2], row[1])))


def _row(entity: Entity, diagnosis: Diagnosis, needs: list[Need], entities: Entities) -> tuple[object, ...]:
    references = [need.reference for need in needs]
    logged = next((need for need in needs if need.reference.log_line), None)
    return (
        references[0].symbol, entity.name, entity.family, diagnosis.cause, diagnosis.detail,
        list(dict.fromkeys(filter(None, (_referrer(reference, entities) for reference in references)))),
        _listed(need.source for need in needs),
        diagnosis.nearest, diagnosis.defined_in,
        ", ".join(sorted({reference.arch for reference in references if reference.arch}, key=natural)) or None,
        _listed(reference.version for reference in references), _listed(reference.hint for reference in references),
        logged and logged.source, logged and logged.reference.member, logged and logged.reference.log_line,
        diagnosis.provider, diagnosis.certain,
        tuple(dict.fromkeys(need.source for need in needs)),
        tuple(dict.fromkeys(filter(None, (reference.object or reference.location for reference in references)))),
        diagnosis.subject, references[0].kind, references[0].link,
    )  # fmt: skip


def _listed(values: Iterable[str | None]) -> str | None:
    return SOURCE_SEPARATOR.join(dict.fromkeys(filter(None, values))) or None


def _referrer(reference: Reference, entities: Entities) -> str:
    function = reference.function and entities[reference.function].name
    text = ": ".join(filter(None, (reference.object, function)))
    # `main.cpp:(.text+0x1d)` adds nothing to the object's name; a line number does.
    if reference.location and (not text or "(." not in reference.location):
        return f"{text} at {reference.location}" if text else reference.location
    return text
