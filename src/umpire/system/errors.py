"""The error that reaches a user as one message, without a traceback."""


class UmpireError(Exception):
    """Bad usage, input or configuration. The message names the cause and the fix."""


class BadValue(UmpireError, ValueError):
    """An argument of the Python API that is refused."""
