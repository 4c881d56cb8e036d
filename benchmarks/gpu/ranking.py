"""How well do spills in loops, and total spills, rank kernels by the spill instructions that they execute?

Usage, with the libtorch_cuda.so that runs:

    ncu --csv --print-kernel-base mangled --metrics METRICS python workload.py > profile.csv
    python ranking.py libtorch_cuda.so profile.csv

METRICS is smsp__inst_executed_op_local_ld.sum,smsp__inst_executed_op_local_st.sum,smsp__inst_executed.sum,
launch__thread_count. Kernels with local arrays are left out, as the counters cannot tell those from spills.
"""

import csv
import sys
from collections import Counter, defaultdict

import numpy as np

import inspector


def ranks(values):
    """Equal values share the mean of their ranks."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2


def main(library, profile):
    counters = defaultdict(Counter)
    with open(profile) as file:
        for row in csv.DictReader(line for line in file if line.startswith('"')):
            counters[row["Kernel Name"]][row["Metric Name"]] += float(row["Metric Value"].replace(",", ""))
    rows = inspector.open(library).spills("arch:sm_90 kind:kernel arrays=0")
    rows = [row for row in rows if row["symbol"] in counters]
    own = [counters[row["symbol"]] for row in rows]
    executed = np.array([sum(count for name, count in one.items() if "op_local" in name) for one in own])
    orders = {
        "total bytes": [row["spill_store_bytes"] + row["spill_load_bytes"] + row["callee_spill_bytes"] for row in rows],
        "`spills`": [-place for place in range(len(rows))],
    }
    print(f"Spearman's correlation over {len(rows)} kernels:")
    for title, base in (("for each thread", "launch__thread_count"), ("as a share of all", "smsp__inst_executed.sum")):
        truth = ranks(executed / [one[base] for one in own])
        for name, values in orders.items():
            print(f"  executed spills {title}, against {name}: {np.corrcoef(truth, ranks(values))[0, 1]:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
