"""Reads other programs' JSON and TOML without trusting its shape."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from umpire.harnesses.hook_entries import parse

_TAIL_BYTES = 4 * 1024 * 1024


class Node:
    """Any key can be asked of any value. What is missing, or of another type, is empty or None."""

    def __init__(self, value: object = None) -> None:
        self.value = value

    @classmethod
    def parse(cls, text: str) -> Node:
        try:
            return cls(json.loads(text))
        except (ValueError, RecursionError):
            return cls()

    @classmethod
    def load(cls, path: Path) -> Node:
        return cls(parse(path.name, tail(path)))

    def __getitem__(self, key: str) -> Node:
        return Node(self.table.get(key))

    def __iter__(self) -> Iterator[Node]:
        """The items of a list, or the values of a table."""
        return map(Node, self.value if isinstance(self.value, list) else self.table.values())

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def table(self) -> dict[str, object]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def amount(self) -> float | None:
        value = self.value
        if isinstance(value, bool) or not isinstance(value, int | float):
            return None
        return value if 0 <= value < 1e15 else None

    @property
    def count(self) -> int | None:
        return None if self.amount is None else int(self.amount)


def tail(path: Path) -> str:
    """The end of a file. Empty if it cannot be read."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
            return file.read(_TAIL_BYTES).decode(errors="replace")
    except (OSError, ValueError):
        return ""


def last_rows(path: Path, cue: str) -> Iterator[Node]:
    """The lines of a JSONL file that hold the cue, the latest first."""
    return (Node.parse(line) for line in reversed(tail(path).split("\n")) if cue in line)
