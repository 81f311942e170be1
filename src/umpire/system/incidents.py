"""The log of what went wrong inside a hook, which cannot tell anyone at the time. `doctor` reads it."""

from __future__ import annotations

import json
import os
import time

from umpire.system.documents.canonical import canonical_json
from umpire.system.files import read_bytes
from umpire.system.redact import redact
from umpire.system.text import flatten

FILE = "errors.jsonl"
_MAX_BYTES = 256 * 1024


def log_incident(folder: str, message: str) -> bool:
    """Returns whether it could be written. One older log is kept."""
    path = os.path.join(folder, FILE)
    line = canonical_json({"version": 1, "at": time.time(), "message": flatten(redact(message[:4000]), 500)}) + "\n"
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        if os.path.exists(path) and os.path.getsize(path) > _MAX_BYTES:
            os.replace(path, path + ".old")
        with open(path, "a", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(line)
    except OSError:
        return False
    return True


def read_incidents(folder: str, since: float) -> list[tuple[float, str]]:
    found = []
    for line in (read_bytes(os.path.join(folder, FILE), 4 * _MAX_BYTES) or b"").splitlines():
        try:
            entry = json.loads(line.decode())
            if entry["at"] >= since:
                found.append((entry["at"], str(entry["message"])))
        except (ValueError, LookupError, TypeError):
            continue  # a line cut short by a full disk
    return found
