"""What a call has done so far, so that another process can finish it without doing anything twice."""

import json
import os
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_SEPARATOR = b"\0"  # no shell variable holds one, so no event does


class Journal:
    """Entries follow the event in the call's file. Without a file nothing is kept, as nobody could take over."""

    def __init__(self, descriptor: int | None = None) -> None:
        self._descriptor = descriptor
        self._entries: dict[str, Any] = {}
        self.was_cut_short = False  # by an error or a deadline, which may have left anything half done
        self._steps: Counter[str] = Counter()

    @classmethod
    def left_in(cls, descriptor: int) -> "Journal":
        """A worker's entries. One that it did not finish writing is left out."""
        journal = cls()
        content = os.pread(descriptor, os.fstat(descriptor).st_size, 0)
        for entry in content.split(_SEPARATOR)[1:]:
            if entry.endswith(b"\n"):
                journal._entries.update(json.loads(entry))
        return journal

    @property
    def is_resumed(self) -> bool:
        return bool(self._entries)

    def get(self, name: str) -> Any:
        return self._entries.get(name)

    def put(self, name: str, value: object) -> None:
        if self._descriptor is not None:
            append(self._descriptor, _SEPARATOR + json.dumps({name: value}).encode() + b"\n")

    def next_step(self, kind: str) -> str:
        """A name for an entry. Whoever takes over goes through the same steps, and so gets the same names."""
        self._steps[kind] += 1
        return f"{kind} {self._steps[kind]}"

    def once(self, kind: str, look: Callable[[], T]) -> T:
        """Calls `look`, or returns what it gave the worker if the worker got this far.

        Use it for things that the call itself goes on to change.
        """
        step = self.next_step(kind)
        seen: T = self._entries[step] if step in self._entries else look()
        self.put(step, seen)
        return seen


current_journal: ContextVar[Journal] = ContextVar("current_journal")  # of the call that is being answered


class Unwritable(BaseException):
    """The call must pass to the client. Not an Exception, which the guard would log before it carried on."""


def append(descriptor: int, data: bytes) -> None:
    try:
        written = os.write(descriptor, data)
    except OSError as error:
        raise Unwritable from error
    if written < len(data):
        raise Unwritable
