"""Which spills lie in loops, and whose callees they are in."""

from functools import cache

import numpy as np

from inspector.core.readers.device import spills
from inspector.core.readers.device.cubin_layout import Layout
from inspector.core.readers.device.cubin_spills import CubinSpills
from inspector.core.readers.device.flow import Flow, flow_of
from inspector.core.readers.device.images import UNKNOWN, Images, Integers
from inspector.core.readers.device.nvinfo import Attributes
from inspector.core.readers.device.relocations import Relocations


class CallGraph:
    """Functions are given by their places in the layout."""

    def __init__(self, layout: Layout, relocations: Relocations, found: CubinSpills) -> None:
        self._layout, self._relocations, self._found = layout, relocations, found
        self._totals = found.stores + found.loads
        self.spilling_callees: dict[int, list[int]] = {}
        is_callee = ~layout.is_kernel & ((self._totals > 0) | (found.stores < 0))
        for callee in (is_callee & ~layout.is_owner).nonzero()[0].tolist():
            self.spilling_callees.setdefault(int(layout.owners[callee]), []).append(callee)
        if (is_callee & layout.is_owner).any() or self.spilling_callees:
            self._add_other_sections(set((is_callee & layout.is_owner).nonzero()[0].tolist()))

    def _add_other_sections(self, spilling: set[int]) -> None:
        """With -rdc or -G, a callee has a section of its own."""
        calls, inside = self._relocations.calls, {owner: list(own) for owner, own in self.spilling_callees.items()}
        callers: dict[int, set[int]] = {}
        for user, sites in calls.items():
            for _, callee in sites:
                callers.setdefault(int(self._layout.owners[callee]), set()).add(user)
        for owner in sorted(callers.keys() & (spilling | inside.keys())):
            reached, seen = [owner], {owner}
            for function in reached:
                reached += callers.get(function, set()) - seen
                seen |= callers.get(function, set())
            for user in reached[1:]:
                own = [owner] if owner in spilling else []
                self.spilling_callees.setdefault(user, []).extend(own + inside.get(owner, []))

    def callee_spills(self) -> Integers:
        totals = self._found.of_callees.copy()
        for user, callees in self.spilling_callees.items():
            if totals[user] >= 0 and (self._found.stores[callees] >= 0).all():
                totals[user] = self._totals[callees].sum()
            else:
                totals[user] = UNKNOWN
        return totals


class Loops:
    def __init__(
        self,
        images: Images,
        layout: Layout,
        attributes: Attributes,
        relocations: Relocations,
        found: CubinSpills,
        sms: Integers,
    ) -> None:
        self._images, self._layout, self._attributes = images, layout, attributes
        self._relocations, self._found, self._sms = relocations, found, sms
        self._flows: dict[int, Flow | None] = {}

    def flow(self, at: int) -> Flow | None:
        if at not in self._flows:
            layout, base = self._layout, int(self._layout.text_starts[at])
            section, start, end = self._images.data[base:], int(layout.starts[at]) - base, int(layout.ends[at]) - base
            indirect = self._attributes.branch_targets(int(layout.texts[at]))
            is_known = self._sms[at] >= spills.VOLTA and start < end
            self._flows[at] = flow_of(section, start, end, int(self._sms[at]), indirect) if is_known else None
        return self._flows[at]

    def depths(self, at: int, offsets: Integers) -> Integers | None:
        """Of some instructions of a function, by their offsets in the buffer."""
        flow = self.flow(at)
        return None if flow is None else flow.depths_at(offsets - self._layout.text_starts[at])

    def figures(self, graph: CallGraph) -> dict[str, Integers]:
        found, layout = self._found, self._layout
        totals = found.stores + found.loads
        in_loops, deepest, arrays = (np.where(found.stores < 0, UNKNOWN, 0) for _ in range(3))
        for at in (totals > 0).nonzero()[0].tolist():
            own = found.own_instructions(at)
            widths = own.stores.astype(np.int64) + own.loads
            depths = self.depths(at, own.offsets)
            in_loops[at] = UNKNOWN if depths is None else widths[depths > 0].sum()
            deepest[at] = UNKNOWN if depths is None else depths[widths > 0].max(initial=0)
        has_stack = layout.section_totals(found.frames != 0) > 0
        for at in (has_stack & (found.stores >= 0)).nonzero()[0].tolist():
            widths = found.code_of(at).local_accesses(int(layout.starts[at]), int(layout.ends[at]))[1]
            arrays[at] = max(widths.sum() - totals[at], 0)
        of_callees = np.where(layout.is_owner, np.minimum(found.of_callees, 0), UNKNOWN)
        for user, callees in graph.spilling_callees.items():
            looped = self._called_in_loops(user)
            parts = [totals[callee] if looped and callee in looped else in_loops[callee] for callee in callees]
            of_callees[user] = UNKNOWN if looped is None or min(parts) < 0 else sum(parts)
        # A sum of the two must not pass for the whole.
        in_loops[layout.is_owner & (of_callees < 0) & (in_loops == 0)] = UNKNOWN
        of_callees[in_loops < 0] = UNKNOWN
        return {
            "loop_spill_bytes": in_loops,
            "spill_loop_depth": deepest,
            "callee_loop_spill_bytes": of_callees,
            "local_array_bytes": arrays,
        }

    def _called_in_loops(self, root: int) -> set[int] | None:
        """The functions that some chain of calls reaches from inside a loop. None if that cannot be told."""
        calls_of = cache(self._calls)
        reached, seen = [(root, False)], {(root, False)}
        for caller, is_looped in reached:
            calls = calls_of(caller)
            if calls is None:
                return None
            for callee, depth in calls:
                if (step := (callee, is_looped or depth > 0)) not in seen:
                    seen.add(step)
                    reached.append(step)
        return {function for function, is_looped in reached if is_looped}

    def _calls(self, at: int) -> list[tuple[int, int]] | None:
        """Each callee of a function, and the loop depth of the call."""
        layout, flow = self._layout, self.flow(at)
        if flow is None:
            return None
        owner, base = int(layout.owners[at]), int(layout.text_starts[at])
        last = int(layout.owners.searchsorted(owner, "right"))
        by_offset = {int(layout.starts[other]) - base: other for other in range(owner, last)}
        sites = [(offset, by_offset[target]) for offset, target in flow.calls if target in by_offset]
        sites += [
            site for site in self._relocations.calls.get(owner, ()) if flow.starts[0] <= site[0] < flow.starts[-1]
        ]
        depths = flow.depths_at(np.array([offset for offset, _ in sites], np.int64)).tolist()
        return [(callee, depth) for (_, callee), depth in zip(sites, depths, strict=True)]
