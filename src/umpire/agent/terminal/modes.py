"""The terminal's modes: changed while the agent works, and put back on every way out."""

from __future__ import annotations

import os
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from umpire.system.processes.interrupts import deferred

_RESET = b"\x1b[0m\x1b[?25h\x1b[?7h\x1b[?2004l"  # plain text, a visible cursor, wrapping, no bracketed paste
_LOCAL_MODES = 3


@contextmanager
def silenced() -> Iterator[None]:
    """Between prompts, what is typed waits unseen for the next one, and does not scramble the live line."""
    before = termios.tcgetattr(sys.stdin)
    quiet = termios.tcgetattr(sys.stdin)
    quiet[_LOCAL_MODES] &= ~(termios.ECHO | termios.ICANON)
    try:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
        yield
    finally:
        with deferred(), suppress(OSError, termios.error):  # after a hang-up there may be no terminal
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
            os.write(sys.stdout.fileno(), _RESET)


def is_gone() -> bool:
    return not os.isatty(sys.stdin.fileno())


def discard_input() -> None:
    """So that nothing typed before a question can answer it."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
