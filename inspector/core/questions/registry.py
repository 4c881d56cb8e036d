"""All questions. Each is imported only when it is asked, which keeps a command's start short."""

from importlib import import_module

from inspector.core.questions.question import Question, Tab

# A command's name is that of its module and, with a capital, of the class in it.
COMMANDS = (
    "findings",
    "summary",
    "kernels",
    "spills",
    "code",
    "arguments",
    "symbols",
    "missing",
    "occupancy",
    "sizes",
    "savings",
    "compat",
    "diff",
    "check",
)


def question(command: str) -> type[Question]:
    found: type[Question] = getattr(import_module(f"{__package__}.{command}"), command.capitalize())
    return found


def tabs() -> list[Tab]:
    return [tab for command in COMMANDS for tab in question(command).tabs()]
