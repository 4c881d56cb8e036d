"""Finds the kernel that a profiler means.

Nsight drops outer namespaces, writes `T1` for a template parameter, `1` for `true`, and lambdas in its own way.
"""

import re
from collections.abc import Iterable, Mapping

from inspector.core.names.spelling import canonical
from inspector.core.names.structure import ANONYMOUS, family, is_within, parse, scopes_of

_NSIGHT_LAMBDA = re.compile(r"\[lambda(\([^\[\]]*\)) \(instance (\d{1,6})\)\]")
_LAMBDA = re.compile(r"'lambda(\d*)'\(([^()]*)\)")
_SCOPE = re.compile(r"\b\w++::")
_PARENTHESES = re.compile(r"\([^()]*\)")
_WORD = re.compile(r"-?\w+")
_SYNONYMS = {"true": "1", "false": "0"}
_SILENT = re.compile(r"void|const|auto|T\d+")


def _usual(name: str) -> str:
    """Spelled as a demangler would."""
    name = name.replace("<unnamed>", ANONYMOUS).replace("operator ()", "operator()")
    return _NSIGHT_LAMBDA.sub(r"{lambda\1#\2}", name).removesuffix(" [clone .kd]").removesuffix(".kd")


def _words(text: str) -> list[str]:
    return [_SYNONYMS.get(word, word) for word in _WORD.findall(text) if not _SILENT.fullmatch(word)]


def _outline(name: str) -> list[str]:
    """The words of a name without namespaces, casts and the parameters of all but lambdas."""
    text = _SCOPE.sub("", canonical(parse(name).qualified).replace(f"{ANONYMOUS}::", ""))
    text, count = _LAMBDA.sub(r" lambda\1 \2 ", text), 1
    while count:
        text, count = _PARENTHESES.subn(" ", text)
    return _words(text)


class Matcher:
    """`name` and `family` are by symbol."""

    def __init__(self, symbols: Iterable[str], name: Mapping[str, str], family: Mapping[str, str]) -> None:
        self._name = name
        self._symbols = dict.fromkeys(symbols)
        self._by_family: dict[str, list[str]] = {}
        for symbol in self._symbols:
            self._by_family.setdefault(family[symbol], []).append(symbol)
        self._outlines: dict[str, dict[tuple[str, ...], list[str]]] = {}

    def candidates(self, written: str) -> list[str]:
        """The symbols that a profiler could have written so."""
        name = _usual(written)
        if name in self._symbols:
            return [name]
        scopes = scopes_of(family(name))
        families = [other for other in self._by_family if other.endswith(scopes[-1])]
        families = [
            other for other in families if scopes_of(other)[-1] == scopes[-1] and is_within(scopes, scopes_of(other))
        ]
        structure = parse(name)
        if structure.parameters is None and not structure.arguments:  # It gives the bare name of the function.
            return [symbol for other in families for symbol in self._by_family[other]]
        outline = tuple(_outline(name))
        found = [symbol for other in families for symbol in self._by_outline(other).get(outline, ())]
        return self._narrowed(found, name)

    def _by_outline(self, family: str) -> dict[tuple[str, ...], list[str]]:
        if family not in self._outlines:
            outlines = self._outlines[family] = {}
            for symbol in self._by_family[family]:
                outlines.setdefault(tuple(_outline(self._name[symbol])), []).append(symbol)
        return self._outlines[family]

    def _narrowed(self, symbols: list[str], name: str) -> list[str]:
        """Overloads, and namesakes in other namespaces, share an outline."""
        text, parameters = canonical(name), parse(name).parameters
        if exact := [symbol for symbol in symbols if canonical(self._name[symbol]) == text]:
            return exact
        if parameters is None:
            return symbols
        words = _words(canonical(parse(name).signature))
        fitting = []
        for symbol in symbols:
            other = parse(self._name[symbol])
            has_as_many = "..." in text or len(other.parameters or ()) == len(parameters)
            if has_as_many and (other.arguments or is_within(words, _words(canonical(other.signature)))):
                fitting.append(symbol)
        if len(fitting) < 2:
            return fitting
        words = _words(_PARENTHESES.sub(" ", text))
        return [symbol for symbol in fitting if is_within(words, _words(canonical(self._name[symbol])))] or fitting
