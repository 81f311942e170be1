"""SQLite with numbered migrations. A damaged file is set aside, never overwritten.

It is in WAL mode, except on a network filesystem: WAL needs memory that every user of the file shares.
"""

import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from typing import Any

from umpire.system import mounts
from umpire.system.errors import UmpireError
from umpire.system.files import remove

IN_MEMORY = ":memory:"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CONTENTION = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)


class StoreError(UmpireError):
    """The database cannot be used just now."""


class Busy(StoreError):
    """Another process holds the database."""


class Damaged(StoreError):
    """The file was damaged and has been set aside. The next use starts a new one."""


class Database:
    """`migrations[n]` takes the schema from version n to n + 1; its statements are separated by semicolons."""

    def __init__(self, path: str, migrations: Sequence[str], *, patience: float) -> None:
        self.path, self._migrations, self._patience = path, migrations, patience
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def read(self, sql: str, *values: object) -> list[Any]:
        try:
            return self._connect().execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def write(self, statements: Iterable[tuple[str, Sequence[object]]]) -> None:
        """All of them or none."""
        try:
            with self._connect() as connection:
                connection.execute("BEGIN IMMEDIATE")
                for sql, values in statements:
                    connection.execute(sql, values)
        except sqlite3.Error as error:
            raise self._explain(error) from None

    def verify(self) -> None:
        """Reads every page. Raises Damaged if one is wrong."""
        result = self.read("PRAGMA integrity_check(1)")[0][0]
        if result != "ok":
            raise self.set_aside(" ".join(result.split()))

    def is_replaced(self) -> bool:
        """Whether the open file has been deleted or set aside since it was opened."""
        if self._connection is None or self.path == IN_MEMORY:
            return False
        try:
            return os.stat(self.path).st_ino != self._inode
        except FileNotFoundError:
            return True

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def set_aside(self, cause: str) -> Damaged:
        kept = f"{self.path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        try:
            if os.stat(self.path).st_ino == self._inode:  # or another process has done it already
                for suffix in ("-wal", "-shm", "-journal", ""):
                    if os.path.exists(self.path + suffix):
                        os.rename(self.path + suffix, kept + suffix)
        except FileNotFoundError:
            pass
        self.close()
        name = os.path.basename(kept)
        return Damaged(f"{self.path} was damaged ({cause}). It is kept as {name}, and Umpire will start a new one.")

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None and self.path == IN_MEMORY:
            self._connection = sqlite3.connect(IN_MEMORY, isolation_level=None)
            self._migrate(self._connection, least=0)
        elif self._connection is None:
            if not os.path.exists(self.path):
                self._create()
            status = os.stat(self.path)
            self._inode = status.st_ino
            if not status.st_size:
                raise self.set_aside("it is empty")
            self._connection = sqlite3.connect(self.path, timeout=self._patience, isolation_level=None)
            try:
                self._migrate(self._connection, least=1)
                if mounts.IS_CHEAP and mounts.network_filesystem(self.path):  # it may have been moved here
                    with suppress(sqlite3.OperationalError):  # it is in use; a later call will do it
                        self._connection.execute("PRAGMA journal_mode = DELETE")
            except BaseException as error:
                if not isinstance(error, sqlite3.DatabaseError) or _code(error) not in _DAMAGE:
                    self.close()
                raise
        return self._connection

    def _create(self) -> None:
        """Built under another name, so that no process ever sees it half made."""
        scratch = f"{self.path}.{os.urandom(4).hex()}.tmp"
        os.close(os.open(scratch, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        try:
            with closing(sqlite3.connect(scratch, isolation_level=None)) as connection:
                self._migrate(connection, least=0)
                if not mounts.network_filesystem(scratch):
                    connection.execute("PRAGMA journal_mode = WAL")
            try:
                os.link(scratch, self.path)
            except OSError:  # another process was first, or this file system has no hard links
                if not os.path.exists(self.path):
                    os.rename(scratch, self.path)
        finally:
            remove(scratch)

    def _migrate(self, connection: sqlite3.Connection, least: int) -> None:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        connection.execute("PRAGMA synchronous = NORMAL")
        if version < least:
            raise self.set_aside("it has no format version")
        if version > len(self._migrations):
            raise StoreError(f"{self.path} has format {version}, from a newer Umpire. Upgrade Umpire to read it.")
        if version < len(self._migrations):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                version = connection.execute("PRAGMA user_version").fetchone()[0]
                for statement in ";".join(self._migrations[version:]).split(";"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _explain(self, error: sqlite3.Error) -> StoreError:
        if _code(error) in _DAMAGE or str(error).startswith(("no such table", "Could not decode")):
            return self.set_aside(str(error))
        network = mounts.network_filesystem(self.path)
        advice = f"It is on a network filesystem ({network}), where it needs working file locks. Use a local disk."
        if _code(error) in _CONTENTION:
            busy = f"{self.path} is locked by another process. Try again when it has finished."
            return Busy(f"{busy} {advice}" if network else busy)
        if network and _code(error) in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOLFS, sqlite3.SQLITE_CANTOPEN):
            return StoreError(f"{self.path} cannot be used: {error}. {advice}")
        return StoreError(f"{self.path} cannot be used: {error}. Check the free space and the folder's permissions.")


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
