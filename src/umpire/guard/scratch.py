"""Notes that one hook call leaves for the next. Losing one costs little, so they skip the ledger's disk syncs."""

from __future__ import annotations

import os

from umpire.core.digest import digest
from umpire.core.fastjson import dumps, loads
from umpire.core.files import read_bytes, remove, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from umpire.core.project import Project

FOLDER = "scratch"
_ABANDONED = 7 * 86400


class Scratch:
    def __init__(self, project: Project) -> None:
        self._folder, self._worktree = os.path.join(project.state, FOLDER), project.worktree

    def get(self, name: str) -> dict[str, Any]:
        try:
            return dict(loads((read_bytes(self._path(name), 1 << 22) or b"{}").decode()))
        except (OSError, ValueError, TypeError):
            return {}

    def put(self, name: str, value: dict[str, Any]) -> None:
        write_atomically(self._path(name), dumps(value).encode())

    def drop(self, name: str) -> None:
        remove(self._path(name))

    def sweep(self, now: float) -> None:
        """Drops the notes of calls that never ended."""
        for entry in os.scandir(self._folder) if os.path.isdir(self._folder) else ():
            try:
                if now - entry.stat().st_mtime > _ABANDONED:
                    remove(entry.path)
            except FileNotFoundError:
                continue

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, f"{digest(self._worktree, name)}.v1.json")
