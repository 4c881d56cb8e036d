"""A cause with its evidence, and what the causes are drawn from."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.core.analysis.missing.definitions import Definition
from inspector.core.analysis.missing.known import Known, of_family
from inspector.core.analysis.missing.units import Need
from inspector.core.model.records import LinkCommand, Reference
from inspector.core.names.entities import Entity
from inspector.core.names.spelling import without_abi
from inspector.core.readers.logs.link_commands import library_stem, position_of


class Diagnosis(NamedTuple):
    cause: str
    detail: str
    nearest: str | None = None  # the name of a defined symbol
    defined_in: str | None = None
    provider: str | None = None  # the file or flag that would supply it
    certain: bool = True
    subject: str | None = None  # what the cause is about, such as a library; symbols that share it are one finding


def citing(cause: str, detail: str, entity: Entity, found: Definition) -> Diagnosis:
    """`{}` in the detail stands for the place of the definition."""
    place = found.unit.place
    return Diagnosis(cause, detail.replace("{}", place), entity.name, place, subject=found.unit.file)


class Case:
    """One missing entity, with all that logs and binaries say of it."""

    def __init__(self, wanted: Entity, needs: list[Need], commands: Sequence[LinkCommand]) -> None:
        self.wanted, self.family, self.needs = wanted, wanted.family, needs
        self.plain_family = without_abi(self.family)  # under which its definitions are filed
        # A binary shows more than a log. Of a failed link, though, only the log shows what was on it.
        self.need = next((need for need in needs if need.scope), None) or next((n for n in needs if n.unit), needs[0])
        self.reference: Reference = self.need.reference
        self.logged = next((need.reference for need in needs if not need.unit), None)
        self.known: Known | None = of_family(self.family, self.reference.platform)
        self.link = _link_of(self.logged, commands) if self.logged and self.logged.tool == "linker" else None

    @property
    def is_at_load_time(self) -> bool:
        return (self.logged or self.reference).tool == "loader"


def _link_of(reference: Reference, commands: Sequence[LinkCommand]) -> LinkCommand | None:
    """The log's own command, or else the one of a build folder's that made what the log says was being linked."""
    if reference.link and reference.link.driver:
        return reference.link
    fitting = [command for command in commands if position_of(reference.object, command) is not None]
    if reference.link:
        fitting = [c for c in fitting if library_stem(c.output) == library_stem(reference.link.output)] or fitting
    if len(fitting) > 1:
        fitting = [command for command in fitting if reference.object in command.inputs]
    return fitting[0] if len(fitting) == 1 else None
