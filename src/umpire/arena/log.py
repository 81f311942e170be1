"""A match's log: lines of JSON that are only ever appended. Each line's seal covers it and all before it."""

from __future__ import annotations

import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from umpire.arena import empires
from umpire.arena.events import EVENTS, Event
from umpire.arena.reducer import Inconsistent, Match, step
from umpire.system.errors import UmpireError
from umpire.system.files import read_bytes
from umpire.system.text import decode, flatten

VERSION = 1
INTERRUPTED = "interrupted"
MAX_BYTES = 128 * 1024 * 1024


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def transcript_hash(path: Path) -> str:
    """The SHA-256 of a transcript, whatever its line endings."""
    data = read_bytes(os.fspath(path), MAX_BYTES) or b""
    return hashlib.sha256(data.replace(b"\r", b"")).hexdigest()


def parse(text: str) -> Any:
    """JSON that repeats a key is refused, as a person would read the first value and a program the last."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise ValueError(f"`{repeated}` is given twice")
        return fields

    return json.loads(text, object_pairs_hook=unique)


class Writer:
    """Any thread may append. `watch` sees each event in order, with the match as it then stands."""

    def __init__(self, path: Path, watch: Callable[[Event, Match], None]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("x", encoding="ascii")
        self._watch = watch
        self._lock = threading.RLock()
        self._seal = ""
        self.match: Match | None = None

    def append(self, event: Event) -> None:
        with self._lock:
            self.match = step(self.match, event)
            line = {"schema_version": VERSION, **event.model_dump(mode="json", exclude_none=True)}
            self._seal = _seal(self._seal, line)
            self._file.write(json.dumps(line | {"seal": self._seal}) + "\n")
            self._file.flush()
            self._watch(event, self.match)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.fsync(self._file.fileno())
        self._file.close()


@dataclass(frozen=True)
class Log:
    events: list[Event]
    match: Match
    seal: str  # of its last line, and so of it all


def read(path: Path) -> Log:
    """Reads a log of Umpire's or of Agents of Empires'. A last line that a crash cut short is left out."""
    if path.is_dir():
        raise UmpireError(f"{path} is a folder. Name a match's log, which ends in .jsonl.")
    data = read_bytes(os.fspath(path), MAX_BYTES)
    if data is None:
        raise UmpireError(f"{path} does not exist. Name a match's log.")
    text = decode(data)
    lines = _lines(path, text)
    match = None
    seal = ""
    number = 0  # of the line to blame for an error
    try:
        if empires.is_theirs(lines[0][1]):
            numbered = empires.translate(lines, path.stem)
            seal = sha256(text)
        else:
            numbered = []
            for number, line in lines:
                given_seal = line.pop("seal", None)
                seal = _seal(seal, line)
                if given_seal != seal:
                    raise Inconsistent("it has been changed, or a line before it has been taken out")
                numbered.append((number, EVENTS.validate_python(line)))
        for number, event in numbered:  # noqa: B007
            match = step(match, event)
    except empires.Unreadable as error:
        raise UmpireError(f"{path}:{error.line}: {flatten(str(error), 200)}. Restore the log.") from None
    except ValueError as error:
        cause = "it is not an event" if isinstance(error, ValidationError) else flatten(str(error), 200)
        raise UmpireError(f"{path}:{number}: {cause}. Restore the log.") from None
    assert match
    return Log([event for _, event in numbered], match, seal)


def set_aside_unless_decided(path: Path) -> Path | None:
    """Renames the log and transcripts of a match that was cut off, to free the name. Returns where the log is."""
    if b"\n" not in path.read_bytes():  # it was killed before its first line
        path.unlink()
        return None
    if INTERRUPTED in path.name or read(path).match.frozen:
        return path
    places = (path.with_stem(f"{path.stem}-{INTERRUPTED}-{number}") for number in count(1))
    aside = next(place for place in places if not place.exists())
    for file in [*path.parent.glob(f"{path.stem}.*.txt"), path]:
        file.rename(file.with_name(file.name.replace(path.stem, aside.stem, 1)))
    return aside


def _lines(path: Path, text: str) -> list[tuple[int, dict[str, Any]]]:
    """Each event's JSON, with the number of its line."""
    found: list[tuple[int, dict[str, Any]]] = []
    rows = text.split("\n")
    for number, row in enumerate(rows, 1):
        if not row.strip():
            continue
        try:
            line = json.loads(row)
            if isinstance(line, dict) and "seal" in line:  # Agents of Empires' logs do repeat keys
                line = parse(row)
        except (ValueError, RecursionError):
            if number == len(rows) and found and found[-1][1]["kind"] != "match_ended":
                break  # a crash cut the last line short
            line = None
        version = line.get("schema_version") if isinstance(line, dict) else None
        if type(version) is not int or type(line.get("kind")) is not str:
            raise UmpireError(f"{path}:{number} is not an event of a match. Name an undamaged log.")
        if version > VERSION:
            raise UmpireError(f"{path} has format {version}, and this Umpire reads format {VERSION}. Upgrade it.")
        found.append((number, line))
    if not found:
        raise UmpireError(f"{path} is empty. Name a match's log.")
    return found


def _seal(previous: str, line: dict[str, Any]) -> str:
    return sha256(previous + canonical(line))[:32]
