"""What the user types while the agent works: the lines that are sent, and the one that is being written."""

from __future__ import annotations

import re
import select
import threading
from collections.abc import Callable

from prompt_toolkit.input import Input
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from umpire.agent.text import join_nonempty

_ENTER = (Keys.ControlM, Keys.ControlJ)  # outside a prompt, the terminal turns the first into the second
_MOST_READS = 1024  # of a KiB each; a terminal that has hung up is always ready


class Typeahead:
    """Nothing reads the terminal in the background, so keys wait there until `read`. Any thread may call that."""

    def __init__(self, terminal: Input) -> None:
        """`terminal` is the prompts' own, so that a paste which begins in a turn may end at a prompt."""
        self.lines: list[str] = []
        self.draft = ""
        self._terminal, self._lock = terminal, threading.Lock()
        self._after_escape = False

    def read(self) -> None:
        """Does not wait. The last prompt may have read past its own line, and those keys come first."""
        with self._lock:
            presses = get_typeahead(self._terminal)
            for _ in range(_MOST_READS):
                if not select.select([self._terminal], [], [], 0)[0]:
                    break
                presses += self._terminal.read_keys()
            for press in presses:
                self._press(press)

    def take(self, is_wanted: Callable[[str], bool]) -> list[str]:
        """Removes and returns the wanted lines among those sent so far."""
        self.read()
        with self._lock:
            taken = [line for line in self.lines if is_wanted(line)]
            self.lines = [line for line in self.lines if not is_wanted(line)]
        return taken

    def take_next(self) -> str:
        with self._lock:
            return self.lines.pop(0) if self.lines else ""

    def take_draft(self) -> str:
        with self._lock:
            draft, self.draft = self.draft, ""
        return draft

    def unsend(self) -> None:
        """Turns the sent lines back into a draft. Their turn stopped short, so the user may want to change them."""
        with self._lock:
            self.draft = join_nonempty("\n", [*self.lines, self.draft])
            self.lines = []

    def _press(self, press: KeyPress) -> None:
        with_alt, self._after_escape = self._after_escape, press.key == Keys.Escape
        if press.key in _ENTER:
            self._enter(with_alt)
        elif press.key == Keys.BracketedPaste:
            self.draft += re.sub(r"\r\n?", "\n", press.data)
        elif press.key == Keys.Backspace:
            self.draft = self.draft[:-1]
        elif press.key == Keys.ControlW:
            self.draft = re.sub(r"\S*\Z", "", self.draft.rstrip())
        elif press.key == Keys.ControlU:
            self.draft = ""
        elif press.key == Keys.ControlD and not self.draft:
            self.lines.append("/exit")
        elif press.data.isprintable():
            self.draft += press.data

    def _enter(self, with_alt: bool) -> None:
        if with_alt or self.draft.endswith("\\"):
            self.draft = self.draft.removesuffix("\\") + "\n"
            return
        if self.draft.strip():
            self.lines.append(self.draft)
        self.draft = ""
