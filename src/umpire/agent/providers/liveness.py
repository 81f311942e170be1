"""Tells a stream that is at work from one that is only being held open."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator

import httpx2

from umpire.agent.messages import Json

KEEP_ALIVE_FACTOR = 6  # times `stall_s`: a model that hides its reasoning sends nothing else meanwhile
_CONTENT_KEYS = {
    *("content", "text", "refusal", "delta", "name", "arguments", "partial_json"),
    *("thinking", "reasoning", "reasoning_content", "summary", "signature", "data", "encrypted_content"),
}
_NEW_PART_KEYS = ("item", "content_block")
_DEEPEST = 8


class HeldOpen(httpx2.ReadError):
    """The connection is open, but the reply makes no progress."""


class Liveness:
    """Times how long only comments, pings and empty deltas have come. The connection's own timeout covers silence."""

    def __init__(self, stall_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._limit_s, self._clock = stall_s * KEEP_ALIVE_FACTOR, clock
        self._content_at = clock()

    def watch(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Raises HeldOpen. Each chunk is first read, since it may be the one that ends the wait."""
        for chunk in chunks:
            yield chunk
            if self._clock() - self._content_at > self._limit_s:
                raise HeldOpen(f"only keep-alives came for {self._limit_s:g} s")

    def note(self, event: Json) -> None:
        if has_content(event):
            self._content_at = self._clock()


def has_content(event: Json) -> bool:
    """Works for every protocol. A report on the whole `response` repeats the request, so it does not count."""
    if any(event.get(key) for key in _NEW_PART_KEYS):
        return True
    return any(_holds_text(key, value, 0) for key, value in event.items() if key != "response")


def _holds_text(key: str, value: object, depth: int) -> bool:
    if depth > _DEEPEST:
        return False
    if isinstance(value, dict):
        return any(_holds_text(name, inner, depth + 1) for name, inner in value.items())
    if isinstance(value, list):
        return any(_holds_text(key, inner, depth + 1) for inner in value)
    return key in _CONTENT_KEYS and bool(value)
