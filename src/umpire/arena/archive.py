"""The matches and weeks that the site shows: copies in the user's state folder."""

from __future__ import annotations

import os
from pathlib import Path

from umpire.arena import log
from umpire.arena.log import Log
from umpire.arena.week import DRAW, LOGS, WEEK, Played, read_week
from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.redact import redact
from umpire.system.text import decode


def add_week(played: Played) -> None:
    """An earlier checkpoint never replaces a later one. The checkpoint goes last, as it names the logs."""
    target = _folder("weeks") / played.draw.sha256[:16]
    if not played.logs.keys() >= {each.name for each in (target / LOGS).glob("*.jsonl")}:
        return
    names = [DRAW, *(f"{LOGS}/{name}" for name in played.logs), WEEK]
    for name in (each for each in names if (played.folder / each).exists()):
        if name == WEEK or not (target / name).exists():
            _copy(played.folder / name, target / name)


def add_match(path: Path) -> Log:
    read = log.read(path)
    if not any((folder := _folder("matches") / read.seal[:16]).glob("*.jsonl")):
        _copy(path, folder / f"{path.stem}.jsonl", is_sealed=not read.match.start.publisher)
    return read


def weeks() -> list[Played]:
    """Each is verified. The earliest comes first."""
    found = [read_week(each.parent) for each in _folder("weeks").glob(f"*/{DRAW}")]
    return sorted(found, key=lambda each: (each.draw.season, each.draw.week, each.draw.sha256))


def matches() -> dict[str, Log]:
    return {
        path.parent.name: log.read(path)
        for path in sorted(_folder("matches").glob("*/*.jsonl"), key=lambda each: each.name)
    }


def revision() -> list[tuple[Path, int]]:
    """It changes whenever a match or a week is added, or goes on."""
    files = [*_folder("weeks").glob("*/*.json"), *_folder("matches").glob("*/*.jsonl")]
    return sorted((file, file.stat().st_mtime_ns) for file in files)


def _copy(source: Path, target: Path, *, is_sealed: bool = True) -> None:
    clean = redact(text := decode(source.read_bytes()), guess=False)
    if clean != text and is_sealed:
        raise UmpireError(f"{source} holds a secret, so it is not added to the site. Replace the secret.")
    write_atomically(os.fspath(target), clean.encode(errors="surrogateescape"))


def _folder(kind: str) -> Path:
    return Path(home.state_folder(), "tournaments", kind)
