"""Keeps a second process from the same work."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from umpire.system.errors import UmpireError


class Occupied(UmpireError):
    """Another process holds the lock."""


@contextmanager
def locked(path: str | os.PathLike[str], refusal: str | None = None) -> Iterator[None]:
    """On a folder, or on a file that it creates. The lock ends with its process, however that ends.

    With no `refusal`, it waits for its turn.
    """
    descriptor = os.open(path, os.O_RDONLY | (0 if os.path.isdir(path) else os.O_CREAT), 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if refusal is None else fcntl.LOCK_NB))
        except BlockingIOError:
            raise Occupied(refusal) from None
        yield
    finally:
        os.close(descriptor)
