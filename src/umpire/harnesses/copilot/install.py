"""Installs the guard as a hook file of Copilot CLI's, and records the folder's trust in its `config.json`."""

import os
import time
from pathlib import Path
from typing import Any

from umpire.harnesses.copilot.tools import EDIT_TOOLS
from umpire.harnesses.installing.documents import Record
from umpire.harnesses.installing.json_setup import JsonSetup
from umpire.harnesses.installing.settings_file import Hooks
from umpire.harnesses.installing.setup import TIMEOUT, Event
from umpire.harnesses.launcher import hook_command


class Copilot(JsonSetup):
    name, title, program, signs = "copilot", "Copilot CLI", "copilot", (".github/hooks", ".github/copilot")
    released_digests = ("268d6fe8d40e319e",)  # 0.1.0
    trust_store, trust_step = "config.json", "start `copilot` here and tell it to trust this folder from now on"
    preamble = (Record(("version",), 1),)

    @property
    def file(self) -> Path:
        return (self.folder if self.root else self.folder / "hooks") / "umpire.json"

    def hooks(self) -> Hooks:
        handler = {"type": "command", "bash": hook_command(self.name), "timeoutSec": TIMEOUT}
        return {
            "sessionStart": [handler],
            "preToolUse": [{"matcher": "|".join(["bash", *EDIT_TOOLS])} | handler],
            "postToolUse": [{"matcher": "bash|read_bash"} | handler],
            "preCompact": [handler],
            "userPromptSubmitted": [handler],
            "agentStop": [handler],
        }

    def switch_files(self) -> list[Path]:
        in_project = [self.root / ".github/copilot/settings.json"] if self.root else []
        return [*in_project, self.user_folder / "settings.json"]

    def missing_trust(self) -> list[Record]:
        if not self.root:
            return []
        folders = self._trust_document().get("trustedFolders") or []
        trusted = any(self.root.is_relative_to(Path(str(folder)).resolve()) for folder in folders)
        return [] if trusted else [Record(("trustedFolders",), str(self.root), listed=True)]

    def is_trusted(self) -> bool:
        return os.environ.get("COPILOT_ALLOW_ALL") == "true" or super().is_trusted()

    def write_event(self, path: Path, text: str) -> Event:
        return _event("preToolUse", "create", {"path": str(path), "file_text": text})

    def shell_event(self, command: str, result: tuple[int, str] | None) -> Event:
        if result is None:
            return _event("preToolUse", "bash", {"command": command})
        code, output = result
        text = f"{output}\n<shellId: 0 completed with exit code {code}>"
        return _event("postToolUse", "bash", {"command": command}, toolResult={"textResultForLlm": text})


def _event(name: str, tool: str, given: dict[str, str], **fields: Any) -> Event:
    call = {"sessionId": "rehearsal", "timestamp": time.time_ns() // 10**6, "toolName": tool, "toolArgs": given}
    return Event(name, tool, call | fields)


SETUP = Copilot
