"""Removes what CI services, build tools and terminals put around a line."""

import re

_COLOUR = re.compile(
    r"(?:\x1b|\^\[|␛|\ufffd|#x1B)\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B|\[[0-9;]{1,12}m(?!\w*\])"
)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\ufeff\u200b]")
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?"
_STAMP = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
# A lane is one of several streams that a tool has merged and labelled.
_PREFIX = re.compile(
    rf"""(?:\s*+(?:
        [\[(]?{_STAMP}[\])]?(?:\ \d\d[OE]\+?)?(?!\S)    # GitHub Actions, Jenkins, pip, Bazel, GitLab
      | (?P<project>\d+)(?::\d+)?>                      # MSBuild
      | (?P<step>\#\d+)\ \d+\.\d+(?!\S)                 # Docker BuildKit
      | \d+\.\d+(?=\ )                                  # and its summary of a failed step
      | (?P<service>[\w.-]+)\ +\|(?!\S)                 # Docker Compose
      | (?P<job>[^\t]++)\t[^\t]++\t\ufeff?(?=\d{{4}}-)  # gh run view --log
      | \[\ *\d+(?:%|\ ?/\ ?\d+)[^\]]{{0,20}}\]         # make and ninja
      | \#\#\[\w+\] | \[[\w -]{{1,20}}\](?!\S) | cargo:warning= | \(?std(?:err|out)\)?:
      | >{{1,2}}(?!>) | [|│](?!\S) | E(?=\ \ \ )        # Markdown, tables, pip's boxes, pytest
    ))*\s*""",
    re.VERBOSE,
)
_PROJECT_SUFFIX = re.compile(r" \[[^\[\]]*\.\w*proj\]$")


def without_colour(raw: str) -> str:
    return _CONTROL.sub("", _COLOUR.sub("", raw)) if "[" in raw or not raw.isprintable() else raw


def clean(raw: str) -> tuple[str, str]:
    """The line's lane and its text."""
    raw = without_colour(raw)
    prefix = _PREFIX.match(raw)
    assert prefix
    text = raw[prefix.end() :].rstrip()
    if text.endswith("proj]"):
        text = _PROJECT_SUFFIX.sub("", text)
    if "&" in text and ("&lt;" in text or "&#39;" in text or "&quot;" in text):  # saved from a web page
        import html

        text = html.unescape(text)
    return "".join(filter(None, prefix.groups())) if prefix.lastindex else "", text
