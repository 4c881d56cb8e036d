"""Finds the command of each failed link, in the lines before its first error.

It is a second, short pass: showing every command of a build to a dialect would make all logs slow to read.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache

from inspector.core.model.patterns import Lazy
from inspector.core.model.records import LinkCommand, Reference
from inspector.core.readers.logs.cleaning import clean
from inspector.core.readers.logs.scanning import chunks
from inspector.core.readers.span import Span

_REACH = 200  # lines
_HINT = Lazy(rb' "?-[ol]|\.(?:a|so)\b|Linking ')
_DRIVER = Lazy(
    r"(?:.*[/\\])?(?:[\w.]+-)*(g\+\+|gcc|c\+\+|cc|clang(?:\+\+)?|nvcc|hipcc|icpx|mpic\w+|ld(?:\.\w+)?|collect2)"
    r"(?:-[\d.]+)?(?:\.exe)?"
)
_FILE = Lazy(r"[^-].*\.(?:o|obj|a|rlib|so(?:\.\d+)*|dylib|tbd|lib|c|cc|cpp|cxx|cu|hip)")
_LINKING = Lazy(r"Linking \w+ (?:executable|shared library|shared module) (\S+)")
_NOT_LINKING = frozenset(("-c", "-E", "-S", "-M", "-MM", "-dc", "-ptx", "-cubin"))
_NOT_LIBRARIES = frozenset(("-lineinfo", "-lto_library", "-lib", "-link", "-ldir", "-lto"))


def parse(text: str) -> LinkCommand | None:
    if match := _LINKING.search(text):
        return LinkCommand("", match[1])
    words = [word.strip("\"'") for word in text.split()]
    start = next((index for index, word in enumerate(words[:40]) if len(word) < 999 and _DRIVER.fullmatch(word)), None)
    if start is None or not _NOT_LINKING.isdisjoint(words):
        return None
    inputs, folders, output = [], [], "a.out"
    pieces = iter(
        piece for word in words[start + 1 :] for piece in (word.split(",") if word.startswith("-Wl,") else [word])
    )
    for word in pieces:
        if word in ("-o", "-L", "-l", "-soname", "-install_name", "-MF", "-MT", "-plugin"):
            word += next(pieces, "")
        if word.startswith("-o"):
            output = word[2:]
        elif word.startswith("-L"):
            folders.append(word[2:])
        elif (word.startswith("-l") and word not in _NOT_LIBRARIES) or word.startswith("@") or _FILE.fullmatch(word):
            inputs.append(word)
    driver = _DRIVER.fullmatch(words[start])
    assert driver
    has_groups = "start-group" in text or "-Wl,-(" in text
    return LinkCommand(driver[1], output, tuple(inputs), tuple(folders), has_groups) if inputs else None


def of_file(span: Span) -> list[LinkCommand]:
    """All commands of a short file."""
    return [command for _, command in _commands(span, [_REACH])]


def attach(span: Span, references: list[Reference]) -> list[Reference]:
    """Each of a linker's references, with the nearest command before it that could be its own."""
    lines = sorted({reference.log_line or 0 for reference in references if reference.tool == "linker"})
    found = list(_commands(span, lines))
    if not found:
        return references
    numbers = [number for number, _ in found]
    attached = []
    for reference in references:
        end = bisect_left(numbers, reference.log_line or 0) if reference.tool == "linker" else 0
        nearest = [command for _, command in found[max(end - 8, 0) : end]][::-1]
        # In a parallel build, the nearest command may be that of another link.
        fitting = (command for command in nearest if position_of(reference.object, command) is not None)
        usable = (command for command in nearest[:1] if not command.driver or not _is_lasting(reference.object))
        attached.append(reference._replace(link=next(fitting, None) or next(usable, None)))
    return attached


def _is_lasting(referrer: str | None) -> bool:
    """Whether a command must name it. A compiler's temporary object has a name of its own."""
    return bool(referrer) and not re.search(r"(?:^|/)(?:tmp|T)/|ltrans", referrer or "")


def library_stem(path: str) -> str:
    """`foo` for -lfoo, lib/libfoo.so.1 and libfoo.a(bar.o); `main.cpp.o` for such an object."""
    name = re.split(r"[/\\]", path.partition("(")[0])[-1].removeprefix("-l:")
    if name.startswith("-l"):
        return name[2:]
    library = re.fullmatch(r"(?:lib)?(.+?)\.(?:a|rlib|so(?:\.\d+)*|(?:\d+\.)*dylib|tbd|lib|dll)", name)
    return library[1] if library else name


def position_of(path: str | None, command: LinkCommand, last: bool = False) -> int | None:
    """Where a file or a library stands among a command's inputs."""
    stems = _stems(command)
    stem = library_stem(path or "")
    if stem not in stems:
        return None
    return len(stems) - 1 - stems[::-1].index(stem) if last else stems.index(stem)


@lru_cache(maxsize=16)
def _stems(command: LinkCommand) -> list[str]:
    return list(map(library_stem, command.inputs))


def _commands(span: Span, ends: list[int]) -> Iterator[tuple[int, LinkCommand]]:
    """Those within reach before any of some lines, which are in order."""
    first = 1
    for chunk in chunks(span) if ends else ():
        count = chunk.count(b"\n")
        at = bisect_left(ends, first)
        if at == len(ends):
            break
        if ends[at] - _REACH < first + count:
            for number, line in enumerate(chunk.split(b"\n"), first):
                at = bisect_left(ends, number + 1)
                is_candidate = at < len(ends) and ends[at] - number <= _REACH and _HINT.search(line)
                if is_candidate and (command := parse(clean(line.decode(errors="replace"))[1])):
                    yield number, command
        first += count
