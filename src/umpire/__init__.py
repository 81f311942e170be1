"""Umpire makes the call on a coding agent's failures."""

__version__ = "0.1.0"
