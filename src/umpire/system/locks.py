"""Stops two processes from doing the same work at once."""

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
    """Locks a folder, or a file that it creates. The lock is released when the process ends, however it ends.

    If another process holds the lock, it raises Occupied with `refusal` as the message. With no `refusal`, it waits.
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
