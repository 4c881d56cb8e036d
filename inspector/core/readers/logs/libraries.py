"""Whole libraries and symbol versions that a linker or a loader could not find or use."""

import re
from typing import NamedTuple

from inspector.core.readers.logs.dialect import BlockDialect, Sink

_WRONG = "wrong-architecture"
_NAME = r"""(?<![^\s:'"(])(?P<name>[^\s:'"(]{1,999}+)"""
_OBJECT = r"""(?<![^\s:'"(])(?P<object>[^\s:'"(]{1,999}+)"""
_LOADING = rf"(?:{_OBJECT}: error while loading shared libraries: )?"


class _Form(NamedTuple):
    trigger: str
    pattern: str
    tool: str = "linker"
    platform: str = "elf"
    cause: str | None = None
    kind: str = "library"


_FORMS = (
    _Form(
        "cannot find ",
        (
            r"(?:\b(?:ld|gold)\b[^:]{0,20}: (?:error: )?|^)cannot find (?P<name>-l[^\s:]+|-l:[^\s:]+|\S+\.(?:a"
            r"|so[.\d]*)\b)"
        ),
    ),
    _Form("unable to find library", r"unable to find library (?P<name>\S+)"),
    _Form("library not found", r"ld\S*: (?:error: )?library not found for (?P<name>\S+)", platform="macho"),
    _Form("ld: library '", r"ld: library '(?P<flag>[^']+)' not found", platform="macho"),
    _Form("library not found", r"mold: fatal: library not found: (?P<flag>\S+)"),
    _Form("fatal error LNK", r"LNK1(?:104|181): [^']*'(?P<name>[^']+\.lib)'", platform="pe"),
    _Form(", needed by", r"warning: (?P<name>[^\s,]+), needed by (?P<object>[^\s,]+), not found"),
    _Form("cannot open shared", rf"{_LOADING}{_NAME}: cannot open shared object file", "loader"),
    _Form("=> not found", r"^(?P<name>\S+) => not found", "loader"),
    _Form(
        "Error loading shared",
        r"Error loading shared library (?P<name>[^\s:]+): (?:[^(]*\(needed by (?P<object>[^)]+))?",
        "loader",
    ),
    _Form("dlopen failed", r'library "(?P<name>[^"]+)" not found(?:: needed by (?P<object>\S+))?', "loader"),
    _Form("Library not loaded", r"Library not loaded: '?(?P<name>[^\s']+)", "loader", "macho"),
    _Form("cannot proceed because", r"because (?P<name>\S+\.dll) was not found", "loader", "pe"),
    _Form(
        "of its dependencies",
        r"""(?:Error loading|Could not find module) ["'](?P<name>[^"']+)["'] \(?or one of""",
        "loader",
        "pe",
    ),
    _Form(
        "DLL load failed", r"while importing (?P<object>\w+): The specified (?P<unnamed>module) could", "loader", "pe"
    ),
    _Form(
        "DLL load failed",
        r"while importing (?P<object>\w+): The specified (?P<unnamed>procedure) could",
        "loader",
        "pe",
        "version-mismatch",
    ),
    _Form(
        "(required by",
        (
            r"(?<!\S)(?P<library>[^\s:]{1,999}+): version [`'‘](?P<name>[^'’]+)['’] not found \(required by "
            r"(?P<object>[^)]+)"
        ),
        "loader",
        kind="version",
    ),
    _Form("wrong ELF class", rf"{_LOADING}{_NAME}: wrong ELF class", "loader", cause=_WRONG),
    _Form(
        "incompatible architecture", r"'(?P<name>[^']{1,999}+)' \((?:mach-o|fat) file, but", "loader", "macho", _WRONG
    ),
    _Form(
        "in wrong format", rf"{_NAME}: (?:error adding symbols|could not read symbols): [Ff]ile in wrong", cause=_WRONG
    ),
    _Form("is incompatible with", r"error: (?P<name>[^\s(]+)\S* is incompatible with (?:elf|\S+\.o\b)", cause=_WRONG),
    _Form("is incompatible with", r"architecture of input file [`'‘](?P<name>[^'’(]+)", cause=_WRONG),
    _Form(
        "machine type '",
        r"(?P<name>[^\s(>]{1,999}+)\S* : (?:fatal error LNK1112|warning LNK4272)",
        platform="pe",
        cause=_WRONG,
    ),
)
_SKIPPED = r"skipping incompatible (\S+) (?:when|while) searching for (\S+)"


class Libraries(BlockDialect):
    name = "absent libraries"
    triggers = (*(form.trigger for form in _FORMS), "skipping incompatible")

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink)
        self._skipped: dict[str, str] = {}  # Such a file matters only if no other is found.

    def feed(self, number: int, text: str) -> bool:
        if "skipping incompatible" in text and (skipped := re.search(_SKIPPED, text)):
            self._skipped[f"-l{skipped[2].removeprefix('-l')}"] = skipped[1]
            return False
        for form in _FORMS:
            if form.trigger in text and (match := re.search(form.pattern, text)):
                return self._found(number, form, match.groupdict())
        if self.lines_wanted and text.startswith("Referenced from:"):
            self.referrers.append({"object": re.sub(r"^Referenced from: +(?:<.*?> )?", "", text)})
            return True
        return False

    def _found(self, number: int, form: _Form, fields: dict[str, str]) -> bool:
        if "unnamed" in fields:  # Windows does not say which one.
            name = f"a DLL that {fields['object']} needs"
        else:
            name = fields.get("name") or f"-l{fields['flag']}"
        self.start(
            number,
            name,
            kind=form.kind,
            tool=form.tool,
            platform=form.platform,
            object=fields.get("object"),
            cause=_WRONG if name in self._skipped else form.cause,
            library=fields.get("library") or self._skipped.get(name),
        )
        if form.platform != "macho":
            self.finish()
        return True
