"""The failures that a user can cause. Commands print them as one line, without a traceback."""


class DFSTError(Exception):
    """The work could not be done."""

    exit_status = 1


class BadInput(DFSTError, ValueError):
    """An argument or a file is not what it has to be."""

    exit_status = 2


class DFSTWarning(UserWarning):
    """The work goes on, but the user should know."""


def excerpt(text: object, limit: int = 40) -> str:
    """Quote a user's text for a one-line message, shortened if it is long."""
    text = str(text)
    return repr(text if len(text) <= limit else text[: limit - 1] + "…")
