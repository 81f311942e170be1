"""A real pseudo-terminal, and the screen that a user would see on it."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios

import pyte

from tests.agent.rig import until

ROWS, COLUMNS = 250, 100
_TAKE_TERMINAL = (
    "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY); os.execv(sys.argv[1], sys.argv[1:])"
)


class Terminal:
    def __init__(self, argv):
        self._master, self._slave = os.openpty()
        fcntl.ioctl(self._slave, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self._modes = termios.tcgetattr(self._master)
        self.screen, self.raw = pyte.Screen(COLUMNS, ROWS), b""
        self.screen.write_process_input = self.type
        self._stream = pyte.ByteStream(self.screen)
        env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES", "NO_COLOR")}
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _TAKE_TERMINAL, *map(str, argv)],
            **dict.fromkeys(("stdin", "stdout", "stderr"), self._slave),
            env=env | {"TERM": "xterm-256color", "PYTHONUTF8": "1"},
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        self.hang_up()
        os.close(self._slave)

    @property
    def text(self):
        while self._master and select.select([self._master], [], [], 0)[0]:
            self.raw += (data := os.read(self._master, 1 << 16))
            self._stream.feed(data)
        rows = (self.screen.buffer[number] for number in range(ROWS))
        lines = ("".join(row[at].data for at in range(max(row, default=0) + 1)) for row in rows)
        return "\n".join(map(str.rstrip, lines)).strip()

    def type(self, keys):
        os.write(self._master, keys.encode())

    def see(self, words, times=1):
        until(lambda: self.text.count(words) >= times, lambda: f"expected {words!r} in:\n{self.text}")

    def enter(self, line):
        """Once there is an empty prompt."""
        until(lambda: self.text.endswith((" mode", "background")) and "\n>\n" in self.text, lambda: self.text)
        shown = self.text.count(f"> {line}")
        self.type(line + "\r")
        self.see(f"> {line}", shown + 1)

    def answer(self, line):
        until(lambda: self.text.endswith("Allow?"), lambda: self.text)
        self.type(line + "\r")
        until(lambda: f"Allow? {line}\n" in self.text, lambda: self.text)

    def hang_up(self):
        if self._master:
            os.close(self._master)
        self._master = None

    def wait(self):
        until(lambda: self.text is not None and self.process.poll() is not None, lambda: self.text)
        return self.process.returncode

    @property
    def is_restored(self):
        assert "Traceback" not in self.text
        pasting = self.raw.rfind(b"\x1b[?2004h") > self.raw.rfind(b"\x1b[?2004l")
        return termios.tcgetattr(self._master) == self._modes and not self.screen.cursor.hidden and not pasting
