"""Private folders that are removed when their owner ends, or after a crash of the host when the next is made."""

from __future__ import annotations

import fcntl
import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from umpire.system.errors import UmpireError
from umpire.system.processes import children

# It waits until its owner has gone, and keeps trying while the processes that wrote there are being ended.
_JANITOR = """trap '' TERM INT HUP; read _
for _ in $(seq 100); do rm -rf "$FOLDER" && break; chmod -R u+rwX "$FOLDER"; sleep 0.1; done"""


class Scratch:
    """Its owner holds a lock on it, which the kernel drops however the owner ends."""

    def __init__(self, prefix: str) -> None:
        sweep()
        with _alone() as top:
            self.path = Path(tempfile.mkdtemp(prefix=f"{prefix}-", dir=top))
            self._lock = _claim(self.path)
        self._janitor = subprocess.Popen(  # not one of `children`, which end with this process
            ["/bin/sh", "-c", _JANITOR],
            cwd="/",
            env={"FOLDER": str(self.path), "PATH": os.defpath},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def close(self) -> None:
        lock = self._lock
        if lock is not None:
            self._lock = None
            _remove(self.path, lock)
            self._janitor.kill()
            self._janitor.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def root() -> Path:
    path = Path(tempfile.gettempdir(), f"umpire-territories-{os.geteuid()}").absolute()
    path.mkdir(mode=0o700, exist_ok=True)
    status = path.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise UmpireError(f"{path} is not a private folder of yours. Remove it, or set TMPDIR to another folder.")
    return path.resolve()


def sweep() -> int:
    """Removes the folders that nobody holds, and says how many there were."""
    with _alone() as top:
        locks = {path: _claim(path) for path in top.iterdir()}
    abandoned = [(path, lock) for path, lock in locks.items() if lock is not None]
    for path, lock in abandoned:
        _remove(path, lock)
    return len(abandoned)


@contextmanager
def _alone() -> Iterator[Path]:
    """Locks the root, so that no sweep finds a new folder before its owner has locked it."""
    top = root()
    lock = os.open(top, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield top
    finally:
        os.close(lock)


def _claim(path: Path) -> int | None:
    try:
        lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(lock)
        return None
    return lock


def _remove(path: Path, lock: int) -> None:
    """An agent may leave folders that are unreadable, or deeper than Python can recurse."""
    try:
        with suppress(RecursionError):
            shutil.rmtree(path, ignore_errors=True)
        if path.exists():
            children.run(["/bin/sh", "-c", 'chmod -R u+rwX "$0"; rm -rf "$0"', str(path)], cwd="/", timeout=300)
    finally:
        os.close(lock)
