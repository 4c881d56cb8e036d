"""The errors that reach users."""


class InputError(Exception):
    """An input or a request is at fault. The message names the cause in the user's terms."""


class Cancelled(BaseException):
    """The user stopped the work. Not an Exception, so that readers' handlers let it pass."""


def describe(error: Exception) -> str:
    """The cause of a failure, without Python's decoration."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, MemoryError):
        return "ran out of memory"
    return f"damaged data ({error or type(error).__name__})"
