"""Installs the guard into Claude Code's settings."""

from pathlib import Path

from umpire.harnesses.claude_code.files import enabled_plugins
from umpire.harnesses.claude_code.tools import COMMAND_TOOLS, PUBLISHING_TOOLS
from umpire.harnesses.hook_entries import parse
from umpire.harnesses.installing.json_setup import JsonSetup
from umpire.harnesses.installing.managed_file import ManagedFile
from umpire.harnesses.installing.settings_file import Hooks
from umpire.harnesses.installing.setup import Event


class ClaudeCode(JsonSetup):
    name, title, program, signs = "claude-code", "Claude Code", "claude", (".claude", "CLAUDE.md")
    released_digests = ("557cac316c566770",)  # 0.1.0
    reads_bom = True

    @property
    def file(self) -> Path:
        return self.folder / "settings.json"

    def hooks(self) -> Hooks:
        commands = "|".join(COMMAND_TOOLS)
        return {
            "SessionStart": self._group(),
            "SubagentStart": self._group(),
            "UserPromptSubmit": self._group(),
            "PreToolUse": self._group("|".join([commands, "Edit|Write|NotebookEdit", *sorted(PUBLISHING_TOOLS)])),
            "PostToolUse": self._group(f"{commands}|Edit"),
            "PostToolUseFailure": self._group(commands),
            "Stop": self._group(),
            "SubagentStop": self._group(),
        }

    def switch_files(self) -> list[Path]:
        return [*self._own_files(), self.user_folder / "settings.json"]

    def is_active(self) -> bool:
        settings = (parse(path.name, ManagedFile(path).text) for path in self._own_files())
        return self.is_installed() or any(map(enabled_plugins, settings))

    def write_event(self, path: Path, text: str) -> Event:
        return self._event("PreToolUse", "Write", {"file_path": str(path), "content": text})

    def shell_event(self, command: str, result: tuple[int, str] | None) -> Event:
        given = {"command": command}
        if result is None:
            return self._event("PreToolUse", "Bash", given)
        code, output = result
        if code:
            return self._event("PostToolUseFailure", "Bash", given, error=f"Exit code {code}\n{output}")
        return self._event("PostToolUse", "Bash", given, tool_response={"stdout": output})

    def _own_files(self) -> list[Path]:
        return [self.file, self.file.with_name("settings.local.json")]

    def _active_hooks(self) -> Hooks:
        """If only the plugin is enabled, its hooks are the same as `hooks()`."""
        return super()._active_hooks() or (self.hooks() if self.is_active() else {})


SETUP = ClaudeCode
