"""Findings from the errors and remarks in logs."""

import re
from collections.abc import Iterator

from inspector.core.analysis.build import Build
from inspector.core.model.phrases import counted, listed
from inspector.core.model.records import Message
from inspector.core.names.spelling import brief
from inspector.core.questions.finders.finding import Finding

_ADVICE = {
    "too much shared data": (
        "Static shared memory is limited to 48 KiB. Use less, or allocate it dynamically and opt in."
    ),
    "too much local": "Shrink the kernel's local arrays, or move them to global memory.",
    "too much global constant": "Constant memory is limited to 64 KiB. Move the largest tables to global memory.",
    "too much parameter space": "Pass the large argument through a pointer.",
    "wgmma": "Keep the accumulator registers untouched between the start of a wgmma stage and its wait.",
    "setmaxnreg": "Give the kernel a launch bound or a register limit, so that ptxas knows its registers at entry.",
    "requires .target": (
        "Compile this file only for the architectures that have the instruction, or guard it with __CUDA_ARCH__."
    ),
    "not supported on .target": "Compile for the `a` target, such as sm_90a, or guard it with __CUDA_ARCH__.",
    "Unsupported .version": "The PTX is newer than this ptxas. Use one toolkit throughout.",
    "regcount": "A callee uses more registers than the kernel's launch bound leaves. Compile it with -maxrregcount.",
    "egister allocation failed": "The register limit is too low for this kernel. Raise it, or loosen the launch bound.",
    "is out of range": (
        "The launch bound asks for more threads or blocks than this GPU has, so it is ignored. Lower it."
    ),
    "not defined for option": "This toolkit does not know that architecture. Drop it, or use another toolkit.",
}


def findings(build: Build) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[Message]] = {}
    for message in dict.fromkeys(message for source in build.sources for message in source.findings.messages):
        # One remark of the compiler on many functions is one finding.
        wording = re.sub(r"'[^']*'|_Z\w+|\b0x\w+|\b\d+", "", message.text) if message.kind == "compiler" else ""
        groups.setdefault((message.kind, wording), []).append(message)
    names = build.named(message.symbol for own in groups.values() for message in own if message.symbol)
    for (kind, _), messages in groups.items():
        first = messages[0]
        symbols = list(dict.fromkeys(brief(names.name[message.symbol]) for message in messages if message.symbol))
        if kind == "compiler":
            title = first.text.replace(first.symbol, symbols[0]) if first.symbol else first.text
            if len(symbols) > 1:
                title += f" (and {counted(len(symbols) - 1, 'other function')})"
            action = next(
                (advice for words, advice in _ADVICE.items() if words in first.text), "See the log for its context."
            )
            yield Finding("error" if first.is_error else "warning", kind, title, action, len(symbols) or len(messages))
        elif kind == "multiple-definition":
            files = list(dict.fromkeys(file for message in messages for file in message.files))
            title = f"{listed(symbols, 2)} {'is' if len(symbols) == 1 else 'are'} defined more than once"
            action = (
                "If a header defines it, mark it inline or move it to one source file. Otherwise link only one of the "
                "files."
            )
            yield Finding("error", kind, f"{title}, in {listed(files)}" if files else title, action, len(symbols))
        elif kind == "too-large":
            title = "The binary has outgrown the reach of its relocations, which is 2 GiB on x86-64"
            action = (
                "Build for fewer architectures, compress the device code (-Xfatbin -compress-all), or split the "
                "library."
            )
            yield Finding("error", kind, title, action, len(messages))
        else:
            yield _no_image(messages)


def _no_image(messages: list[Message]) -> Finding:
    text = "\n".join(message.text for message in messages)
    gpu = re.search(r"capability (sm_\d+)", text)
    built = re.search(r"capabilities ((?:(?:sm|compute)_\w+ ?)+)", text)
    if "unsupported toolchain" in text:
        title, action = (
            "The driver is too old for the PTX that it was given",
            "Update the driver, or build machine code for this GPU.",
        )
    else:
        title = (
            "The binary has no code for this "
            f"GPU{f' ({gpu[1]})' if gpu else ''}{f', only for {built[1]}' if built else ''}"
        )
        action = (
            f"Build it for this GPU. `kinspect compat --gpu {gpu[1] if gpu else 'GPU'} LIBRARY` shows which kernels "
            "lack it."
        )
    return Finding("error", "no-kernel-image", title, action, len(messages))
