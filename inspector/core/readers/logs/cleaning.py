"""Removes what CI services, build tools and terminals put around a line."""

import re

import stringzilla

from inspector.core.model.patterns import Lazy

_COLOUR = Lazy(
    r"(?:\x1b|\^\[|␛|\ufffd|#x1B)\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B|\[[0-9;]{1,12}m(?!\w*\])"
)
_CONTROL = Lazy("[\x00-\x08\x0b-\x1f\x7f\ufeff\u200b]")
# Far quicker to rule out: what either of those needs in ASCII.
_CONTROLS = "".join(map(chr, [*range(9), *range(11, 32), 127]))
_COLOUR_BRACKET = Lazy(r"\[(?:(?<=\^\[)|(?<=#x1B\[)|[0-9;]{1,12}m)")
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d++)?"
_STAMP = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
# A lane is one of several streams that a tool has merged and labelled.
_PREFIXES = rf"""
    (?=[\d\[(\#])(?:
        [\[(]?{_STAMP}[\])]?(?:\ \d\d[OE]\+?)?(?!\S)    # GitHub Actions, Jenkins, pip, Bazel, GitLab
      | (?P<project>\d++)(?::\d+)?>                     # MSBuild
      | (?P<step>\#\d+)\ \d+\.\d+(?!\S)                 # Docker BuildKit
      | \d++\.\d+(?=\ )                                 # and its summary of a failed step
    ) RARE
    | \[\ *\d+(?:%|\ ?/\ ?\d+)[^\]]{{0,20}}\]           # make and ninja
    | \#\#\[\w+\] | \[[\w -]{{1,20}}\](?!\S) | cargo:warning= | \(std(?:err|out)\)?: | std(?:err|out)\)?:
    | >>?(?!>) | [|│](?!\S) | E(?=\ \ \ )               # Markdown, tables, pip's boxes, pytest
"""
# These two can begin with anything and are slow to rule out, so they are tried only on a line with a bar or a tab.
_RARE = r"""
    | (?P<service>[\w.-]++)\ ++\|(?!\S)                 # Docker Compose
    | (?P<job>[^\t]++)\t[^\t]++\t\ufeff?(?=\d{4}-)      # gh run view --log
"""
_PREFIX, _ANY_PREFIX = (
    Lazy(rf"\s*+(?:{guard}(?:{_PREFIXES.replace('RARE', rare)})\s*+)*", re.VERBOSE)
    for guard, rare in ((r"(?=[\d\[(\#cs>|│E])", ""), ("", _RARE))  # the guard has each prefix's first character
)
_PROJECT_SUFFIX = Lazy(r" \[[^\[\]]*\.\w*proj\]$")


def without_colour(raw: str) -> str:
    if (
        raw.isascii()
        and stringzilla.find_first_of(raw, _CONTROLS) < 0
        and not ("[" in raw and _COLOUR_BRACKET.search(raw))
    ):
        return raw
    return _CONTROL.sub("", _COLOUR.sub("", raw))


def clean(raw: str) -> tuple[str, str]:
    """The line's lane and its text."""
    raw = without_colour(raw)
    prefix = (_ANY_PREFIX if "|" in raw or "\t" in raw else _PREFIX).match(raw)
    assert prefix
    text = raw[prefix.end() :].rstrip()
    if text.endswith("proj]"):
        text = _PROJECT_SUFFIX.sub("", text)
    if "&" in text and ("&lt;" in text or "&#39;" in text or "&quot;" in text):  # saved from a web page
        import html

        text = html.unescape(text)
    return "".join(filter(None, prefix.groups())) if prefix.lastindex else "", text
