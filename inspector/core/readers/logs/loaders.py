"""Dynamic loaders: glibc (and so Python's ImportError and `ldd -r`), musl, Android, dyld and Windows."""

import re

from inspector.core.readers.logs.dialect import BlockDialect

_PATH = r"""(?<![^\s:'"(])(?P<object>[^\s:'"(]{1,999}+)"""
_VERSION = r"(?:, version (?P<version>[\w.]+))?"
_FORMS = (
    ("undefined symbol", rf"^undefined symbol: (?P<symbol>.+?){_VERSION}(?:\t| +(?=\([./]))\((?P<object>[^()]+)\)$"),
    # A linker's message has a severity where a loader's has a file.
    (
        "undefined symbol",
        rf"""(?<![^\s:'"(])(?=[^\s:'"(]{{0,999}}[./]){_PATH}(?<!mold)(?<!lld): undefined symbol: """
        rf"(?P<symbol>[\w$.@]++(?![:<(])|.+){_VERSION}",
    ),
    ("undefined symbol", rf"^undefined symbol: (?P<symbol>_Z\w+){_VERSION}$"),  # A paste has broken the line.
    ("not defined in file", rf"{_PATH}: symbol (?P<symbol>[^\s,]+),? version (?P<version>\S+) not defined in file"),
    ("symbol not found", rf"Error relocating {_PATH}: (?P<symbol>\S+): symbol not found"),
    ("symbol not found", rf"(?:dlopen\({_PATH}.*)?symbol not found in flat namespace ['(](?P<symbol>[^')]+)"),
    ("Symbol not found", r"Symbol not found: \(?(?P<symbol>[^\s)]+)"),
    ("cannot locate symbol", r'cannot locate symbol "(?P<symbol>[^"]+)" referenced by "(?P<object>[^"]+)"'),
    ("procedure entry point", r"entry point (?P<symbol>\S+) could not be located in .*? library (?P<object>.*[^.])"),
)  # fmt: skip
_PLATFORMS = {"Symbol not found": "macho", "procedure entry point": "pe"}


class Loaders(BlockDialect):
    name = "loader"
    triggers = tuple(trigger for trigger, _ in _FORMS)

    def feed(self, number: int, text: str) -> bool:
        for trigger, form in _FORMS:
            if trigger in text and (match := re.search(form, text)):
                fields = match.groupdict()
                if referrer := fields.get("object"):
                    fields["object"] = referrer.rstrip("),")
                fields["platform"] = _PLATFORMS.get(trigger, "macho" if "flat namespace" in text else "elf")
                return self.start(number, re.sub(r"(?<=\w)\.$", "", fields.pop("symbol")), **fields, tool="loader")
        if not self.lines_wanted or not text.startswith(("Referenced from:", "Expected in:")):
            return False
        if text.startswith("Expected"):
            self.hints.append(" ".join(re.sub(r"<[\dA-F-]+>", "", text).split()))
            if "/" in text:  # and not "flat namespace"
                self.amend(library=text[text.index("/") :].partition(" (")[0])
        else:
            self.referrers.append({"object": re.sub(r"^Referenced from: +(?:<.*?> )?", "", text)})
        return self.carry_on()
