"""The names of template parameters, from source, debug information and folders of headers. None is ever guessed."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from inspector.core.analysis.code.source_files import ENDINGS, candidates, read_text
from inspector.core.loading.loader import Loader
from inspector.core.model.labels import Label
from inspector.core.model.records import Source, Template, Wanted
from inspector.core.names.arguments import Argument, Place, path_text
from inspector.core.names.declarations import templates_declared
from inspector.core.names.structure import ANONYMOUS, is_within

_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"\n]+)"', re.MULTILINE)
_MOST_FILES = 50_000


class Parameters:
    """A file is parsed only once a name is asked for that it may declare."""

    def __init__(self, sources: Sequence[Source], folders: Sequence[str], loader: Loader) -> None:
        self._templates: dict[str, set[Template]] = {}
        self._unparsed: dict[str, list[list[str]]] = {}  # by word: the texts that have it, each until it is parsed
        paths = [path for folder in folders for path in _files_in(folder)]
        debugged: dict[str | None, list[str]] = {}  # by the one architecture to read, as all have the same source
        for source in sources:
            if source.findings.debugged:
                arch = next(filter(None, reversed(source.findings.debugged)), None)
                debugged.setdefault(arch, []).append(source.path)
        for arch, binaries in debugged.items():
            paths += self._named_by(binaries, arch, loader)
        seen: set[str] = set()
        for path in paths:
            if len(seen) < _MOST_FILES and path not in seen and (text := read_text(path)):
                seen.add(path)
                paths += [other for name in _INCLUDE.findall(text) for other in candidates(name, path)[:1]]
                self._index(text)

    def _named_by(self, binaries: list[str], arch: str | None, loader: Loader) -> list[str]:
        wanted = Wanted(bool(arch), functions=False, declarations=True, labels=(Label("arch", arch),) if arch else ())
        paths = []
        for again in loader.load(binaries, wanted):
            self._add(again.findings.templates)
            for name in dict.fromkeys(again.findings.source_files):
                paths += [path for path in candidates(name, again.path) if os.path.isfile(path)][:1]
        return paths

    def _index(self, text: str) -> None:
        if "template" in text:
            holder = [text]
            for word in set(re.findall(r"\b(\w++)(?=\s*+(?:final\s*+)?[({]|\s*+:[^:]|;)", text)):
                self._unparsed.setdefault(word, []).append(holder)

    def _add(self, templates: Iterable[Template]) -> None:
        for template in templates:
            self._templates.setdefault(template.scopes[-1], set()).add(template)

    def name(self, place: Place) -> str | None:
        """Only if all the declarations that fit agree."""
        scopes = re.findall(r"\w+", place.template.replace(ANONYMOUS, "").removeprefix("void "))
        if not scopes:
            return None
        for holder in self._unparsed.pop(scopes[-1], ()):
            self._add(templates_declared(holder.pop()) if holder else ())
        declared = [one for one in self._templates.get(scopes[-1], ()) if _takes(one, place.arity)]
        fitting = [one for one in declared if list(one.scopes) == scopes]
        fitting = fitting or [one for one in declared if one.may_be_deeper and is_within(one.scopes, scopes)]
        names = {_name_at(one, place.position) for one in fitting} - {None}
        return names.pop() if len(names) == 1 else None

    def of(self, argument: Argument) -> str | None:
        return self.name(argument.places[0])

    def title(self, argument: Argument) -> str:
        """Its name, or else its template and its position there."""
        place = argument.places[0]
        return self.of(argument) or f"{place.template.rpartition('::')[2].strip()} #{place.position}"

    def titles(self, arguments: Sequence[Argument]) -> list[str]:
        """Namesakes get their paths too."""
        titles = list(map(self.title, arguments))
        return [
            title if titles.count(title) == 1 else f"{title} (arg{path_text(argument.places[0].path)})"
            for title, argument in zip(titles, arguments, strict=True)
        ]


def _files_in(folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        yield from (os.path.normpath(os.path.join(parent, name)) for name in names if name.lower().endswith(ENDINGS))


def _has_pack(template: Template) -> bool:
    return (template.parameters[-1] or "").endswith("...")


def _takes(template: Template, arity: int) -> bool:
    count = len(template.parameters)
    return arity >= count - 1 if _has_pack(template) else arity == count


def _name_at(template: Template, position: int) -> str | None:
    count = len(template.parameters)
    if not _has_pack(template) or position < count:
        return template.parameters[position - 1]
    name = (template.parameters[-1] or "").removesuffix("...")
    return f"{name}[{position - count}]" if name else None
