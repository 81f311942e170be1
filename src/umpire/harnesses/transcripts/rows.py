"""Reads stored JSON without trusting it: any line may be cut, and any field may have the wrong type."""

import json
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from umpire.harnesses.hooked import NO_OUTPUT, SavedOutput, saved_output
from umpire.harnesses.transcripts import Entry, Skip

Row = dict[str, Any]
Step = list[Entry]  # what one record gives; a merge keeps it together

# What reading a record of the wrong shape raises.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)
MAX_LINE_BYTES = 64 * 1024 * 1024
MAX_DOCUMENT_BYTES = 256 * 1024 * 1024
_HEAD_ROWS = 40
_GLANCE_BYTES = 64 * 1024
_BOM = b"\xef\xbb\xbf"


class UnknownRecord(Exception):
    """A record of a type that the reader has never heard of."""


def steps(
    rows: Iterable[tuple[int, Row]], read: Callable[[int, Row], Iterable[Entry]], skipped: Counter[Skip]
) -> Iterator[Step]:
    """Hands each numbered record to `read`, and counts those that it cannot take."""
    for line, row in rows:
        try:
            step = list(read(line, row))
        except UnknownRecord:
            skipped[Skip.UNKNOWN_RECORD] += 1
        except MALFORMED:
            skipped[Skip.DAMAGED_LINE] += 1
        else:
            if step:
                yield step


def numbered_rows(
    path: Path, skipped: Counter[Skip], irrelevant: re.Pattern[bytes] | None = None
) -> Iterator[tuple[int, Row]]:
    """The objects of a JSON Lines file. A line whose start holds `irrelevant` is not parsed."""
    try:
        for number, line in enumerate(_lines(path), start=1):
            if line.isspace() or (irrelevant and irrelevant.search(line, 0, 400)):
                continue
            row = parse(line)
            if row is None:
                skipped[Skip.DAMAGED_LINE] += 1
            else:
                yield number, row
    except OSError:
        skipped[Skip.DAMAGED_LINE] += 1


def first_rows(path: Path) -> Iterator[Row]:
    """The objects among a file's first few lines."""
    if not glance(path).lstrip().startswith(b"{") and path.suffix != ".jsonl":
        return
    try:
        for _, line in zip(range(_HEAD_ROWS), _lines(path), strict=False):
            if row := parse(line):
                yield row
    except OSError:
        return


def last_rows(path: Path) -> Iterator[Row]:
    """The objects among a file's last few lines, latest first."""
    for line in reversed(glance(path, end=True).splitlines()):
        if row := parse(line):
            yield row


def glance(path: Path, *, end: bool = False, size: int = _GLANCE_BYTES) -> bytes:
    """The start or the end of a regular file. Empty for anything else, since opening a pipe would block."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            if end:
                file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            return file.read(size).removeprefix(_BOM)
    except OSError:
        return b""


def document(path: Path, *, after: bytes = b"") -> Row | None:
    """A file that is one JSON object. If the file starts with `after`, the text before the object is skipped."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_DOCUMENT_BYTES:
            return None
        data = path.read_bytes()
    except OSError:
        return None
    if after and data.startswith(after):
        data = data[data.find(b"{") :]
    return parse(data)


def parse(data: bytes | str) -> Row | None:
    text = data.decode("utf-8", "replace") if isinstance(data, bytes) else data
    try:
        value = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def required_text(row: Row, key: str) -> str:
    value = row[key]
    if not isinstance(value, str):
        raise TypeError(f"`{key}` is not text")
    return value


def as_row(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def as_rows(value: object) -> list[Row]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_code(value: object) -> int | None:
    return value if type(value) is int else None


def text_of(content: object) -> str:
    """A message's content, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in as_rows(content) if isinstance(block.get("text"), str))


def seconds(value: object, default: float) -> float:
    """An ISO 8601 time, or a number of milliseconds, as seconds since the epoch."""
    try:
        if isinstance(value, str):
            return datetime.fromisoformat(value).timestamp()
        if isinstance(value, int | float) and math.isfinite(value) and 0 < value < 1e14:
            return value / 1000
    except (ValueError, OverflowError, OSError):
        pass
    return default


def modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0


def files(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(path for path in folder.glob(pattern) if os.path.isfile(path))
    except OSError:
        return []


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or os.path.expanduser("~"))


def data_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("XDG_DATA_HOME") or home(env) / ".local/share")


def parts_below(path: Path, folder: str) -> tuple[str, ...]:
    """What follows the last folder of this name in a path. Empty if there is none."""
    parts = path.absolute().parts
    places = [place for place, part in enumerate(parts) if part == folder]
    return parts[places[-1] + 1 :] if places else ()


def stored_output(store: Path, named: str) -> SavedOutput:
    """A command's output that the harness saved in `store`.

    Only the last part of the path that the transcript names is used, and neither it nor `store` may be a link,
    so a transcript cannot have another file read.
    """
    name = re.split(r"[/\\]", named)[-1]
    try:
        path = store.parent.resolve() / store.name / name
        if path.resolve() != path:
            return NO_OUTPUT
        return saved_output(str(path))
    except (OSError, ValueError, RuntimeError):
        return NO_OUTPUT


def _lines(path: Path) -> Iterator[bytes]:
    """A line that is too long to hold comes out empty."""
    if not os.path.isfile(path):
        raise FileNotFoundError(path)
    with open(path, "rb", buffering=256 * 1024) as file:
        while line := file.readline(MAX_LINE_BYTES):
            if len(line) < MAX_LINE_BYTES:
                yield line
                continue
            while line and not line.endswith(b"\n"):
                line = file.readline(_GLANCE_BYTES)
            yield b""
