"""Starts Gemini CLI headless. No flag adds a hook, and it reads system settings only from a file of root's, so it gets
a stand-in for the user's folder: links to all that is there, and the user's settings with the guard added."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from umpire.harnesses.gemini.install import Gemini
from umpire.harnesses.gemini.result import CALLS_FILE, GeminiReader
from umpire.harnesses.node import Node, tail
from umpire.harnesses.running.credentials import keys_of
from umpire.harnesses.running.launch import Launch, Plan, encode, take_option
from umpire.system.errors import UmpireError


class GeminiLaunch(Launch):
    reads_with = GeminiReader

    def credentials(self) -> set[str]:
        return keys_of("gemini", "google-vertex") | {"GEMINI_CLI_CUSTOM_HEADERS"}

    def plan(self) -> Plan:
        """`--skip-trust` lets it work here, and still leaves out the settings of a project that is not trusted."""
        home, real = self.scratch / "home", self.user_folder
        entries = [*real.glob("*"), *filter(Path.exists, (real.parent / ".agents", real.parent / ".env"))]
        links = {home / each.relative_to(real.parent): each for each in entries if each.name != "settings.json"}
        modes, args = take_option(self.arm.args, "--approval-mode", flags=("-y", "--yolo", "--skip-trust"))
        mode = "plan" if self.job.read_only else modes[-1] if modes else "yolo"
        argv = [*self._program(), "-o", "stream-json", "--skip-trust", "--approval-mode", mode, *self._model(), *args]
        files = {home / ".gemini/settings.json": json.dumps(self._settings())}
        return Plan(argv, self._environment(needed={"GEMINI_CLI_HOME": str(home)}), encode(self._text()), files, links)

    def _settings(self) -> dict[str, object]:
        theirs = Node.load(file := self.user_folder / "settings.json")
        if not theirs and re.search(r'(?m)^[^/\n]*"', tail(file)):
            raise UmpireError(f"{file} cannot be read as JSON. Correct it.")
        hooks = {
            event: [*(each.value for each in theirs["hooks"][event] if each.value not in groups), *groups]
            for event, groups in Gemini(None).hooks().items()
        }
        # Its search for what `@` might mean would attach a file to any decorator or address.
        filtering = theirs["context"]["fileFiltering"].table | {"enableRecursiveFileSearch": False}
        settings = theirs.table | {
            "hooks": theirs["hooks"].table | hooks,
            "general": theirs["general"].table | {"maxAttempts": 1},
            "context": theirs["context"].table | {"fileFiltering": filtering},
        }
        ours = {"enabled": True, "target": "local", "logPrompts": False, "outfile": str(self.scratch / CALLS_FILE)}
        return settings if self._has_telemetry(theirs) else settings | {"telemetry": ours}

    def _has_telemetry(self, theirs: Node) -> bool:
        """Why the model stopped is told only to its telemetry, which is sent to a scratch file if nobody uses it."""
        in_project = Node.load(self.cwd / ".gemini/settings.json")
        in_env = any(name.startswith("GEMINI_TELEMETRY_") for name in self.env)
        return bool(theirs["telemetry"]["enabled"] or in_project["telemetry"] or in_env)

    def _text(self) -> str:
        """It attaches the file that an `@` names, unless a backslash comes first."""

        def escape(found: re.Match[str]) -> str:
            name = found[1].strip('"').rstrip(".")
            return "\\" + found[0] if name and os.path.exists(os.path.join(self.cwd, name)) else found[0]

        return re.sub(r'(?<!\\)@("[^"\n]{1,300}"|[^\s,;!?()\[\]{}@]{1,300})', escape, self._prompt())


LAUNCH = GeminiLaunch
