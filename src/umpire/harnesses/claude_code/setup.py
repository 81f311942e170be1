"""Installs the guard into Claude Code's settings."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from umpire.guard.api import Ruling
from umpire.guard.policy import PUBLISHING_TOOLS
from umpire.harnesses.launcher import hook_command
from umpire.harnesses.settings_file import Hooks, SettingsFile
from umpire.harnesses.setup import TIMEOUT, Event, JsonSetup


class ClaudeCode(JsonSetup):
    name, title, program = "claude-code", "Claude Code", "claude"

    @property
    def file(self) -> Path:
        return (self.root / ".claude" if self.root else _user_folder()) / "settings.json"

    def hooks(self) -> Hooks:
        handlers = {"hooks": [{"type": "command", "command": hook_command(self.name), "timeout": TIMEOUT}]}
        return {
            "SessionStart": [handlers],
            "SubagentStart": [handlers],
            "UserPromptSubmit": [handlers],
            "PreToolUse": [
                {"matcher": "|".join(["Bash|Edit|Write|NotebookEdit", *sorted(PUBLISHING_TOOLS)])} | handlers
            ],
            "PostToolUse": [{"matcher": "Bash|Edit"} | handlers],
            "PostToolUseFailure": [{"matcher": "Bash"} | handlers],
        }

    def problems(self) -> list[str]:
        files = {self.file, self.file.with_name("settings.local.json"), _user_folder() / "settings.json"}
        return super().problems() + [
            f'"disableAllHooks" in {path} switches every hook off. Remove it.'
            for path in sorted(files)
            if SettingsFile(path).document.get("disableAllHooks")
        ]

    def write_event(self, path: Path, text: str) -> Event:
        return _event("PreToolUse", "Write", {"file_path": str(path), "content": text})

    def shell_event(self, command: str, result: tuple[int, str] | None) -> Event:
        if result is None:
            return _event("PreToolUse", "Bash", {"command": command})
        code, output = result
        if code:
            return _event("PostToolUseFailure", "Bash", {"command": command}, error=f"Exit code {code}\n{output}")
        return _event("PostToolUse", "Bash", {"command": command}, tool_response={"stdout": output})

    def ruling(self, reply: dict[str, Any]) -> Ruling:
        output = reply.get("hookSpecificOutput", {})
        message = output.get("permissionDecisionReason") or output.get("additionalContext", "")
        return Ruling(output.get("permissionDecision") == "deny", message)


def _user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _event(name: str, tool: str, given: dict[str, str], **fields: object) -> Event:
    return Event(
        name,
        tool,
        {"hook_event_name": name, "session_id": "rehearsal", "tool_name": tool, "tool_input": given} | fields,
    )


SETUP = ClaudeCode
