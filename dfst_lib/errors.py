"""The failures that a user can cause. Commands print them as one line, without a traceback."""

from traceback import walk_tb

USER_MODULE = "dfst_task_"  # begins the module name of a user's task or controller


class DFSTError(Exception):
    """The work could not be done."""

    exit_status = 1


class BadInput(DFSTError, ValueError):
    """An argument or a file is not what it has to be."""

    exit_status = 2


class DFSTWarning(UserWarning):
    """The work goes on, but the user should know."""


def fault_in_users_code(error: Exception) -> BadInput | None:
    """The error as one line, if it passed through code that was loaded from a user's file."""
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(USER_MODULE)
    ]
    return BadInput(f"{places[-1]}: {type(error).__name__}: {error}") if places else None


def excerpt(text: object, limit: int = 40) -> str:
    """Quote a user's text for a one-line message, shortened if it is long."""
    text = str(text)
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")
