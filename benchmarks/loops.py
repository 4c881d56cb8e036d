"""Compares each function's spills in loops with what nvdisasm's own graph and annotations give.

Usage: python benchmarks/loops.py CUBIN...     (needs nvdisasm on PATH; `cuobjdump -xelf all LIBRARY` gives cubins)
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.nvdisasm_loops import loops_by_nvdisasm

import inspector


def main():
    counts = Counter()
    marks_spills = "release 12" not in subprocess.run(["nvdisasm", "--version"], capture_output=True, text=True).stdout
    for path in sys.argv[1:]:
        rows = [row for row in inspector.open(path).spills() if row["spill_store_bytes"] or row["spill_load_bytes"]]
        try:
            expected = loops_by_nvdisasm(path, "nvdisasm") if rows else {}
        except subprocess.CalledProcessError as error:
            print(f"{path}: {error.stderr.strip()}", flush=True)
            continue
        for row in rows:
            if not marks_spills and (row["local_array_bytes"] or row["saved_register_bytes"]):
                continue
            found = row["loop_spill_bytes"], row["spill_loop_depth"]
            # nvdisasm does not mark the saving of a caller's registers, which is never in a loop.
            verdict = "unknown" if None in found else "equal" if found in expected[row["symbol"]] else "different"
            counts[row["arch"], verdict] += 1
            if verdict != "equal":
                print(f"{path}: {row['symbol']}: {found}, and by nvdisasm {expected[row['symbol']]}", flush=True)
    for (arch, verdict), count in sorted(counts.items()):
        print(f"{arch}: {count:,} {verdict}")
    return any(verdict == "different" for _, verdict in counts)


if __name__ == "__main__":
    sys.exit(main())
