"""Violations as SARIF 2.1.0, which code hosts show beside the source."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from inspector.core.table.table import Row, Table


def _uri(path: str) -> str:
    """Relative to the current folder if it lies there, as code hosts expect."""
    absolute = Path(os.path.abspath(path))
    return (
        quote(absolute.relative_to(Path.cwd()).as_posix()) if absolute.is_relative_to(Path.cwd()) else absolute.as_uri()
    )


def _result(row: Row) -> dict[str, Any]:
    location: dict[str, Any] = {"physicalLocation": {"artifactLocation": {"uri": _uri(row["file"])}}}
    if row["line"]:
        location["physicalLocation"]["region"] = {"startLine": row["line"]}
    if row["symbol"]:
        location["logicalLocations"] = [
            {"fullyQualifiedName": row["name"], "decoratedName": row["symbol"], "kind": "function"}
        ]
    # In a message, square brackets would make a link.
    text = row["message"].replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"ruleId": row["rule"], "level": "error", "message": {"text": text}, "locations": [location]}


def as_sarif(violations: Table, notes: Sequence[str], is_complete: bool, version: str) -> str:
    rules = [{"id": rule} for rule in dict.fromkeys(violations.column("rule"))]
    notifications = [{"level": "warning", "message": {"text": note}} for note in notes]
    run = {
        "tool": {"driver": {"name": "Kernel Inspector", "version": version, "rules": rules}},
        "invocations": [{"executionSuccessful": is_complete, "toolExecutionNotifications": notifications}],
        "results": list(map(_result, violations)),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"
