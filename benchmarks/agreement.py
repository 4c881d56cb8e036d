"""Compares `kinspect kernels` with `cuobjdump -res-usage`, row by row, on the shared libraries given.

Usage: python benchmarks/agreement.py LIBRARY...     (cuobjdump must be on PATH)
"""

import re
import subprocess
import sys
from collections import Counter

import inspector

ENTRY = re.compile(r"arch = (sm_\w+)|Function (\S+):\n\s*REG:(\d+) STACK:(\w+) SHARED:(\d+)")


def theirs(path):
    listing = subprocess.run(["cuobjdump", "-res-usage", path], capture_output=True, text=True).stdout
    rows, arch = Counter(), None
    for new_arch, symbol, registers, stack, shared in ENTRY.findall(listing):
        arch = new_arch or arch
        if symbol:
            # Linked code for sm_90 and later includes 1,024 reserved bytes, which ptxas does not count.
            reserved = 1024 if int(re.search(r"\d+", arch)[0]) >= 90 and int(shared) >= 1024 else 0
            total = int(stack) if stack.isdigit() else None
            rows[symbol, arch.rstrip("f"), int(registers), total or 0, int(shared) - reserved] += 1
    return rows


def ours(path, unstated):
    rows = Counter()
    for row in inspector.open(path).kernels():
        # cuobjdump lists neither PTX nor the callees that lie inside a kernel's code.
        if row["arch"].startswith("sm_") and (row["registers"] is not None or row["shared_bytes"] is not None):
            registers = 0 if (row["symbol"], row["arch"]) in unstated else row["registers"]
            figures = registers, row["total_stack_bytes"] or 0, row["shared_bytes"]
            rows[row["symbol"], row["arch"].rstrip("f"), *figures] += row["copies"]
    return rows


def main():
    status = 0
    for path in sys.argv[1:]:
        expected = theirs(path)
        # From sm_90 on, cuobjdump prints REG:0 for linked device functions, whose count the binary does state.
        found = ours(path, unstated={row[:2] for row in expected if row[2] == 0})
        lacking, extra = expected - found, found - expected
        print(f"{path}: {expected.total():,} rows, {lacking.total():,} lacking, {extra.total():,} extra")
        for side, rows in (("cuobjdump", lacking), ("kinspect", extra)):
            for row in list(rows)[:3]:
                print(f"  only {side}: {row}")
        status |= bool(lacking or extra)
    return status


if __name__ == "__main__":
    sys.exit(main())
