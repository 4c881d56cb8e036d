"""Findings about what is missing: one for each cause and culprit, however many symbols it costs."""

import os
from collections import Counter
from collections.abc import Iterator

from inspector.core.analysis.build import Build
from inspector.core.analysis.missing import known
from inspector.core.model.phrases import counted, file_name, listed
from inspector.core.names.spelling import brief, plain_type
from inspector.core.names.structure import parse
from inspector.core.questions.finders.finding import Finding
from inspector.core.table.table import Row

_TITLES = {
    "not-linked": "{subject} is not linked: {users} {need} {symbols} of it",
    "link-order": "{subject} is too early on the link: {users} {need} {symbols} of it",
    "version-mismatch": "{users} {was} built against another release of {subject}: {symbols} missing",
    "wrong-architecture": "{subject} is for another architecture",
    "hidden": "{subject} does not export {symbols} that {users} {need}",
    "abi-mismatch": "{subject} and {users} were built with different ABIs: {symbols} missing",
    "type-mismatch": "{subject} has {symbols} with other types of the same size than {users} {need}",
    "signature-mismatch": "{subject} has {symbols} with another signature than {users} {need}",
    "not-instantiated": "{subject} does not instantiate {symbols} that {users} {need}",
    "linkage": '{users} and the definition disagree on extern "C" for {symbols}',
    "key-function": "The file that defines the first virtual function is not linked, for {symbols}",
    "needs-rdc": "{symbols} of device code {are} called across files without relocatable device code",
    "needs-device-link": "Relocatable device code was not device-linked",
    "undefined": "{symbols} that {users} {need} {are} not defined",
}
_FIXED_BY_INSTANTIATION = "not-instantiated", "undefined"


def findings(build: Build, filter: str) -> Iterator[Finding]:
    missing, unchecked = (table.filter(filter) for table in build.missing_search.tables)
    groups: dict[tuple[str, str | None], list[Row]] = {}
    for row in missing:
        groups.setdefault((row["cause"], row["subject"]), []).append(row)
    for (cause, subject), rows in groups.items():
        yield _of_libraries(rows) if cause == "library-not-found" else _of_symbols(build, cause, subject, rows)
    if len(unchecked):
        reason = Counter(unchecked.column("detail")).most_common(1)[0][0]
        title = f"{counted(len(unchecked), 'reference')} to symbols or libraries could not be checked"
        yield Finding("warning", "unseen", title, reason, len(unchecked), "missing --unchecked")


def _users(rows: list[Row]) -> list[str]:
    counts = Counter(_file_name(name) for row in rows for name in row["objects"])
    return [name for name, _ in counts.most_common()] or ["the link"]


def _file_name(place: str) -> str:
    """`a.so` for `x.whl(lib/a.so)`, but `libx.a` for `lib/libx.a(a.o)`."""
    return file_name(place.rpartition("(")[0] if place.endswith((".o)", ".obj)")) else place)


def _of_libraries(rows: list[Row]) -> Finding:
    names = listed([row["name"] for row in rows])
    title = f"{names} {'was' if len(rows) == 1 else 'were'} not found, for {listed(_users(rows))}"
    action = rows[0]["detail"] if len(rows) == 1 else f"{rows[0]['name']}: {rows[0]['detail']}"
    finding = Finding("error", "missing", title, action, len(rows), "missing", "cause:library-not-found")
    return finding if any(row["certain"] for row in rows) else finding._replace(severity="warning")


def _of_symbols(build: Build, cause: str, subject: str | None, rows: list[Row]) -> Finding:
    users = _users(rows)
    symbols = counted(len(rows), "symbol") if len(rows) > 1 else brief(rows[0]["family"])
    title = _TITLES[cause].format(
        subject=_file_name(subject or "A library"),
        users=listed(users, 2),
        symbols=symbols,
        need="needs" if len(users) == 1 else "need",
        was="was" if len(users) == 1 else "were",
        are="is" if len(rows) == 1 else "are",
    )
    action = Counter(row["detail"] for row in rows).most_common(1)[0][0]
    if cause in _FIXED_BY_INSTANTIATION:
        title = f"{title}{_in_common(rows)}"
        if any(parse(row["name"]).arguments for row in rows[:100]):
            action = "Add the explicit instantiations that `kinspect missing --fix` writes."
        if cause == "undefined" and (next_file := _to_open(build, rows)):
            action = f"{action} Open {next_file} to learn the cause."
    if not any(row["certain"] for row in rows) and cause != "undefined":
        title = f"Probably {title}"
    return Finding("error", "missing", title, action, len(rows), "missing", f"cause:{cause}")


def _in_common(rows: list[Row]) -> str:
    if len(rows) < 3:
        return ""
    arguments = [set(map(plain_type, parse(row["name"]).arguments)) for row in rows]
    family, members = Counter(row["family"] for row in rows).most_common(1)[0]
    facts = ["all are template instantiations"] if all(arguments) else []
    if members > len(rows) // 3:
        facts.append(f"{_share(members, rows)} are of {family}")
    for value, count in Counter(value for own in arguments for value in sorted(own)).most_common(1):
        if count > len(rows) // 3:
            facts.append(f"{_share(count, rows)} have the argument {value}")
    return f": {listed(facts)}" if facts else ""


def _share(count: int, rows: list[Row]) -> str:
    return "all" if count == len(rows) else f"{count:,}"


def _to_open(build: Build, rows: list[Row]) -> str | None:
    """The files that a log names as the likely home of its symbols, unless a binary is open already."""
    if any(source.is_binary for source in build.sources):
        return None
    link = next((row["link"] for row in rows if row["link"]), None)
    if link is None:
        return f"{listed(_users(rows), 2)} and the library that should define it" if rows[0]["objects"] else None
    libraries = [
        word
        for word in link.inputs
        if not word.endswith((".o", ".obj", ".c", ".cpp", ".cu")) and not known.of_file(word)
    ]
    names = [f"lib{word[2:]}" if word.startswith("-l") else word for word in dict.fromkeys(libraries)]
    return listed(names) if names else f"the build folder with the objects of {os.path.basename(link.output)}"
