"""Reads a shell command line without running it."""

from umpire.shell.commands import Command, Redirect, Unknown, parse

__all__ = ["Command", "Redirect", "Unknown", "parse"]
