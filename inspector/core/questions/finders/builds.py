"""Findings about a build as a whole: its size, and how it compares with an older one."""

from collections.abc import Iterator

from inspector.core.analysis.build import Build
from inspector.core.model import host_categories
from inspector.core.model.phrases import byte_size, counted
from inspector.core.questions.finders.finding import Finding

_WORTH_CUTTING, _LEAST_SHARE = 1 << 20, 0.1
_NEAR_THE_LIMIT = 200 << 20


def findings(build: Build) -> Iterator[Finding]:
    yield from _of_size(build)
    if build.old:
        yield from _of_changes(build, build.old)


def _of_size(build: Build) -> Iterator[Finding]:
    """Only the cuts that need no trial. `savings` prices them all."""
    sources = [source for source in build.sources if source.is_binary]
    if not any(source.findings.payloads for source in sources):
        return
    from inspector.core.questions.sizes import tightest

    if (room := tightest(build)) and room[0] < _NEAR_THE_LIMIT:
        title = f"{room[1]} is within {byte_size(max(room[0], 0))} of the 2 GiB relocation limit"
        yield Finding(
            "warning",
            "too-large",
            title,
            "It will soon fail to link. `kinspect savings` prices the cuts.",
            1,
            "savings",
        )
    payloads = [payload for source in sources for payload in source.findings.payloads]
    sections = [section for source in sources for section in source.findings.host_sections]
    strippable = host_categories.DEBUG, host_categories.STRIPPABLE
    parts = {
        "left-over input to the device link": sum(one.stored for one in payloads if one.is_leftover),
        "device code that is not compressed": sum(one.stored for one in payloads if not one.method),
        "symbols and debug information that `strip` removes": sum(
            one.size for one in sections if one.category in strippable
        ),
    }
    whole = sum(sum(one.size for one in source.findings.packed) or source.size for source in sources)
    what = max(parts, key=parts.__getitem__)
    if parts[what] >= max(_WORTH_CUTTING, whole * _LEAST_SHARE):
        title = f"{byte_size(parts[what])} of {byte_size(whole)} are {what}"
        yield Finding("note", "savings", title, "`kinspect savings` prices this cut and the others.", 1, "savings")


def _of_changes(build: Build, old: Build) -> Iterator[Finding]:
    from inspector.core.analysis.changes.release import Release
    from inspector.core.questions.diff import in_one_line

    text, is_better = in_one_line(build.changes)
    if not old.is_outdated:  # The window has a line of its own for a rebuild.
        title = (
            "Some functions are worse than in the old build"
            if is_better is False
            else "Nothing is worse than in the old build"
        )
        yield Finding(
            "warning" if is_better is False else "note",
            "regression",
            title,
            text[0].upper() + text[1:],
            len(build.changes),
            "diff",
        )
    if lost := sorted({arch for _, arch in Release.of(build).lacks(Release.of(old))}):
        title = (
            f"{counted(len(lost), 'architecture')} of the old build {'is' if len(lost) == 1 else 'are'} gone: "
            f"{', '.join(lost)}"
        )
        yield Finding("warning", "regression", title, "See which GPUs still have an image.", len(lost), "compat")
