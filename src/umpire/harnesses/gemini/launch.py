"""Starts Gemini CLI headless.

No flag adds a hook, and system settings are read only from a file that root owns. So it gets a stand-in for the user's
folder, with links to everything there, and a copy of the user's settings with the guard added.
"""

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
        links = {home / path.relative_to(real.parent): path for path in entries if path.name != "settings.json"}
        modes, args = take_option(self.arm.args, "--approval-mode", flags=("-y", "--yolo", "--skip-trust"))
        mode = modes[-1] if modes else "yolo"
        if self.job.read_only:
            mode = "plan"
        argv = [*self._program(), "-o", "stream-json", "--skip-trust", "--approval-mode", mode, *self._model(), *args]
        files = {home / ".gemini/settings.json": json.dumps(self._settings())}
        return Plan(argv, self._environment(needed={"GEMINI_CLI_HOME": str(home)}), encode(self._text()), files, links)

    def _settings(self) -> dict[str, object]:
        file = self.user_folder / "settings.json"
        theirs = Node.load(file)
        if not theirs and re.search(r'(?m)^[^/\n]*"', tail(file)):
            raise UmpireError(f"{file} cannot be read as JSON. Correct it.")
        hooks = {}
        for event, our_groups in Gemini(None).hooks().items():
            their_groups = [group.value for group in theirs["hooks"][event] if group.value not in our_groups]
            hooks[event] = [*their_groups, *our_groups]
        # Gemini CLI searches for a file that matches each `@word`, and would attach one for a decorator or an address.
        filtering = theirs["context"]["fileFiltering"].table | {"enableRecursiveFileSearch": False}
        settings = theirs.table | {
            "hooks": theirs["hooks"].table | hooks,
            "general": theirs["general"].table | {"maxAttempts": 1},
            "context": theirs["context"].table | {"fileFiltering": filtering},
        }
        if not self._has_telemetry(theirs):
            calls_file = str(self.scratch / CALLS_FILE)
            settings["telemetry"] = {"enabled": True, "target": "local", "logPrompts": False, "outfile": calls_file}
        return settings

    def _has_telemetry(self, theirs: Node) -> bool:
        """Whether the user has set up telemetry. If not, Umpire uses it to learn why the model stopped."""
        in_project = Node.load(self.cwd / ".gemini/settings.json")
        in_env = any(name.startswith("GEMINI_TELEMETRY_") for name in self.env)
        return bool(theirs["telemetry"]["enabled"] or in_project["telemetry"] or in_env)

    def _text(self) -> str:
        """The prompt, with a backslash before each `@` that names a file, so that the file is not attached."""

        def escape(found: re.Match[str]) -> str:
            name = found[1].strip('"').rstrip(".")
            return "\\" + found[0] if name and os.path.exists(os.path.join(self.cwd, name)) else found[0]

        return re.sub(r'(?<!\\)@("[^"\n]{1,300}"|[^\s,;!?()\[\]{}@]{1,300})', escape, self._prompt())


LAUNCH = GeminiLaunch
