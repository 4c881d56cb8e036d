"""The limits that `check` enforces, and the TOML file that can hold them."""

import fnmatch
import re
from typing import Any, NamedTuple

from inspector.core.model.errors import InputError, describe
from inspector.core.model.figures import BY_LIMIT


class Override(NamedTuple):
    family: re.Pattern[str]
    arch: re.Pattern[str]
    limits: dict[str, int]
    ignore: bool


class Rules(NamedTuple):
    limits: dict[str, int]
    no_missing: bool = False
    exceptions: tuple[Override, ...] = ()

    def limits_for(self, family: str, arch: str | None) -> dict[str, int] | None:
        """None if the family is to be ignored. Later exceptions override earlier ones."""
        limits = dict(self.limits)
        for exception in self.exceptions:
            if exception.family.fullmatch(family) and exception.arch.fullmatch(arch or ""):
                if exception.ignore:
                    return None
                limits.update(exception.limits)
        return limits


def read_rules(path: str) -> Rules:
    import tomllib

    from inspector.core.readers.formats import encoding_of

    try:
        with open(path, "rb") as file:
            data = file.read(1 << 20)
        document = tomllib.loads(data.decode(encoding_of(data)))
        _check_keys(document, {"no-missing": bool, "exception": list})
        return Rules(
            _limits(document), document.get("no-missing", False), tuple(map(_exception, document.get("exception", ())))
        )
    except (OSError, InputError) as error:
        raise InputError(f"{path}: {describe(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def _exception(entry: Any) -> Override:
    if not isinstance(entry, dict) or "family" not in entry:
        raise InputError("each [[exception]] needs a `family`")
    _check_keys(entry, {"family": str, "arch": str, "ignore": bool})
    family, arch = (_wildcard(entry.get(key, "*")) for key in ("family", "arch"))
    return Override(family, arch, _limits(entry), entry.get("ignore", False))


def _wildcard(text: str) -> re.Pattern[str]:
    """Only `*` is special. What fnmatch makes of it does not backtrack, however many there are."""
    return re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", text)))


def _limits(entry: dict[str, Any]) -> dict[str, int]:
    return {key: entry[key] for key in BY_LIMIT if key in entry}


def _check_keys(entry: dict[str, Any], others: dict[str, type]) -> None:
    """A misspelt limit must not pass as no limit."""
    types = {**dict.fromkeys(BY_LIMIT, int), **others}
    words = {int: "a whole number from 0", bool: "true or false", str: "text", list: "written [[exception]]"}
    for key, value in entry.items():
        if key not in types:
            raise InputError(f"unknown key `{key}`; the keys here are {', '.join(types)}")
        if type(value) is not types[key] or (type(value) is int and value < 0):
            raise InputError(f"`{key}` must be {words[types[key]]}")
