"""Starts Copilot CLI headless, with the guard's hooks in a plugin. That needs no trust in the project."""

from __future__ import annotations

import json

from umpire.harnesses.copilot.install import Copilot
from umpire.harnesses.copilot.result import USAGE_FILE, CopilotReader
from umpire.harnesses.running.credentials import keys_of
from umpire.harnesses.running.launch import Launch, Plan, encode


class CopilotLaunch(Launch):
    reads_with = CopilotReader

    def credentials(self) -> set[str]:
        if not self.env.get("COPILOT_PROVIDER_BASE_URL"):
            return keys_of("github-copilot")
        own = ("API_KEY", "API_KEY_COMMAND", "BEARER_TOKEN", "HEADERS")
        return {"COPILOT_GITHUB_TOKEN", *(f"COPILOT_PROVIDER_{name}" for name in own)}

    def plan(self) -> Plan:
        plugin = self.scratch / "umpire"
        files = {
            plugin / "plugin.json": json.dumps({"name": "umpire-guard", "hooks": "hooks.json"}),
            plugin / "hooks.json": json.dumps({"version": 1, "hooks": Copilot(None).hooks()}),
        }
        argv = [*self._program(), "--output-format", "json", "--no-ask-user", *self._model()]
        argv += ["--plugin-dir", str(plugin), "--usage-output-file", str(self.scratch / USAGE_FILE)]
        if self.job.read_only:
            argv += ["--plan", "--deny-tool=write", "--deny-tool=shell"]  # these win over any tool that the arm allows
        elif "--allow-all-tools" not in self.arm.args:
            argv.append("--allow-all-tools")
        argv += self.arm.args
        return Plan(argv, self._environment(), encode(self._prompt()), files)


LAUNCH = CopilotLaunch
