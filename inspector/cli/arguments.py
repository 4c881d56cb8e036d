"""The command line's grammar and help."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence

from inspector import __version__

Parser = argparse.ArgumentParser
_FORMAT_BY_ENDING = {".csv": "csv", ".json": "json", ".md": "markdown"}
_FILTER_HELP = """\
filters:
  gemm float          names with both words     -cutlass       without this one
  "blend<float, 4>"   this exact text           /exec.*Cuda/   a regular expression
  spills>0 regs>=128  figures: spills stores loads regs stack shared code size copies
  arch:sm_90          labels: arch kind source member family cause status change

exit status: 0 done, 1 a check failed, 2 bad input or usage, or part of an input unread"""
_EXAMPLES = """\
examples:
  kinspect spills libfoo.so                  which kernels spill, worst first
  make 2>&1 | kinspect missing --groups -    why does this not link?
  kinspect compat --gpu H100 libfoo.so       will it run?
  kinspect diff old/libfoo.so new/libfoo.so  what changed?

`kinspect COMMAND --help` tells more."""


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text)


def _files(parser: Parser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="binary, log, snapshot or folder; - is standard input")


def _linked_files(parser: Parser) -> None:
    _files(parser)
    _folders(parser)


def _folders(parser: Parser) -> None:
    parser.add_argument(
        "-L", "--library-folder", action="append", default=[], metavar="DIR", help="also look here for dependencies"
    )


def _spills(parser: Parser) -> None:
    _files(parser)
    parser.add_argument("--lines", action="store_true", help="one row for each source line (needs -lineinfo)")


def _missing(parser: Parser) -> None:
    _linked_files(parser)
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--groups", action="store_true", help="one row for each family and cause")
    view.add_argument("--fix", action="store_true", help="print C++ explicit instantiations")
    view.add_argument("--grid", metavar="FAMILY", help="the family's defined, missing and unreferenced combinations")
    view.add_argument("--hints", action="store_true", help="gaps that nothing references; these are guesses")
    view.add_argument("--unchecked", action="store_true", help="symbols that an absent dependency might define")


def _sizes(parser: Parser) -> None:
    from inspector.core.analysis.sizes import GROUPINGS

    _files(parser)
    parser.add_argument("--by", choices=GROUPINGS, default="family", help="default: family")


def _occupancy(parser: Parser) -> None:
    _files(parser)
    parser.add_argument("--block-size", type=_count, default=256, metavar="N", help="threads a block (default: 256)")
    parser.add_argument("--dynamic-shared-bytes", type=_count, default=0, metavar="N", help="added to each block")


def _compat(parser: Parser) -> None:
    _files(parser)
    parser.add_argument("--gpu", required=True, help="such as sm_89, gfx90a, H100 or 'RTX 4090'")


def _diff(parser: Parser) -> None:
    parser.add_argument("old", metavar="OLD", help="binary, log, snapshot or folder")
    parser.add_argument("new", metavar="NEW")
    parser.add_argument("--by", choices=("function", "family"), default="function", help="default: function")
    _folders(parser)


def _check(parser: Parser) -> None:
    _linked_files(parser)
    parser.add_argument("--baseline", metavar="OLD", help="fail on spills that are new or have grown since this")
    parser.add_argument("--max-spill-bytes", type=_count, metavar="N", help="stores and loads together")
    parser.add_argument("--max-registers", type=_count, metavar="N")
    parser.add_argument("--max-stack-bytes", type=_count, metavar="N", help="with callees, where that is known")
    parser.add_argument("--no-missing", action="store_true", help="fail on any missing symbol")
    parser.add_argument("--config", metavar="TOML", help="limits and exceptions; options override its limits")


_COMMANDS: dict[str, tuple[str, Callable[[Parser], None]]] = {
    "summary": ("what each input holds", _linked_files),
    "kernels": ("device functions with their registers, stack, spills and shared memory", _files),
    "spills": ("the functions that spill, worst first", _spills),
    "symbols": ("host and device symbols, demangled", _files),
    "missing": ("undefined symbols with their causes and fixes", _missing),
    "sizes": ("where the bytes go", _sizes),
    "occupancy": ("theoretical occupancy, and what limits it", _occupancy),
    "compat": ("whether each kernel runs on a GPU", _compat),
    "diff": ("what changed between two builds", _diff),
    "check": ("fail a build that breaks its limits", _check),
}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    if argv and argv[0] in _COMMANDS:
        rest = list(argv[1:])
        while "--filter" in rest[:-1]:  # argparse would take the filter `-word` for an option
            at = rest.index("--filter")
            rest[at : at + 2] = [f"--filter={rest[at + 1]}"]
        options = _command(argv[0]).parse_intermixed_args(rest, argparse.Namespace(command=argv[0]))
        ending = os.path.splitext(options.output or "")[1].lower()
        options.format = options.format or _FORMAT_BY_ENDING.get(ending, "table")
        return options
    parser = Parser(
        prog="kinspect",
        description="Inspect CUDA, HIP and C++ libraries and their build logs.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"kinspect {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (purpose, _) in _COMMANDS.items():
        commands.add_parser(name, help=purpose)
    parser.parse_args(argv)
    parser.print_help(sys.stderr)
    raise SystemExit(2)


def _command(name: str) -> Parser:
    purpose, add_arguments = _COMMANDS[name]
    parser = Parser(
        prog=f"kinspect {name}",
        description=f"{purpose[0].upper()}{purpose[1:]}.",
        epilog=_FILTER_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_arguments(parser)
    parser.add_argument("--filter", default="", metavar="TEXT", help="keep the rows that match; see below")
    parser.add_argument(
        "--format", choices=("table", "csv", "json", "markdown"), help="default: by the ending of --output, or table"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write here instead of to standard output")
    return parser
