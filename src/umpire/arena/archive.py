"""The matches and weeks that the site shows: copies in the user's state folder."""

from __future__ import annotations

import os
from pathlib import Path

from umpire.arena import log
from umpire.arena.log import Log
from umpire.arena.week import DRAW, LOGS, WEEK, Played, logs_on_disk, read_week
from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.redact import redact
from umpire.system.text import decode


def add_week(played: Played) -> None:
    """Copies a week, unless the copy is further on. The checkpoint is copied last, because it names the logs."""
    target = _folder("weeks") / played.draw.sha256[:16]
    if not played.logs.keys() >= logs_on_disk(target):
        return
    for name in [DRAW, *(f"{LOGS}/{name}" for name in played.logs), WEEK]:
        source, copy = played.folder / name, target / name
        if source.exists() and (name == WEEK or not copy.exists()):
            _copy(source, copy)


def add_match(path: Path) -> Log:
    read = log.read(path)
    folder = _folder("matches") / read.seal[:16]
    if not any(folder.glob("*.jsonl")):
        _copy(path, folder / f"{path.stem}.jsonl", is_sealed=not read.match.start.publisher)
    return read


def weeks() -> list[Played]:
    """Every archived week, verified, with the earliest first."""
    found = [read_week(file.parent) for file in _folder("weeks").glob(f"*/{DRAW}")]
    return sorted(found, key=lambda played: (played.draw.season, played.draw.week, played.draw.sha256))


def matches() -> dict[str, Log]:
    paths = sorted(_folder("matches").glob("*/*.jsonl"), key=lambda path: path.name)
    return {path.parent.name: log.read(path) for path in paths}


def revision() -> list[tuple[Path, int]]:
    """A value that changes whenever a match or a week is added or updated."""
    files = [*_folder("weeks").glob("*/*.json"), *_folder("matches").glob("*/*.jsonl")]
    return sorted((file, file.stat().st_mtime_ns) for file in files)


def _copy(source: Path, target: Path, *, is_sealed: bool = True) -> None:
    text = decode(source.read_bytes())
    clean = redact(text, guess=False)
    if clean != text and is_sealed:
        raise UmpireError(f"{source} holds a secret, so it is not added to the site. Replace the secret.")
    write_atomically(os.fspath(target), clean.encode(errors="surrogateescape"))


def _folder(kind: str) -> Path:
    return Path(home.state_folder(), "tournaments", kind)
