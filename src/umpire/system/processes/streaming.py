"""Runs a program in the foreground, passing its output through while keeping both ends of it."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Sequence
from typing import IO

from umpire.system.processes.capture import Capture

_CHUNK = 1 << 16
_LINGER = 1.0  # seconds to wait for output from what the program left running


class _Pump(threading.Thread):
    def __init__(self, pipe: IO[bytes], target: int, capture: Capture) -> None:
        super().__init__(daemon=True)
        self._pipe, self._descriptor, self._capture = pipe, target, capture
        self._writing = False
        self._unfinished, self._lock = b"", threading.Lock()

    def run(self) -> None:
        try:
            while data := os.read(self._pipe.fileno(), _CHUNK):
                self._keep(data)
                self._writing = True
                while data:
                    data = data[os.write(self._descriptor, data) :]
                self._writing = False
        except OSError:  # the reader has gone, as `head` does, and the program must find its own pipe broken
            self._capture.broken = True
            self._pipe.close()

    def finish(self) -> None:
        """Waits for a slow reader, but not for a process that the program left behind with the pipe open."""
        self.join(_LINGER)
        while self.is_alive() and self._writing:
            self.join(_LINGER)
        if self._unfinished:
            self._keep(b"\n")

    def _keep(self, data: bytes) -> None:
        """Keeps whole lines, so that the other stream's output cannot land in the middle of one."""
        with self._lock:
            data = self._unfinished + data
            end = data.rfind(b"\n") + 1
            if len(data) - end > _CHUNK:
                end = len(data)
            self._capture.add(data[:end])
            self._unfinished = data[end:]


def stream(argv: Sequence[str]) -> tuple[int, Capture]:
    """Returns the exit code as a shell would give it. Raises OSError if the program cannot start."""
    capture = Capture()
    merged = os.path.sameopenfile(1, 2)  # then one pipe keeps the two streams in their true order
    child = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT if merged else subprocess.PIPE)
    pumps = [_Pump(pipe, target, capture) for pipe, target in ((child.stdout, 1), (child.stderr, 2)) if pipe]

    def forward(number: int, frame: object) -> None:
        if number != signal.SIGINT or not os.isatty(0):  # a terminal has sent Ctrl-C to the program already
            child.send_signal(number)

    handlers = {number: signal.signal(number, forward) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for pump in pumps:
            pump.start()
        code = child.wait()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    for pump in pumps:
        pump.finish()
    return 128 - code if code < 0 else code, capture
