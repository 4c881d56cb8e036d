"""The cuts that a build allows."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from inspector.core.analysis import sizes
from inspector.core.analysis.arguments.family import Family, families
from inspector.core.analysis.build import Build
from inspector.core.analysis.copies import variant_groups
from inspector.core.analysis.savings.plan import Cut, Place, Plan
from inspector.core.analysis.savings.pricing import Pricer
from inspector.core.model import host_categories
from inspector.core.model.arch import natural, target
from inspector.core.model.gpus import COMMON, preference, runs_on
from inspector.core.model.phrases import counted, listed
from inspector.core.names.arguments import ABSENT, path_text
from inspector.core.names.structure import scopes_of
from inspector.core.table import query

_MOST_FAMILIES, _MOST_VALUES = 12, 6
_COSTLY_TYPES = ("double",)  # Few GPUs are good at it.
_MOST_SHARE = 0.7  # A value that has more of its family is the usual case, which nobody would drop.
_FEW_VALUES = 24  # An argument with more is no switch that one could turn off.


def cuts(build: Build, pricer: Pricer) -> Iterator[Cut]:
    yield from of_images(pricer)
    yield from _of_host(pricer)
    yield from _of_copies(build, pricer)
    yield from _of_arguments(build)
    if build.has_launches:
        ran: dict[str, bool] = {}
        for symbol, launches, kind in build.merged.rows.fields("symbol", "launches", "kind"):
            if kind == "kernel" and launches is not None:
                ran[symbol] = ran.get(symbol, False) or launches > 0
        idle = frozenset(symbol for symbol, has_run in ran.items() if not has_run)
        how, loses = "Instantiate only what the profile ran.", "Any other workload may need them."
        yield Cut("drop-unused", counted(len(idle), "kernel"), how, loses, Plan(symbols=idle), "at most", "launches=0")


def of_filter(build: Build, filter: str) -> Cut:
    """Functions of which every architecture matches go altogether, with their PTX and their host code."""
    chosen = set(build.filtered(build.functions, filter).fields("symbol", "arch"))
    staying = {row[0] for row in build.compiled.rows.fields("symbol", "arch") if row not in chosen}
    symbols = frozenset(symbol for symbol, _ in chosen if symbol not in staying)
    copies = frozenset(
        (place, symbol) for place, symbol, arch, *_ in _rows(build) if (symbol, arch) in chosen and symbol in staying
    )
    how = "Remove these instantiations, and the host code that launches them."
    loses = f"{counted(len({symbol for symbol, _ in chosen}), 'function')}."
    return Cut(
        "drop-filter",
        filter,
        how,
        loses,
        Plan(symbols=symbols, copies=copies, launchers=_launchers(build, filter, symbols)),
        filter=filter,
    )


def _launchers(build: Build, filter: str, kernels: frozenset[str]) -> frozenset[tuple[str, int]]:
    """The host's template instantiations that a filter on names matches too."""
    if not kernels or query.fields(filter):
        return frozenset()
    host = sizes.pieces(build, ["kernel"], filter)[1].fields("symbol", "name", "kind", "size_bytes")
    return frozenset(
        (symbol, size) for symbol, name, kind, size in host
        if kind == sizes.HOST and "<" in name and symbol not in kernels and "__device_stub_" not in symbol
    )  # fmt: skip


def _rows(build: Build) -> Iterator[tuple[Place, str, str, str | None, str | None, str]]:
    """Each copy of each function that has bytes of its own: its place, symbol, architecture, hash, body and binary."""
    for source in build.sources:
        fields = "member", "image_offset", "size_bytes", "symbol", "arch", "code_hash", "body", "binary"
        for member, offset, size, symbol, arch, code, body, binary in source.findings.functions.fields(*fields):
            if size:
                yield (source.label, member, offset), symbol, arch, code, body, binary or source.label


def _fallback(arch: str, others: set[str]) -> str:
    gpu = target(arch)
    device = f"sm_{gpu.major}{gpu.minor}" if gpu else arch
    name = f"{device} ({COMMON[device]})" if device in COMMON else device
    for status, outcome in (("native", "would run the code for {}"), ("jit", "would compile {} at its first use")):
        if usable := [other for other in others if runs_on(other, device) == status]:
            return f"{name} {outcome.format(max(usable, key=preference))}."
    return f"{name} would have no kernel image."


def of_images(pricer: Pricer) -> Iterator[Cut]:
    payloads = [stock.payload for stock in pricer.stock]
    archs = {payload.arch for payload in payloads if not payload.is_leftover}
    for arch in sorted(archs, key=natural) if len(archs) > 1 else ():
        plan, number = Plan(archs=frozenset([arch])), arch.partition("_")[2]
        if arch.startswith("compute"):
            how = f"Leave out code={arch}; in CMake write {number}-real, and in TORCH_CUDA_ARCH_LIST drop +PTX."
            yield Cut(
                "drop-ptx", arch, how, "GPUs without machine code of their own could no longer run it.", plan, "exact"
            )
        elif arch.startswith("lto"):
            yield Cut(
                "drop-arch",
                arch,
                f"Leave out code={arch}.",
                "Optimisation at link time and at run time.",
                plan,
                "exact",
            )
        elif arch.startswith(("sm", "gfx", "amdgcn")):
            flag = f"-gencode arch=compute_{number},code={arch}" if number else f"--offload-arch={arch}"
            yield Cut(
                "drop-arch", arch, f"Leave out {flag}.", _fallback(arch, archs - {arch}), plan, "exact", f"arch:{arch}"
            )
    if any(arch.startswith(("sm", "compute")) for arch in archs):
        loses = "Drivers before 550 (CUDA 12.4), and some time when a module is first loaded."
        yield Cut(
            "compress", "size", "Compile with --compress-mode=size (nvcc 12.8 or later).", loses, Plan(compress=True)
        )
    elif archs:
        yield Cut(
            "compress",
            "offload",
            "Compile with --offload-compress.",
            "Old ROCm runtimes.",
            Plan(compress=True),
            "at least",
        )
    if any(payload.is_leftover for payload in payloads):
        how = "Run objcopy --remove-section=__nv_relfatbin on it, or link the device code in a step of its own."
        yield Cut(
            "drop-unlinked",
            "input to the device link",
            how,
            "A further device link against it.",
            Plan(leftovers=True),
            "exact",
        )
    if any(stock.has_lines and stock.can_be_tried for stock in pricer.stock):
        loses = "Source lines in profilers, and in this tool."
        yield Cut("strip", "device line information", "Compile without -lineinfo and -G.", loses, Plan(lines=True))


def _of_host(pricer: Pricer) -> Iterator[Cut]:
    present = {section.category for source in pricer.sources for section in source.findings.host_sections}
    for category, how, loses in (
        (host_categories.DEBUG, "Run strip --strip-debug, or compile without -g.", "Debugging of host code."),
        (host_categories.STRIPPABLE, "Run strip --strip-unneeded, or link with -s.", "Names in backtraces."),
    ):
        if category in present:
            yield Cut("strip", category, how, loses, Plan(host_categories=frozenset([category])), "exact")


def _of_copies(build: Build, pricer: Pricer) -> Iterator[Cut]:
    rows = list(_rows(build))
    apart = variant_groups({row[-1] for row in rows})
    seen: set[tuple[object, ...]] = set()
    within: set[tuple[Place, str]] = set()
    across: set[tuple[Place, str]] = set()
    codes: dict[tuple[str, str], set[tuple[str, str | None]]] = {}
    real, stubs = set(), []
    for place, symbol, arch, code, body, binary in rows:
        if (own := (symbol, arch, binary)) in seen:
            within.add((place, symbol))
        elif (symbol, arch, code, apart.get(binary)) in seen:
            across.add((place, symbol))
        seen.update((own, (symbol, arch, code, apart.get(binary))))
        if body == "code":
            real.add(symbol)
            codes.setdefault((binary, symbol), set()).add((arch, code))
        elif body:
            stubs.append((place, symbol))
    # The PTX beside a copy goes with it.
    portable: dict[tuple[object, ...], list[Place]] = {}
    containers = {stock.place: (*stock.place[:2], stock.payload.container) for stock in pricer.stock}
    for stock in pricer.stock:
        if stock.payload.arch.startswith("compute"):
            portable.setdefault(containers[stock.place], []).append(stock.place)
    for copies, where, how in (
        (
            within,
            "copies within a binary",
            "Instantiate each in one source file, and declare it extern template in the others.",
        ),
        (across, "copies across binaries", "Move the kernels that they share into one library."),
    ):
        copies |= {(other, symbol) for place, symbol in copies for other in portable.get(containers.get(place, ()), ())}
        yield Cut(
            "deduplicate",
            where,
            how,
            "Nothing.",
            Plan(copies=frozenset(copies)),
            filter="copies>1" if copies is within else "",
        )
    firsts: dict[tuple[object, ...], str] = {}
    twins = [
        symbol
        for (binary, symbol), own in codes.items()
        if firsts.setdefault((binary, frozenset(own)), symbol) != symbol
    ]
    worst = [family for family, _ in Counter(build.names.family[symbol] for symbol in twins).most_common(2)]
    how = f"Launch one instantiation for all that have the same code_hash, as in {listed(worst or ['none'])}."
    yield Cut("deduplicate", "identical code under other names", how, "Nothing.", Plan(symbols=frozenset(twins)))
    how = "Compile each source file only for the architectures on which its kernels have a body."
    plan = Plan(copies=frozenset(stub for stub in stubs if stub[1] in real))
    yield Cut(
        "drop-stubs",
        "kernels without a body",
        how,
        "A launch there would fail, where it now does nothing or traps.",
        plan,
        "at most",
        "body:empty|trap",
    )


def _of_arguments(build: Build) -> Iterator[Cut]:
    """The values that cost most in one family, and the types that cost most in all the large ones together."""
    search = build.functions.search
    stored, (symbols, symbol_codes) = np.nan_to_num(search.figure("stored_bytes")), search.labels("symbol")
    largest = sorted(families(search, np.arange(search.size)), key=lambda family: -stored[family[1]].sum())
    found = []
    for name, rows in largest[:_MOST_FAMILIES]:
        family = Family(name, search, rows)
        for at, (_, values, _) in enumerate(family.arguments):
            costs = np.bincount(family.columns[at], stored[rows])
            found += [
                (costs[code], family, at, code)
                for code, value in enumerate(values)
                if len(values) <= _FEW_VALUES and value != ABSENT and costs[code] <= _MOST_SHARE * costs.sum()
            ]
    found.sort(key=lambda one: -one[0])
    taken: Counter[str] = Counter()
    for _, family, at, code in found:
        # One large family must not crowd the others out.
        if (
            taken[family.name] < max(2, 2 * _MOST_VALUES // len(largest[:_MOST_FAMILIES]))
            and taken.total() < 2 * _MOST_VALUES
        ):
            taken[family.name] += 1
            argument = family.arguments[at]
            own = frozenset(symbols[one] for one in symbol_codes[family.rows[family.columns[at] == code]].tolist())
            title, path = build.parameters().title(argument), path_text(argument.places[0].path)
            filter = f'{query.exactly("family", family.name)} arg{path}:"{argument.values[code]}"'
            short = scopes_of(family.name)[-1]
            place = "" if title.startswith(f"{short} #") else f" in {short}"
            yield _argument_cut(f"{title} = {family.labels(at)[code]}{place}", own, filter)
    for type_name in _COSTLY_TYPES if len(largest) > 1 else ():
        filter = f"/<(.*[<, ])?{type_name}[,>].*\\(/"
        own = frozenset(symbols[one] for one in symbol_codes[search.mask(filter)].tolist())
        if len({build.names.family[symbol] for symbol in own}) > 1:
            cut = _argument_cut(f"{type_name} in all families", own, filter)
            yield cut._replace(plan=cut.plan._replace(launchers=_launchers(build, filter, own)))


def _argument_cut(target: str, symbols: frozenset[str], filter: str) -> Cut:
    how = "Remove that value from the dispatch, or from the explicit instantiations."
    return Cut(
        "drop-argument",
        target,
        how,
        f"{counted(len(symbols), 'instantiation')}.",
        Plan(symbols=symbols),
        filter=filter,
    )
