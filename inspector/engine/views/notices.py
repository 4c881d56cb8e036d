"""The findings, each with the way to its evidence."""

from inspector.core.model.address import DEVICE, Address
from inspector.core.names.structure import scopes_of
from inspector.core.questions.findings import Findings
from inspector.engine.index import BuildIndex
from inspector.engine.messages import Jump, Notice
from inspector.engine.views.outlines import shown

_VIEWS = {
    "spills": "Spills", "missing": "Missing", "missing --unchecked": "Unchecked", "compat": "Will it run?",
    "savings": "Savings", "diff": "Changes", "kernels": "Kernels", "summary": "Sources",
}  # fmt: skip
# The window has a panel or a button for what the command line's advice names.
_IN_WINDOW = {
    "`kinspect savings`": "Savings", "`kinspect spills`": "Spills",
    "that `kinspect missing --fix` writes": "from Copy all fixes",
}  # fmt: skip
_MOST = 40


def notices(index: BuildIndex) -> tuple[list[Notice], str]:
    if not index.is_complete:
        return [], "Still reading…"
    answer = Findings().ask(index.build)
    found = []
    for row in answer.table[:_MOST]:
        action, address = row["action"], None
        for words, replacement in _IN_WINDOW.items():
            action = action.replace(words, replacement)
        if row["symbol"]:
            address = Address(DEVICE, tuple(scopes_of(row["family"])), row["symbol"], row["arch"], 0)
        jump = Jump(_VIEWS[row["evidence"]], row["filter"], address) if row["evidence"] in _VIEWS else None
        found.append(Notice(row["severity"], shown(row["title"], 400), shown(action, 700), jump))
    return found, answer.empty
