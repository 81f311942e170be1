"""What every harness's `transcript` module gives: its recorded conversations, as the guard's events."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from umpire.guard.events import Event


@dataclass(frozen=True)
class Transcript:
    """One recorded conversation, with its subagents. A database may hold many under one path."""

    harness: str
    path: Path
    id: str
    folder: str  # where the conversation started; empty if the transcript does not say
    modified: float


@dataclass(frozen=True)
class Entry:
    """An event, and where a person can find it."""

    event: Event
    path: Path  # a subagent may have a file of its own
    line: int = 0  # 0 where the format has no lines
    inherited: bool = False  # a fork or a resumption copied it from an earlier conversation


class Skip(StrEnum):
    DAMAGED_LINE = "damaged_lines"
    UNKNOWN_RECORD = "unknown_records"
    FOREIGN_FILE = "foreign_files"


class Reader(Protocol):
    def stored(self, env: Mapping[str, str]) -> Iterator[Path]:
        """The files in which the harness keeps conversations, for a user with this environment."""

    def identify(self, path: Path) -> list[Transcript]:
        """The conversations in a file; none if it is another program's. It reads as little as it can."""

    def is_companion(self, path: Path) -> bool:
        """Whether the file belongs to another: a subagent's beside its parent's, or the harness's own metadata."""

    def entries(self, transcript: Transcript, skipped: Counter[Skip]) -> Iterator[Entry]:
        """The conversation in order of time. What cannot be read is counted in `skipped`."""
