"""The command line's grammar and help."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from inspector import __version__
from inspector.core.questions import registry
from inspector.core.questions.question import Option, Question
from inspector.core.table import query

Parser = argparse.ArgumentParser
_FORMAT_BY_ENDING = {".csv": "csv", ".json": "json", ".md": "markdown", ".sarif": "sarif"}
_STATUS_HELP = "exit status: 0 done, 1 a check failed, 2 bad input or usage, or part of an input unread"
_EXAMPLES = """\
examples:
  kinspect build.log build/                  what is worth acting on?
  kinspect spills libfoo.so                  which kernels spill, worst first
  make 2>&1 | kinspect missing --groups -    why does this not link?
  kinspect arguments libfoo.so               which template argument is to blame?
  kinspect savings foo.whl                   what can I cut?
  kinspect compat --gpu H100 libfoo.so       will it run?
  kinspect diff old/libfoo.so new/libfoo.so  what changed?

`kinspect COMMAND --help` tells more."""


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text)


class Invocation(NamedTuple):
    question: Question
    files: list[str]
    old: str | None  # the build to compare them with
    library_folders: list[str]
    format: str
    output: str | None  # None for standard output
    sort: str = ""  # a column, perhaps with :asc or :desc
    top: int | None = None


def parse(argv: Sequence[str]) -> Invocation:
    if argv and argv[0] in registry.COMMANDS:
        return _invocation(argv[0], list(argv[1:]))
    if argv and (argv[0] == "-" or os.path.exists(argv[0]) or "." in os.path.basename(argv[0])):
        return _invocation("findings", list(argv))
    parser = Parser(
        prog="kinspect",
        description="Inspect CUDA, HIP and C++ libraries and their build logs.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"kinspect {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in registry.COMMANDS:
        commands.add_parser(name, help=registry.question(name).purpose())
    parser.parse_args(argv)
    parser.print_help(sys.stderr)
    raise SystemExit(2)


def _invocation(command: str, words: list[str]) -> Invocation:
    while "--filter" in words[:-1]:  # argparse would take the filter `-word` for an option.
        at = words.index("--filter")
        words[at : at + 2] = [f"--filter={words[at + 1]}"]
    kind = registry.question(command)
    given = _parser(command, kind).parse_intermixed_args(words)
    values: dict[str, Any] = {name: getattr(given, name) for name in kind.options}
    values.update({name: tuple(value) for name, value in values.items() if type(value) is list})
    question = kind(**values)
    files, old = ([given.new], given.old) if kind.compares else (given.files, question.baseline_path())
    format_name = given.format or _FORMAT_BY_ENDING.get(os.path.splitext(given.output or "")[1].lower(), "table")
    format_name = format_name if format_name in kind.formats else "table"
    output = None if given.output in ("-", "") else given.output
    return Invocation(
        question,
        files,
        old,
        given.library_folder if kind.follows_links else [],
        format_name,
        output,
        given.sort,
        given.top,
    )


def _parser(command: str, kind: type[Question]) -> Parser:
    filters = "".join(f"  {example:24}{meaning}\n" for example, meaning in query.EXAMPLES.items())
    parser = Parser(
        prog=f"kinspect {command}",
        description=kind.__doc__,
        epilog=f"filters:\n{filters}\n{_STATUS_HELP}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if kind.compares:
        parser.add_argument("old", metavar="OLD", help="binary, log, snapshot or folder")
        parser.add_argument("new", metavar="NEW")
    else:
        parser.add_argument(
            "files", nargs="+", metavar="FILE", help="binary, log, snapshot or folder; - is standard input"
        )
    if kind.follows_links:
        parser.add_argument(
            "-L", "--library-folder", action="append", default=[], metavar="DIR", help="also look here for dependencies"
        )
    has_views = any(option.is_view for option in kind.options.values())
    views = parser.add_mutually_exclusive_group() if has_views else parser
    for name, option in kind.options.items():
        (views if option.is_view else parser).add_argument(
            f"--{name.replace('_', '-')}", help=option.help, **_settings(option)
        )
    parser.add_argument("--format", choices=kind.formats, help="default: by the ending of --output, or table")
    parser.add_argument(
        "--sort", default="", metavar="COLUMN", help="numbers descend and texts ascend; or add :asc or :desc"
    )
    parser.add_argument(
        "--top", type=_count, metavar="N", help="only the first N rows; 0 is all (default: on a terminal, a screenful)"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write here instead of to standard output")
    return parser


def _settings(option: Option) -> dict[str, Any]:
    if option.default is False:
        return {"action": "store_true"}
    if option.default == ():
        return {"action": "append", "default": [], "metavar": option.metavar}
    convert = str if isinstance(option.default, str) else _count
    return {
        "default": option.default,
        "type": convert,
        "metavar": option.metavar,
        "choices": option.choices,
    }
