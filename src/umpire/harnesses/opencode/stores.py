"""The three places that hold OpenCode's sessions: its database, its older tree of JSON files, and an export.

Each gives a session as its messages in order, every message followed by its parts.
"""

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from umpire.harnesses.hooked import as_text
from umpire.harnesses.transcripts import Skip, rows
from umpire.harnesses.transcripts.rows import Row, as_row, as_rows

_EXPORT = re.compile(rb'\A(?:Exporting session[^{]*)?\s*\{\s*"info":\s*\{')
_SESSION_FILE = re.compile(rb'\A\s*\{\s*"id":\s*"ses_')
_SESSIONS = "SELECT id, parent_id, directory, time_created, time_updated FROM session"


@dataclass(frozen=True)
class Session:
    id: str
    parent: str
    folder: str
    created: float
    updated: float


class Store(Protocol):
    def conversations(self) -> list[Session]:
        """The sessions to read on their own."""

    def session(self, name: str) -> Session | None: ...

    def children(self, name: str) -> list[Session]: ...

    def records(self, name: str, skipped: Counter[Skip]) -> Iterator[Row]: ...

    def data_folder(self) -> Path:
        """The folder that has `tool-output`."""


def store_at(path: Path) -> Store | None:
    start = rows.glance(path)
    if start.startswith(b"SQLite format 3\0"):
        return Database(path)
    if _SESSION_FILE.match(start):
        return Tree(path)
    return Export(path) if _EXPORT.match(start) else None


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path.resolve()

    def conversations(self) -> list[Session]:
        return self._sessions("parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session)")

    def session(self, name: str) -> Session | None:
        return next(iter(self._sessions("id = ?", name)), None)

    def children(self, name: str) -> list[Session]:
        return self._sessions("parent_id = ?", name)

    def records(self, name: str, skipped: Counter[Skip]) -> Iterator[Row]:
        messages = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        parts = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"
        try:
            with closing(self._connect()) as database:
                for message in database.execute(messages, [name]):
                    for _, data in [message, *database.execute(parts, [message[0]])]:
                        yield from _counted(rows.parse(data) if isinstance(data, str | bytes) else None, skipped)
        except sqlite3.Error:
            skipped[Skip.DAMAGED_LINE] += 1

    def data_folder(self) -> Path:
        return self._path.parent

    def _sessions(self, condition: str, *values: str) -> list[Session]:
        try:
            with closing(self._connect()) as database:
                found = database.execute(f"{_SESSIONS} WHERE {condition} ORDER BY time_created", values).fetchall()
        except sqlite3.Error:
            return []
        return [
            Session(as_text(name), as_text(parent), as_text(folder), rows.seconds(made, 0), rows.seconds(updated, 0))
            for name, parent, folder, made, updated in found
        ]

    def _connect(self) -> sqlite3.Connection:
        """Even a read-only connection creates the `-wal` and `-shm` files if they are missing, unless told not to."""
        has_log, has_index = (os.path.exists(f"{self._path}-{suffix}") for suffix in ("wal", "shm"))
        if not has_log:
            options = "immutable=1"
        elif has_index:
            options = "mode=ro"
        else:
            options = "mode=ro&vfs=unix-none"  # with the lock below, SQLite keeps the index in memory
        database = sqlite3.connect(f"{self._path.as_uri()}?{options}", uri=True)
        database.text_factory = lambda data: data.decode(errors="replace")
        if has_log and not has_index:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
        return database


class Tree:
    """`storage/session/PROJECT/ID.json`, with `storage/message/ID/` and `storage/part/MESSAGE/`."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._storage = self._path.parent.parent.parent

    def conversations(self) -> list[Session]:
        session = _session(rows.document(self._path))
        return [session] if session else []

    def session(self, name: str) -> Session | None:
        return next(iter(self.conversations()), None)

    def children(self, name: str) -> list[Session]:
        cue = f'"{name}"'.encode(errors="replace")
        files = (path for path in rows.files(self._path.parent, "ses_*.json") if cue in rows.glance(path))
        sessions = (_session(rows.document(path)) for path in files)
        return [session for session in sessions if session and session.parent == name]

    def records(self, name: str, skipped: Counter[Skip]) -> Iterator[Row]:
        if not re.fullmatch(r"\w+", name):
            return
        for message in rows.files(self._storage / "message" / name, "*.json"):
            for path in [message, *rows.files(self._storage / "part" / message.stem, "*.json")]:
                yield from _counted(rows.document(path), skipped)

    def data_folder(self) -> Path:
        return self._storage.parent


class Export:
    """What `opencode export` prints: one session, without its subagents."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._document = rows.document(path, after=b"Exporting session") or {}

    def conversations(self) -> list[Session]:
        info = self._document.get("info") if "messages" in self._document else None
        session = _session(as_row(info))
        return [session] if session else []

    def session(self, name: str) -> Session | None:
        return next(iter(self.conversations()), None)

    def children(self, name: str) -> list[Session]:
        return []

    def records(self, name: str, skipped: Counter[Skip]) -> Iterator[Row]:
        for message in as_rows(self._document.get("messages")):
            yield as_row(message.get("info"))
            yield from as_rows(message.get("parts"))

    def data_folder(self) -> Path:
        return self._path.parent


def _session(info: Row | None) -> Session | None:
    if not info or not as_text(info.get("id")):
        return None
    created, updated = (rows.seconds(as_row(info.get("time")).get(key), 0.0) for key in ("created", "updated"))
    return Session(info["id"], as_text(info.get("parentID")), as_text(info.get("directory")), created, updated)


def _counted(record: Row | None, skipped: Counter[Skip]) -> Iterator[Row]:
    if record is None:
        skipped[Skip.DAMAGED_LINE] += 1
    else:
        yield record
