"""Installs the guard as an OpenCode plugin."""

from __future__ import annotations

from pathlib import Path

from umpire.harnesses.installing.plugin_setup import PluginSetup
from umpire.harnesses.installing.setup import Event


class OpenCode(PluginSetup):
    name, title, program, source = "opencode", "OpenCode", "opencode", "plugin.js"
    released_digests = ("77e66290d31e6399",)  # 0.1.0
    signs = (".opencode", "opencode.json", "opencode.jsonc")

    @property
    def file(self) -> Path:
        return self.folder / "plugins" / "umpire.js"

    def write_event(self, path: Path, text: str) -> Event:
        return self._event("PreToolUse", "write", {"filePath": str(path), "content": text})

    def shell_event(self, command: str, result: tuple[int, str] | None) -> Event:
        if result is None:
            return self._event("PreToolUse", "bash", {"command": command})
        code, output = result
        response = {"output": output, "metadata": {"exit": code}}
        return self._event("PostToolUse", "bash", {"command": command}, tool_response=response)


SETUP = OpenCode
