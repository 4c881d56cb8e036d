"""Two listings of one function side by side."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

import numpy as np

from inspector.core.analysis.build import Build
from inspector.core.analysis.code.instructions import Instruction
from inspector.core.analysis.code.listing import Listing, fetch, listing
from inspector.core.names.spelling import stable_symbol
from inspector.core.table.table import Row

# A branch's target moves with every instruction that is added before it.
_TARGET = re.compile(r"(?<= )0x[\da-f]{4,}$|(?<=\$L__BB)\d+|(?<=branch) \d+$|(?<=branch_\w{4}) \d+$")
_EXACT = 3000  # Longer listings are aligned by their rarer instructions alone, which is much quicker.


def aligned(
    old: Sequence[Instruction], new: Sequence[Instruction]
) -> Iterator[tuple[Instruction | None, Instruction | None, bool]]:
    """The instruction on each side, and whether they differ."""
    texts = [[_TARGET.sub("", one.instruction) for one in side] for side in (old, new)]
    matcher = SequenceMatcher(None, texts[0], texts[1], autojunk=max(map(len, texts)) > _EXACT)
    for tag, start, end, other_start, other_end in matcher.get_opcodes():
        for left, right in zip_longest(old[start:end], new[other_start:other_end]):
            yield left, right, tag != "equal"


def both_listings(
    build: Build, change: Row
) -> tuple[list[tuple[Instruction | None, Instruction | None, bool]], list[str]]:
    """Of a row of changes: the aligned instructions, if both binaries are open, and what stood in the way."""
    listings: list[Listing] = []
    for side, prefix in zip(build.sides, ("old", "new"), strict=True):
        search = side.functions.search
        wanted = stable_symbol(change["old_symbol"] if prefix == "old" and change["old_symbol"] else change["symbol"])
        hashes, codes = search.labels("code_hash")
        own = change[f"{prefix}_code_hash"]
        places = np.flatnonzero(codes == hashes.index(own)).tolist() if own and own in hashes else []
        rows = [
            row
            for row in side.functions.take(places)
            if (stable_symbol(row["symbol"]), row["arch"]) == (wanted, change["arch"])
        ]
        with build.workers() as loader:
            listings += map(listing, fetch(side, rows[:1], loader))
    if len(listings) < 2:
        return [], ["To see two listings, open both builds as binaries."]
    notes = [note for one in listings for note in one.notes if note.startswith("There is no")]
    return list(aligned(listings[0].instructions, listings[1].instructions)), notes
