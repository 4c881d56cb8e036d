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
    text: str  # as the user wrote it

    def matches(self, family: str, arch: str | None) -> bool:
        return bool(self.family.fullmatch(family) and self.arch.fullmatch(arch or ""))


class Rules(NamedTuple):
    limits: dict[str, int]
    no_missing: bool = False
    exceptions: tuple[Override, ...] = ()
    gpus: tuple[str, ...] = ()
    max_size: int | None = None
    same_code: bool = False

    def limits_for(self, family: str, arch: str | None) -> dict[str, int] | None:
        """None if the family is to be ignored. Later exceptions override earlier ones."""
        limits = dict(self.limits)
        for exception in self.exceptions:
            if exception.matches(family, arch):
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
        gpus, size = document.pop("gpu", []), document.pop("max-size", None)
        gpus = [gpus] if isinstance(gpus, str) else gpus
        if not isinstance(gpus, list) or not all(isinstance(gpu, str) for gpu in gpus):
            raise InputError("`gpu` must be text, or a list of texts")
        _check_keys(document, {"no-missing": bool, "same-code": bool, "gpu": str, "max-size": int, "exception": list})
        exceptions = tuple(map(_exception, document.get("exception", ())))
        return Rules(
            _limits(document), document.get("no-missing", False), exceptions, tuple(gpus),
            None if size is None else size_in(str(size)), document.get("same-code", False),
        )  # fmt: skip
    except (OSError, InputError) as error:
        raise InputError(f"{path}: {describe(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def size_in(text: str) -> int:
    """100MB is decimal; 100M and 100MiB are binary."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmg])(ib|b|)|b?)", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is no size; write bytes, or such as 100MB or 1.5GiB")
    return int(float(match[1]) * (1000 if match[3] == "b" else 1024) ** " kmg".index(match[2] or " "))


def _exception(entry: Any) -> Override:
    if not isinstance(entry, dict) or "family" not in entry:
        raise InputError("each [[exception]] needs a `family`")
    _check_keys(entry, {"family": str, "arch": str, "ignore": bool})
    family, arch = (_wildcard(entry.get(key, "*")) for key in ("family", "arch"))
    text = ", ".join(f"{key} = {entry[key]!r}" for key in ("family", "arch") if key in entry)
    return Override(family, arch, _limits(entry), entry.get("ignore", False), text)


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
