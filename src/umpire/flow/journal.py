"""Changes files all together or not at all, also across a crash.

The old content of every file is on disk before the first is touched, and stays there until the change is kept.
"""

from __future__ import annotations

import base64
import glob
import json
import os
import stat
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from umpire.run.files.workplace import exclusive
from umpire.system.confine import confine
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.files import remove, write_atomically
from umpire.system.locks import Occupied
from umpire.system.processes.interrupts import deferred
from umpire.system.project import Project

_VERSION = 1


def recover(project: Project, tell: Callable[[str], None]) -> None:
    """Undoes an apply whose process died. If the lock is held, the apply is still running and is left alone."""
    journal = Journal(project)
    if journal.path.exists():
        with suppress(Occupied), exclusive(project):
            journal.recover(tell)


class Journal:
    """Hold `exclusive(project)` while using it."""

    def __init__(self, project: Project) -> None:
        self._project, self._root = project, Path(project.root)
        self.path = Path(project.state, f"apply-{digest(project.root, size=6)}.json")

    def apply(self, files: Mapping[Path, bytes | None], executable: Mapping[Path, bool]) -> None:
        """None deletes a file. Call `keep` or `roll_back` afterwards. If it raises OSError, it has rolled back."""
        order = sorted(files, key=lambda path: files[path] is not None)  # a file may give way to a folder
        folders = {folder for path in order for folder in path.parents if not folder.is_dir()}
        record = {
            "version": _VERSION,
            "files": [self._entry(path, files[path]) for path in order],
            "folders": sorted((self._name(folder) for folder in folders), reverse=True),
        }
        self._project.make_state_folder()
        write_atomically(os.fspath(self.path), json.dumps(record).encode(), durable=True)
        try:
            for path in order:
                mode = stat.S_IMODE(path.stat().st_mode) if path.is_file() else None
                _put(path, files[path], mode)
                if path in executable and files[path] is not None:
                    mode = stat.S_IMODE(path.stat().st_mode)
                    path.chmod(mode | (mode & 0o444) >> 2 if executable[path] else mode & ~0o111)
        except OSError:
            self.roll_back()
            raise

    def recover(self, tell: Callable[[str], None]) -> None:
        with deferred():
            notes = self.roll_back(after_crash=True) if self.path.exists() else []
        for line in notes:
            tell(line)

    def keep(self) -> None:
        self.path.unlink()

    def roll_back(self, *, after_crash: bool = False) -> list[str]:
        """Returns what to tell the user. After a crash, a file that someone has edited since is left to them."""
        record, restored, notes = self._read(), [], []
        for entry in reversed(record["files"]):
            folder, name = os.path.split(entry["path"])
            path = confine(self._root, folder or ".", writing=True) / name
            old = None if entry["old"] is None else base64.b64decode(entry["old"])
            for leftover in path.parent.glob(f"{glob.escape(name)}.{'[0-9a-f]' * 8}.tmp"):
                leftover.unlink()
            now = _digest(path.read_bytes() if path.is_file() else None)
            if after_crash and now not in (entry["new"], _digest(old)):
                notes.append(self._set_aside(entry["path"], old))
            elif now != _digest(old) or (old is not None and stat.S_IMODE(path.lstat().st_mode) != entry["mode"]):
                if old is not None:
                    self._remove_folders(record)
                _put(path, old, entry["mode"])
                restored.append(entry["path"])
        self._remove_folders(record)
        self.path.unlink()
        if restored:
            notes.insert(0, f"Restored after an apply that did not finish: {', '.join(restored)}")
        return notes

    def _entry(self, path: Path, new: bytes | None) -> dict[str, Any]:
        old = base64.b64encode(path.read_bytes()).decode() if path.is_file() else None
        mode = None if old is None else stat.S_IMODE(path.stat().st_mode)
        return {"path": self._name(path), "old": old, "mode": mode, "new": _digest(new)}

    def _read(self) -> dict[str, Any]:
        with suppress(ValueError, LookupError, TypeError):
            record: dict[str, Any] = json.loads(self.path.read_bytes())
            if record["version"] == _VERSION and all(entry["path"] for entry in record["files"]):
                return record
        raise UmpireError(
            f"{self.path} holds an apply that did not finish, and is damaged or from a later Umpire. "
            "Upgrade, or check your files and remove it."
        )

    def _remove_folders(self, record: dict[str, Any]) -> None:
        for name in record["folders"]:
            with suppress(OSError):  # something else is in it
                confine(self._root, name, writing=True).rmdir()

    def _set_aside(self, name: str, old: bytes | None) -> str:
        if old is None:
            return f"{name} was made by an apply that did not finish, and has been edited since. It stays."
        copy = confine(self._project.state, os.path.join("before-apply", str(int(time.time())), name))
        write_atomically(os.fspath(copy), old)
        return f"{name} has been edited since an apply that did not finish, so it stays. Its earlier text is in {copy}"

    def _name(self, path: Path) -> str:
        return os.fspath(path.relative_to(self._root))


def _put(path: Path, data: bytes | None, mode: int | None) -> None:
    """A rewritten file is dated a whole second later at least, or Python would trust a stale cache of it."""
    earliest = int(path.stat().st_mtime) + 1 if path.is_file() else 0
    if data is None or path.is_symlink():
        remove(os.fspath(path))
    if data is None:
        return
    write_atomically(os.fspath(path), data, 0o666 if mode is None else 0o600, durable=True)
    if mode is not None:
        path.chmod(mode)
    if path.stat().st_mtime < earliest:
        os.utime(path, (earliest, earliest))


def _digest(data: bytes | None) -> str | None:
    return None if data is None else digest(data)
