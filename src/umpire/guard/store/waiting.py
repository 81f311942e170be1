"""Writes to the ledger that wait in files, for a later call to store them."""

import json
import os
from typing import Any

from umpire.guard.store.records import to_text
from umpire.guard.store.schema import Write, statements
from umpire.system.database import Database
from umpire.system.files import remove, write_atomically

_FILES_AT_ONCE = 200  # in one transaction


def leave(folder: str, writes: list[Write]) -> None:
    os.makedirs(folder, 0o700, exist_ok=True)
    batch = to_text({"version": 1, "writes": writes})
    write_atomically(os.path.join(folder, f"{os.urandom(8).hex()}.json"), batch.encode())


def drain(folder: str, database: Database) -> None:
    """Stores the oldest first. Raises Busy if the ledger is locked, and the rest go on waiting."""
    files = os.listdir(folder) if os.path.isdir(folder) else []
    paths = sorted((os.path.join(folder, file) for file in files if file.endswith(".json")), key=_age)
    for first in range(0, len(paths), _FILES_AT_ONCE):
        batch = paths[first : first + _FILES_AT_ONCE]
        database.write([statement for path in batch for statement in _left_in(path)])
        for path in batch:
            remove(path)


def _left_in(path: str) -> list[tuple[str, list[Any]]]:
    """The statements that wait in a file. One that cannot be read is set aside."""
    try:
        with open(path, encoding="ascii") as file:
            return statements(json.load(file)["writes"])
    except FileNotFoundError:
        return []
    except (ValueError, LookupError, TypeError):
        os.replace(path, path + ".damaged")
        return []


def _age(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0
