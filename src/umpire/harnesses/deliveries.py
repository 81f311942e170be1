"""Tells when an event reaches the guard a second time, as it does when the hook is installed in two places.

Each hook process appends a line to a log and reads what stands before it. Appends are atomic, so of two processes
that run at once exactly one finds itself first.
"""

import os
import time

from umpire.system.files import remove

FILE = "deliveries.v1.log"
_WINDOW = 5.0  # seconds from one delivery's start or end to the start of the next
_TAIL, _MAX_BYTES = 4096, 256 * 1024


class Delivery:
    """`key` identifies the event, and `kind` is its name. A process that takes over a call gives the same `at`."""

    def __init__(self, folder: str, kind: str, key: str, at: float, *, is_resumed: bool = False) -> None:
        self._path, self._kind, self._key = os.path.join(folder, FILE), kind.encode(), key.encode()
        self._at = at
        self.is_second = self._follows_itself(self._lines_before(self._line(self._kind, at), is_resumed))

    def close(self, *, repeatable: bool) -> None:
        """Logs the end of the delivery.

        If `repeatable`, the next delivery judges the event again. A block needs that, since each hook must make it.
        """
        self._append(self._line(b"again" if repeatable else self._kind, time.time()), longest=_MAX_BYTES)

    def _line(self, kind: bytes, at: float) -> bytes:
        return b"%s %s %d\n" % (kind, self._key, at * 1000)

    def _lines_before(self, line: bytes, is_resumed: bool) -> list[bytes]:
        if is_resumed:
            earlier, is_logged, _ = self._append(b"").partition(line)
            if is_logged:
                return earlier.splitlines()
        return self._append(line).splitlines()[:-1]

    def _follows_itself(self, earlier: list[bytes]) -> bool:
        """Whether the log holds a recent delivery of this event.

        Parallel calls may come between two deliveries of one event, but an event of another kind ends the search.
        """
        for line in reversed(earlier):
            kind, _, rest = line.partition(b" ")
            key, _, at = rest.partition(b" ")
            if kind != self._kind:
                break
            if key == self._key:
                return at.isdigit() and abs(self._at - int(at) / 1000) < _WINDOW
        return False

    def _append(self, line: bytes, longest: int = 0) -> bytes:
        """Returns the end of the log, including the new line. Empty if the log cannot be written."""
        try:
            if longest and os.path.getsize(self._path) > longest:
                remove(self._path)
            with open(self._path, "a+b", buffering=0, opener=_privately) as log:
                log.write(line)
                end = log.tell()
                log.seek(max(0, end - _TAIL))
                return log.read(min(end, _TAIL))
        except OSError:
            return b""


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)
