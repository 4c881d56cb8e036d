"""Regular expressions that are compiled on first use. Compiling all of them takes longer than reading a small log."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self._pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        compiled = re.compile(self._pattern, self._flags)
        vars(self).update({name: getattr(compiled, name) for name in dir(compiled) if not name.startswith("_")})
        self.__class__ = _Compiled  # type: ignore[assignment]  # having __getattr__ slows every lookup
        return getattr(compiled, name)


class _Compiled:
    """Has a pattern's methods as its own."""


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _Lazy(pattern, flags))
