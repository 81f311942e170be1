"""The terminal's modes: changed while the agent works, and put back on every way out."""

from __future__ import annotations

import os
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from umpire.system.processes.interrupts import deferred

_RESET = b"\x1b[0m\x1b[?25h\x1b[?7h\x1b[?2004l"  # plain text, a visible cursor, wrapping, no bracketed paste
_BRACKETED_PASTE = b"\x1b[?2004h"
_LOCAL_MODES = 3


@contextmanager
def silenced() -> Iterator[None]:
    """Between prompts, keys can be read one by one, and the terminal's echo does not scramble the live area."""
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


def mark_pastes() -> None:
    """So that the line ends in a pasted text do not send it. Each prompt turns this off as it ends."""
    os.write(sys.stdout.fileno(), _BRACKETED_PASTE)


def is_gone() -> bool:
    return not os.isatty(sys.stdin.fileno())
