"""Umpire says why a coding agent failed, remembers it, and acts on it."""

__version__ = "0.2.0"
