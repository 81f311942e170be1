"""Keeps the start and the end of output that may be of any size."""

from __future__ import annotations

import threading

KEEP = 2 * 1024 * 1024


class Capture:
    """Holds at most `keep` bytes from each end. Any thread may add to it or read it."""

    def __init__(self, keep: int = KEEP) -> None:
        self._keep, self._head, self._tail, self._lock = keep, bytearray(), bytearray(), threading.Lock()
        self.size = 0  # of all that was added
        self.broken = False  # whether some never arrived

    def add(self, data: bytes) -> None:
        with self._lock:
            self.size += len(data)
            room = self._keep - len(self._head)
            self._head += data[:room]
            self._tail += data[room:]
            del self._tail[: -self._keep]

    @property
    def dropped(self) -> int:
        return max(0, self.size - 2 * self._keep)

    @property
    def cut(self) -> bool:
        return self.broken or self.dropped > 0

    def data(self) -> bytes:
        with self._lock:
            gap = f"\n[{self.dropped:,} bytes left out]\n".encode() if self.dropped else b""
            return bytes(self._head + gap + self._tail)

    def text(self) -> str:
        return self.data().decode(errors="replace")
