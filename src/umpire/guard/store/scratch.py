"""Notes that one event leaves for the next. Losing one costs little, so they skip the ledger's disk syncs."""

import json
import os
from contextlib import suppress
from typing import Any, Protocol

from umpire.system.digest import digest
from umpire.system.files import read_bytes, remove, write_atomically
from umpire.system.project import Project

FOLDER = "scratch"
_ABANDONED = 7 * 86400
_MAX_BYTES = 4 * 1024 * 1024


class Scratch(Protocol):
    def get(self, name: str) -> dict[str, Any]: ...
    def put(self, name: str, note: dict[str, Any]) -> None: ...
    def drop(self, name: str) -> None: ...


class ScratchInMemory:
    def __init__(self) -> None:
        self._notes: dict[str, dict[str, Any]] = {}

    def get(self, name: str) -> dict[str, Any]:
        return self._notes.get(name, {})

    def put(self, name: str, note: dict[str, Any]) -> None:
        self._notes[name] = note

    def drop(self, name: str) -> None:
        self._notes.pop(name, None)


class ScratchFiles:
    def __init__(self, project: Project) -> None:
        self._folder = os.path.join(project.state, FOLDER)
        self._worktree = project.worktree

    def get(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads(read_bytes(self._path(name), _MAX_BYTES) or b"{}"))
        except (OSError, ValueError, TypeError):
            return {}

    def put(self, name: str, note: dict[str, Any]) -> None:
        write_atomically(self._path(name), json.dumps(note).encode())

    def drop(self, name: str) -> None:
        remove(self._path(name))

    def sweep(self, now: float) -> None:
        """Drops the notes of calls that never ended."""
        for entry in os.scandir(self._folder) if os.path.isdir(self._folder) else ():
            with suppress(FileNotFoundError):
                if now - entry.stat().st_mtime > _ABANDONED:
                    remove(entry.path)

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, f"{digest(self._worktree, name)}.v1.json")
