"""What does a function's code look like, and where in it are the spills?"""

import os
import re
from concurrent.futures import ThreadPoolExecutor

from inspector.core.analysis import kernels
from inspector.core.analysis.build import Build
from inspector.core.analysis.code.instructions import Instruction
from inspector.core.analysis.code.listing import Found, Listing, fetch, listing
from inspector.core.export import files
from inspector.core.model.errors import InputError, describe
from inspector.core.model.phrases import counted
from inspector.core.questions import wording
from inspector.core.questions.question import Answer, Question, option
from inspector.core.table.table import Table

_COLUMNS = "symbol", "name", "arch", *Instruction._fields, "source_text", "loops"
_MOST_FUNCTIONS = 50
_ENDINGS = {"sm": "cubin", "compute": "ptx", "gfx": "hsaco"}


class Code(Question):
    """The source and machine code of the functions that the filter names."""

    extract: str = option(default="", help="save their images in this folder instead", metavar="DIR")
    reads_selectively = True

    def _answer(self, build: Build) -> Answer:
        functions = build.filtered(build.functions, self.filter)
        empty = "Code comes from binaries, and none that is open holds these functions."
        empty = empty if len(functions) else wording.no_functions(build)
        if self.extract:
            return self._extracted(build, functions)._replace(empty=empty)
        notes = []
        if len(functions) > _MOST_FUNCTIONS:
            notes.append(
                f"Of {len(functions):,} functions, the {_MOST_FUNCTIONS} that spill most are listed; narrow the filter."
            )
            functions = kernels.worst_first(functions, {}).take(range(_MOST_FUNCTIONS))
        with build.workers() as loader:
            found = fetch(build, list(functions), loader)
        with ThreadPoolExecutor(loader.pool.size) as threads:  # Each waits for a disassembler.
            listings = list(threads.map(listing, found))
        notes += dict.fromkeys(note for one in listings for note in one.notes)
        rows = [row for function, one in zip(found, listings, strict=True) for row in _rows(function, one)]
        return Answer(Table.of(_COLUMNS, rows), empty=empty, notes=notes, layout="code")

    def _extracted(self, build: Build, functions: Table) -> Answer:
        with build.workers() as loader:
            found = fetch(build, list(functions), loader)
        paths: dict[bytes, str] = {}
        rows = []
        for row, code, binary in found:
            if code.image not in paths:
                paths[code.image] = self._save(code.image, row["member"] or binary, code.arch, build)
            rows.append((row["symbol"], row["name"], code.arch, paths[code.image]))
        table = Table.of(("symbol", "name", "arch", "file"), rows)
        return Answer(table, ("arch", "file", "name"), f"Saved {counted(len(paths), 'image')}.")

    def _save(self, image: bytes, binary: str, arch: str, build: Build) -> str:
        """The name holds a hash of the content, so nothing else is ever replaced."""
        from xxhash import xxh3_64_hexdigest

        ending = next((ending for prefix, ending in _ENDINGS.items() if arch.startswith(prefix)), "bin")
        name = f"{os.path.basename(binary).partition('.')[0][:80]}.{xxh3_64_hexdigest(image)[:10]}.{arch}.{ending}"
        path = os.path.join(self.extract, re.sub(r"[^\w.+-]", "_", name))
        try:
            os.makedirs(self.extract, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make {self.extract}: {describe(error)}") from None
        if not os.path.exists(path):
            files.write_file(path, [image], [source.path for source in build.all_sources])
        return path


def _rows(found: Found, one: Listing) -> list[tuple[object, ...]]:
    loops: dict[int, list[str]] = {}
    for loop in one.loops:
        loops.setdefault(loop.first, []).append(str(loop))
    function = found.row["symbol"], found.row["name"], found.row["arch"]
    rows: list[tuple[object, ...]] = []
    for at, own in enumerate(one.instructions):
        file = one.files.get(own.file or "")
        text = file.line(own.line) if file else None
        if file and text is not None and file.doubt:
            text = f"({file.doubt}) {text.strip()}"
        rows.append((*function, *own, text and text.strip(), loops.get(at, [])))
    return rows
