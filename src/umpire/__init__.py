"""Umpire tells coding agents which failures are theirs, blocks fixes that failed, and verifies their work."""

__version__ = "0.2.0"
