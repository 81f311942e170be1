"""The error that reaches a user as one message, without a traceback."""


class UmpireError(Exception):
    """Bad usage, input or configuration. The message names the cause and the fix."""
