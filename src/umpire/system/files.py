"""Small files, read whole and replaced whole."""

from __future__ import annotations

import contextlib
import errno
import os


def read_bytes(path: str, limit: int) -> bytes | None:
    """None if there is no such file. Raises OSError for one over `limit`."""
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if len(data) > limit:
        raise OSError(errno.EFBIG, f"it is larger than {limit // 1024} KiB", path)
    return data


def write_atomically(path: str, data: bytes, mode: int = 0o600, *, durable: bool = False) -> None:
    """Readers see the old file or the new one. A link is followed, and an existing file keeps its permissions.

    With `durable`, the data is on the disk before the name is, so a power cut leaves no empty file.
    """
    path = os.path.realpath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    scratch = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if os.path.exists(path):
            os.chmod(scratch, os.stat(path).st_mode & 0o777)
        os.replace(scratch, path)
    finally:
        remove(scratch)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def relative(path: str, root: str) -> str | None:
    """An absolute path made relative to `root`, with forward slashes; None if it is outside. Links are followed."""
    real, top = os.path.realpath(path), root.rstrip(os.sep)
    if real == top:
        return ""
    return real[len(top) + 1 :].replace(os.sep, "/") if real.startswith(top + os.sep) else None
