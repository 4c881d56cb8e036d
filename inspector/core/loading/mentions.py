"""Sorts the mangled-looking words of loose text into whole names and fragments."""

import re
from bisect import bisect_right

from inspector.core.loading.naming import Names
from inspector.core.model import records
from inspector.core.model.figures import Function
from inspector.core.model.functions import Functions
from inspector.core.model.records import Findings, SymbolTable
from inspector.core.names.structure import parse
from inspector.core.readers.logs.mentions import HOST

_UNIQUE_SUFFIX = re.compile(r"(?:_\d+)+$")  # added by tools that need each name once


def candidates(findings: Findings) -> list[str]:
    return [symbol for row in findings.mentions for symbol in (row.symbol, _UNIQUE_SUFFIX.sub("", row.symbol))]


def settle(findings: Findings, names: Names) -> None:
    """Move whole functions to the rows, and other whole names to the symbols."""
    whole: dict[str, Function] = {}
    for row in findings.mentions:
        for symbol in (row.symbol, _UNIQUE_SUFFIX.sub("", row.symbol)):
            if names.name[symbol] != symbol:
                whole.setdefault(symbol, row._replace(symbol=symbol))
                break
    ordered = [*sorted(whole), "~"]
    data, functions = [], []
    for symbol, row in whole.items():
        structure = parse(names.name[symbol])
        # A name cut in just the right place still demangles. Only plain overloads extend each other by right.
        following = ordered[bisect_right(ordered, symbol)]
        if following.startswith(symbol) and (structure.parameters is None or structure.arguments):
            continue
        if structure.parameters is None or structure.special or row.kind == HOST:
            data.append(symbol)
        else:
            functions.append(row)
    findings.functions.extend(Functions.of(functions))
    if data:
        findings.tables.append(SymbolTable("listing", "text", data, bytes([records.UNSTATED]) * len(data)))
    findings.mentions = []
