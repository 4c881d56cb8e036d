"""Spills in loops from nvdisasm's graph alone, with dominators by their definition. It shares no code with the product."""

import re
import subprocess
from collections import defaultdict

WIDTHS = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}


def loops_by_nvdisasm(cubin, nvdisasm):
    """By function, a set of the bytes in loops and the greatest depth. A callee may be in several kernels."""
    graphs = subprocess.run([nvdisasm, "-bbcfg", "-poff", cubin], capture_output=True, text=True, check=True).stdout
    if "SpillRefill" not in graphs:  # That of CUDA 12 does not mark spills, so each local access counts.
        graphs = re.sub(r"\b(?:STL|LDL)[\w.]*", r"\g<0> SpillRefill", graphs)
    found = defaultdict(set)
    for graph in graphs.split('subgraph "cluster_')[1:]:
        name = graph[: graph.index('"')]
        result = _of_function(graph) if "SpillRefill" in graph else (0, 0)
        found[re.sub(r"^\$.*?\$(?=\D)", "", name)].add(result)
    return found


def _of_function(graph):
    blocks = dict(re.findall(r'^"([^"]+)"\n\[label="(.*)"\]$', graph, re.MULTILINE))
    successors, predecessors = defaultdict(set), defaultdict(set)
    for tail, head in re.findall(r'^"([^"]+)":\S+ -> "([^"]+)"', graph, re.MULTILINE):
        successors[tail].add(head)
        predecessors[head].add(tail)
    entry = next(iter(blocks))
    reachable = _reached([entry], successors, None)
    place = {block: number for number, block in enumerate(blocks)}
    depths = defaultdict(int)
    # Each cycle has an edge that does not lead forwards, but its header may be anywhere in it.
    cyclic = set().union(*(_reached([head], successors, None) & _reached([tail], predecessors, None) for tail in reachable for head in successors[tail] if place.get(head, len(place)) <= place.get(tail, -1)))  # fmt: skip
    for header in (block for block in cyclic if len(predecessors[block]) > 1 or block == entry):
        avoiding = _reached([entry], successors, header)
        tails = [tail for tail in predecessors[header] if tail in reachable and tail not in avoiding]
        for block in _reached(tails, predecessors, header) & reachable | {header} if tails else ():
            depths[block] += 1
    spills = [
        (depths[block], next((WIDTHS[part] for part in opcode.split(".") if part in WIDTHS), 4))
        for block, text in blocks.items()
        for line in text.split("\\l")
        if "SpillRefill" in line
        for opcode in re.findall(r"\b(?:STL|LDL)[\w.]*", line)
    ]
    return sum(width for depth, width in spills if depth), max((depth for depth, _ in spills), default=0)


def _reached(starts, edges, barred):
    seen, pending = set(), list(starts)
    while pending:
        block = pending.pop()
        if block != barred and block not in seen:
            seen.add(block)
            pending += edges[block]
    return seen
