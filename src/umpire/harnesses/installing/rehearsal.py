"""Plays an agent's part in a scratch project, through a harness's installed hook command."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from umpire.guard.api import Ruling
from umpire.harnesses.installing.setup import TIMEOUT, Event, Setup
from umpire.system.errors import UmpireError

# A project may always tighten the user's settings, so the outcome does not depend on them.
_SETTINGS = '[guard]\nmode = "block"\nmin_failures = 1\n'


class Rehearsal:
    def __init__(
        self, setup: Setup, root: Path, files: Mapping[str, str], env: Mapping[str, str] | None = None
    ) -> None:
        self.setup, self.root = setup, root
        self.session = "rehearsal"  # for a harness whose payloads have Claude Code's keys
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "CLAUDE", "COPILOT"))
        }
        self.env = inherited | {"PYTHONDONTWRITEBYTECODE": "1", "NO_COLOR": "1"} | dict(env or {})
        (root / ".umpire").mkdir(0o700, parents=True)
        for name, text in {**files, "umpire.toml": _SETTINGS}.items():
            (root / name).write_text(text, encoding="utf-8")
        if shutil.which("git"):
            commit = "git -c user.name=umpire -c user.email=umpire@example.com commit -qm start"
            self._shell(f"export GIT_CONFIG_GLOBAL={os.devnull}; git init -q && git add {' '.join(files)} && {commit}")

    def fire(self, event: Event) -> Ruling:
        command = self.setup.command_for(event)
        if command is None:
            raise UmpireError(f"no hook is installed for {event.name}. Run `{self.setup.init_command}`.")
        done = self._shell(command, json.dumps({"cwd": str(self.root), "session_id": self.session} | event.payload))
        try:
            if not done.returncode:
                return self.setup.ruling(json.loads(done.stdout or "{}"))
        except ValueError:
            pass
        raise UmpireError(
            f"the hook exited {done.returncode} and printed {done.stdout[:200]!r}. Run `{self.setup.init_command}`."
        )

    def write(self, name: str, text: str) -> Ruling:
        ruling = self.fire(self.setup.write_event(self.root / name, text))
        if not ruling.denied:
            (self.root / name).write_text(text, encoding="utf-8")
        return ruling

    def run(self, command: str) -> tuple[Ruling, int | None, str]:
        """The ruling before a command or, if it ran, after it; with its exit code and output."""
        ruling = self.fire(self.setup.shell_event(command, None))
        if ruling.denied:
            return ruling, None, ""
        done = self._shell(command)
        ruling = self.fire(self.setup.shell_event(command, (done.returncode, done.stdout)))
        return ruling, done.returncode, done.stdout

    def _shell(self, command: str, given: str = "") -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                ["sh", "-c", command],
                cwd=self.root,
                env=self.env,
                input=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise UmpireError(f"`{command}` did not end within {TIMEOUT} s.") from None
