"""Causes for a symbol that some library does define: that one is left out, too early, or another release."""

import os
import re
from functools import cache

from inspector.core.analysis.missing import known
from inspector.core.analysis.missing.diagnosis import Case, Diagnosis
from inspector.core.analysis.missing.known import Known
from inspector.core.model.phrases import file_name
from inspector.core.model.records import LinkCommand
from inspector.core.readers.logs.link_commands import library_stem, position_of

_SOURCE_FILE = re.compile(r".*\.(?:c|cc|cpp|cxx|cu|hip)")
_CXX_DRIVERS = "g++", "c++", "clang++", "nvcc", "hipcc", "icpx", "mpicxx"
# Every release of the C++ runtime has these, so a loader that misses one has none at all.
_ANY_CXX_RUNTIME = re.compile(
    r"__gxx_personality|__cxxabiv1::|std::(?:ios_base::Init|cout|cerr)|operator (?:new|delete)"
)


def of_file(case: Case, file: str, provider: str, subject: str) -> Diagnosis:
    """`file` defines the symbol, and `subject` is what to call that."""
    referrer = file_name(case.reference.object or "the binary")
    if case.need.scope:
        detail = f"{subject} defines it, but {referrer} does not depend on that. Link {referrer} with {provider}."
        return Diagnosis("not-linked", detail, provider=provider, subject=subject)
    if case.is_at_load_time:
        detail = (
            f"{subject} defines it. Either {referrer} was linked without {provider}, or the loader found another "
            "release. "
            f"Open {referrer} to tell which."
        )
        return Diagnosis("not-linked", detail, provider=provider, certain=False, subject=subject)
    if case.link is None:
        detail = (
            f"{subject} defines it. Add {provider} to the link or, if it is there, move it after the files that use it."
        )
        # Only a link's command tells the two apart.
        return Diagnosis("not-linked", detail, provider=provider, certain=False, subject=subject)
    return _on_link(case, case.link, position_of(file, case.link, last=True), provider, subject)


def _on_link(case: Case, link: LinkCommand, position: int | None, provider: str, subject: str) -> Diagnosis:
    output = os.path.basename(link.output)
    if position is None:
        is_whole = not any(word.startswith("@") for word in link.inputs)  # A response file may name more.
        detail = (
            f"{subject} defines it, but is not on the link of {output}. Add {provider} after the files that use it."
        )
        return Diagnosis("not-linked", detail, provider=provider, certain=is_whole, subject=subject)
    user = position_of((case.logged or case.reference).object, link)
    if user is None:  # The compiler made a temporary object of a source file.
        user = max((index for index, word in enumerate(link.inputs) if _SOURCE_FILE.fullmatch(word)), default=-1)
    if position < user and not link.has_groups and case.reference.platform == "elf":
        early, late = (os.path.basename(link.inputs[index]) for index in (position, user))
        detail = f"{early} defines it, but comes before {late} on the link of {output}. Move it after that."
        return Diagnosis("link-order", detail, provider=link.inputs[position], subject=subject)
    detail = (
        f"{link.inputs[position]} is on the link of {output}, so the linker found a release of {subject} without it. "
        "Link the release whose headers were used."
    )
    return Diagnosis("version-mismatch", detail, provider=provider, certain=False, subject=subject)


def of_known(case: Case, library: Known) -> Diagnosis:
    """The symbol's name tells its library, which is not at hand."""
    flag, title = _flag(case, library), library.title.replace("the ", "The ", 1)
    if case.need.scope:
        present = [unit for unit in case.need.scope[1:] if library in known.of_file(unit.table.soname or unit.file)]
        return another_release(case, library.title, present[0].place) if present else of_file(case, "", flag, title)
    if case.is_at_load_time:
        is_cxx_feature = library is known.CXX_RUNTIME and not _ANY_CXX_RUNTIME.match(case.family)
        if library.is_framework or is_cxx_feature or case.reference.version or case.reference.library:
            return another_release(case, library.title)
        return of_file(case, "", flag, title)
    link = case.link
    if link is None:
        found = of_file(case, "", flag, title)
        if library.is_framework:
            return found._replace(detail=f"{found.detail} If it is in its place, the headers are of another release.")
        return found
    if library is known.CXX_RUNTIME and link.driver in _CXX_DRIVERS and flag == library.flag:
        return another_release(case, library.title)._replace(certain=False)
    stems = stems_of(case, library) if library.is_framework else None
    places = [
        index
        for index, word in enumerate(link.inputs)
        if (library_stem(word) in stems if stems else library in known.of_file(word))
    ]
    return _on_link(case, link, max(places, default=None), flag, title)


def of_lacking(library: Known, place: str, relative: Diagnosis | None) -> Diagnosis:
    """The symbol's name tells its library, which is open and does not define it. Another part of it still might."""
    detail = f"The name belongs to {library.title}, but {place} lacks it: the headers are of another release."
    if relative and relative.cause == "signature-mismatch":
        detail += f" {relative.detail}"
    else:
        detail += " Use headers and library of one release or, if another library defines it, link that."
    return Diagnosis("version-mismatch", detail, certain=False, subject=library.title)


def stems_of(case: Case, library: Known) -> list[str]:
    """Of the files that a link needs for it. The main one is last."""
    return _stems_in(_flag(case, library))


@cache
def _stems_in(flag: str) -> list[str]:
    return [library_stem(word) for word in flag.split()]


def _flag(case: Case, library: Known) -> str:
    if library is not known.CXX_RUNTIME:
        return library.flag
    if "std::__1::" in case.wanted.name or case.reference.platform == "macho":
        return "-lc++"
    return "-lstdc++fs" if "std::experimental::filesystem" in case.wanted.name else library.flag


def another_release(case: Case, subject: str, found: str | None = None) -> Diagnosis:
    referrer = file_name(case.reference.object or "It")
    version = f" It needs version {case.reference.version}." if case.reference.version else ""
    detail = (
        f"{referrer} was built against another release of {subject} than {found or 'the one that was found'}.{version} "
        "Rebuild it against this one, or install the release that it was built against."
    )
    return Diagnosis("version-mismatch", detail, defined_in=found, subject=subject)


def of_library(case: Case, installed: str | None) -> Diagnosis:
    """For a whole library that was not found. `installed` is where this machine has one of its name."""
    reference, name = case.reference, case.wanted.name
    if reference.cause == "wrong-architecture":
        detail = f"{reference.library or name} is for another processor. Use a build of it for this one."
        return Diagnosis("wrong-architecture", detail, defined_in=reference.library, subject=name)
    if reference.cause == "version-mismatch":
        return another_release(case, "one of its DLLs")
    elsewhere = reference.library or installed
    if reference.tool != "loader":
        cure = (
            f"This machine has {elsewhere}: add its folder with -L."
            if elsewhere
            else "Install its development package, or add its folder with -L."
        )
        return Diagnosis("library-not-found", f"The linker did not find it. {cure}", provider=elsewhere)
    variable = {"elf": "the RUNPATH or LD_LIBRARY_PATH", "macho": "the rpath"}.get(
        reference.platform, "the DLL search path"
    )
    if elsewhere and file_name(elsewhere).endswith(os.path.basename(name)):
        cure = f"It is at {elsewhere}: add that folder to {variable}."
    elif elsewhere and name.startswith("lib") and ".so." in name:
        cure = (
            f"This machine has another release, {os.path.realpath(elsewhere)}: install this one, or rebuild against "
            "that."
        )
        elsewhere = None
    else:
        cure, elsewhere = f"Install it, or add its folder to {variable}.", None
    doubt = "" if case.need.is_certain else " It loads only if something else has loaded this library first."
    detail = f"It is not where the loader looks. {cure}{doubt}"
    return Diagnosis("library-not-found", detail, provider=elsewhere, certain=case.need.is_certain)


def of_version(case: Case) -> Diagnosis:
    """For a symbol version that the library found does not have."""
    name, needed = case.reference.library or "", case.wanted.name
    library = next((unit for unit in case.need.scope if name in (unit.table.soname, os.path.basename(unit.file))), None)
    series = needed.rpartition("_")[0]
    newest = (
        [version for version in library.table.defined_versions if re.match(rf"{re.escape(series)}_\d", version)]
        if library
        else []
    )
    found = library.place if library else name
    has = f"goes up to {newest[-1]}" if newest else "does not have it"
    cure = (
        "Build on a system as old as this one."
        if series == "GLIBC"
        else "Put a newer one first on the search path, or rebuild against this one."
    )
    detail = f"It was built against a release with {needed}, and {found} {has}. {cure}"
    return Diagnosis("version-mismatch", detail, defined_in=found, subject=os.path.basename(name))
