"""Where do the bytes go?"""

import os
from collections import Counter

from inspector.core.analysis import sizes
from inspector.core.analysis.build import Build
from inspector.core.model.errors import InputError
from inspector.core.model.phrases import byte_size
from inspector.core.model.records import Source, Wanted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Control, Question, Tab, option
from inspector.core.table.table import Table

GROUPINGS = {
    "family": "By family", "kernel": "By function", "arch": "By architecture", "source": "By source",
    "binary": "By binary", "member": "By member", "category": "By category", "duplicates": "Duplicates",
}  # fmt: skip
_IN_WINDOW = {
    **GROUPINGS, "family,arch": "By family and architecture", "arch,category": "By architecture and category",
    **{f"arg{position}": f"By template argument {position}" for position in (1, 2, 3)},
}  # fmt: skip
RELOCATION_LIMIT = 1 << 31  # Code reaches its data by signed offsets of 32 bits.


class Sizes(Question):
    """Where the bytes go."""

    by: str = option(
        default="family",
        help=(
            f"{', '.join(GROUPINGS)} or a template argument such as arg2.1; or two, as in family,arch (default: family)"
        ),
    )

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [
            Tab(
                "Sizes",
                cls(),
                [Control("by", "Grouping of sizes", _IN_WINDOW)],
                bars=["stored_bytes"],
                needs="binaries",
            )
        ]

    @property
    def groupings(self) -> list[str]:
        words = [word.strip() for word in self.by.split(",")]
        is_known = all(word in GROUPINGS or sizes.ARGUMENT.fullmatch(word) for word in words)
        if not is_known or len(words) > (1 if "duplicates" in words else 2):
            raise InputError(f"`by` cannot be {self.by!r}; choose from {self.options['by'].help.partition(' (')[0]}")
        return words

    def _wanted(self) -> Wanted:
        return Wanted(sizes=True, host_symbols=sizes.by_name(self.groupings, self.filter) and self.by != "duplicates")

    def draft(self, build: Build) -> Answer | None:
        return self._grouped(build, sizes.pieces(build, self.groupings, self.filter, names_host=False))

    def _answer(self, build: Build) -> Answer:
        return self._grouped(build, sizes.pieces(build, self.groupings, self.filter))

    def _grouped(self, build: Build, pieces: list[Table]) -> Answer:
        table = sizes.duplicates(pieces[0]) if self.by == "duplicates" else sizes.grouped(pieces, self.groupings)
        if self.by in ("arch", "source", "member", "binary"):
            table = self._with_files(table, build)
        shown = *(name for name in table.names[1:] if name != "part"), "name", "part"
        size, stored = sum(table.column("bytes")), sum(table.column("stored_bytes"))
        conclusion = f"{'Wasted' if self.by == 'duplicates' else 'Total'}: {size:,} bytes, {stored:,} as stored."
        if self.by != "duplicates":
            conclusion = " ".join([conclusion, *_remarks(build)])
        if self.groupings[0] == "family":
            table = table.having(family=table.column("name"))
        return Answer(table, shown, conclusion, self._why_empty(build), private=["family"])

    def _with_files(self, table: Table, build: Build) -> Table:
        images: Counter[str | None] = Counter()
        downloads: dict[str, int | None] = {}
        for source in build.sources:
            binary_of = source.findings.binary_finder()
            for arch, member in source.findings.images:
                keys = {
                    "arch": arch,
                    "source": source.label,
                    "member": member,
                    "binary": binary_of(member) or source.label,
                }
                images[keys[self.by]] += 1
            downloads.update({packed.member: packed.zipped for packed in source.findings.packed})
            if self.by == "source" and is_zipped(source):
                downloads[source.label] = source.size
        names = table.column("name")
        zipped = [None if self.filter.strip() else downloads.get(name) for name in names]
        return table.having(images=list(map(images.get, names)), download_bytes=zipped)

    def _why_empty(self, build: Build) -> str:
        if not any(source.is_binary for source in build.sources):
            return "Sizes come from binaries. Open a library, an object or an archive."
        return wording.NO_MATCH if self.filter.strip() else "No function is compiled twice for one architecture."


def is_zipped(source: Source) -> bool:
    return any(packed.zipped is not None for packed in source.findings.packed)


def tightest(build: Build) -> tuple[int, str] | None:
    """The least room that a linked binary has left below the limit of relocations, and that binary."""
    ends = [(one.end_address, one.member or s.label) for s in build.sources for one in s.findings.host_sections]
    end, binary = max(ends, default=(0, ""))
    return (RELOCATION_LIMIT - end, os.path.basename(binary)) if end else None


def _remarks(build: Build) -> list[str]:
    remarks = []
    if download := sum(source.size for source in build.sources if is_zipped(source)):
        remarks.append(f"The download is {byte_size(download)}.")
    if (found := tightest(build)) and found[0] > 0:
        remarks.append(f"{found[1]} has {found[0] >> 20:,} MiB of headroom to the 2 GiB relocation limit.")
    return remarks
