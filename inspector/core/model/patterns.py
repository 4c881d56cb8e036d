"""Regular expressions that are compiled on first use. Compiling all of them takes longer than reading a small log."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, AnyStr, Generic


class Lazy(Generic[AnyStr]):
    """It has the compiled pattern's own methods, so a call costs no more than a call of those."""

    def __init__(self, pattern: AnyStr, flags: int = 0) -> None:
        self._pattern: AnyStr = pattern
        self._flags = flags

    @cached_property
    def _compiled(self) -> re.Pattern[AnyStr]:
        return re.compile(self._pattern, self._flags)

    @cached_property
    def match(self) -> Callable[..., re.Match[AnyStr] | None]:
        return self._compiled.match

    @cached_property
    def fullmatch(self) -> Callable[..., re.Match[AnyStr] | None]:
        return self._compiled.fullmatch

    @cached_property
    def search(self) -> Callable[..., re.Match[AnyStr] | None]:
        return self._compiled.search

    @cached_property
    def sub(self) -> Callable[..., AnyStr]:
        return self._compiled.sub

    def split(self, text: AnyStr) -> list[AnyStr]:
        return self._compiled.split(text)

    def findall(self, text: AnyStr) -> list[Any]:
        return self._compiled.findall(text)

    def finditer(self, text: AnyStr) -> Iterator[re.Match[AnyStr]]:
        return self._compiled.finditer(text)
