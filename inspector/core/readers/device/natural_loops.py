"""The natural loops of a flow graph.

A backward branch need not close a loop, as code placed after the exit can jump back. An edge closes one only if it
leads to a block that dominates its own. The dominators are found as in Cooper, Harvey and Kennedy, "A Simple, Fast
Dominance Algorithm".
"""

from collections.abc import Sequence

from inspector.core.model.records import Loop

Graph = Sequence[Sequence[int]]  # each block's successors; block 0 is the entry


def natural_loops(successors: Graph) -> dict[int, set[int]]:
    """The blocks of each loop, by its header. Loops that share a header are one."""
    order = _reverse_postorder(successors)
    rank = {block: number for number, block in enumerate(order)}
    # From here on, blocks are numbered by their ranks.
    predecessors: list[list[int]] = [[] for _ in order]
    retreating = []
    for tail, block in enumerate(order):
        for head in map(rank.__getitem__, successors[block]):
            predecessors[head].append(tail)
            if head <= tail:
                retreating.append((tail, head))
    if not retreating:
        return {}
    dominators = _immediate_dominators(predecessors)
    loops: dict[int, set[int]] = {}
    for tail, head in retreating:
        ancestor = tail
        while ancestor > head:
            ancestor = dominators[ancestor]
        if ancestor == head:
            body, pending = loops.setdefault(head, {head}), [tail]
            while pending:
                if (block := pending.pop()) not in body:
                    body.add(block)
                    pending += predecessors[block]
    return {order[head]: set(map(order.__getitem__, body)) for head, body in loops.items()}


def _reverse_postorder(successors: Graph) -> list[int]:
    """Of the blocks that can be reached."""
    order, seen = [], {0}
    stack = [(0, iter(successors[0]))]
    while stack:
        for following in stack[-1][1]:
            if following not in seen:
                seen.add(following)
                stack.append((following, iter(successors[following])))
                break
        else:
            order.append(stack.pop()[0])
    return order[::-1]


def _immediate_dominators(predecessors: Graph) -> list[int]:
    dominators = [0] + [-1] * (len(predecessors) - 1)
    has_changed = True
    while has_changed:
        has_changed = False
        for block in range(1, len(predecessors)):
            common = -1
            for other in predecessors[block]:
                if dominators[other] < 0:
                    continue
                while common >= 0 and other != common:
                    if other > common:
                        other = dominators[other]
                    else:
                        common = dominators[common]
                common = other
            if dominators[block] != common:
                dominators[block], has_changed = common, True
    return dominators


def outlines(loops: dict[int, set[int]], starts: Sequence[int]) -> list[Loop]:
    """`starts` has the offset of each block, and then the end of the last."""
    found = []
    for header, blocks in sorted(loops.items()):
        ranges: list[tuple[int, int]] = []
        for block in sorted(blocks):
            start = ranges.pop()[0] if block - 1 in blocks else starts[block]
            ranges.append((start, starts[block + 1]))
        found.append(Loop(sum(header in other for other in loops.values()), ranges))
    return found
