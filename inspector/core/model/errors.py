"""The errors that reach users. A fault of the input and a bug of ours are never taken for each other."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """An input or a request is at fault. The message names the cause in the user's terms."""


class Bug(Exception):
    """A bug that showed in another process. The message is its description."""


class Cancelled(BaseException):
    """The user stopped the work. Not an Exception, so that readers' handlers let it pass."""


# What an input or the machine can cause. Any other exception is a bug.
EXPECTED = (InputError, OSError, MemoryError)


def is_debugging() -> bool:
    """Whether bugs are to show their tracebacks."""
    return bool(os.environ.get("KINSPECT_DEBUG"))


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Encloses a call into a library that parses input, as those raise all kinds of exceptions on damaged data."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"truncated or damaged: {what} cannot be decoded ({error or type(error).__name__})") from None


def describe(error: Exception) -> str:
    """The cause of a failure, without Python's decoration."""
    if isinstance(error, MemoryError):
        return "ran out of memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, (*EXPECTED, Bug)):
        return str(error)
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {os.path.basename(frames[-1].filename)}:{frames[-1].lineno}" if frames else ""
    return f"internal error, which is a bug in Kernel Inspector: {type(error).__name__}{place}: {error}"
