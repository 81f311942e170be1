"""Installs the guard into Gemini CLI's settings, and records the folder's trust in its `trustedFolders.json`."""

import os
from datetime import UTC, datetime
from pathlib import Path

from umpire.harnesses.gemini.tools import SHELL
from umpire.harnesses.installing.documents import Record, open_document
from umpire.harnesses.installing.json_setup import JsonSetup
from umpire.harnesses.installing.settings_file import Hooks
from umpire.harnesses.installing.setup import TIMEOUT, Event


class Gemini(JsonSetup):
    name, title, program, signs = "gemini", "Gemini CLI", "gemini", (".gemini", "GEMINI.md")
    released_digests = ("99e4c1986e05fc40",)  # 0.1.0
    trust_store, trust_step = "trustedFolders.json", "start `gemini` here and trust the folder"
    reads_comments = True

    @property
    def file(self) -> Path:
        return self.folder / "settings.json"

    def hooks(self) -> Hooks:
        tools = self._group(f"^({SHELL}|write_file|replace)$", TIMEOUT * 1000)
        return {
            "SessionStart": self._group("", TIMEOUT * 1000),
            "BeforeTool": tools,
            "AfterTool": tools,
            "PreCompress": self._group("manual", TIMEOUT * 1000),
            "BeforeAgent": self._group("", TIMEOUT * 1000),
            "AfterAgent": self._group("", TIMEOUT * 1000),
        }

    def switch_files(self) -> list[Path]:
        return [self.file, self.user_folder / "settings.json"]

    @property
    def trust_file(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or super().trust_file)

    def missing_trust(self) -> list[Record]:
        """Of the rules that cover the project, the one with the longest path decides."""
        if not self.root:
            return []
        rules = sorted(self._trust_document().get().items(), key=lambda rule: -len(rule[0]))
        for path, level in rules:
            covered = Path(path).parent if level == "TRUST_PARENT" else Path(path)
            if self.root.is_relative_to(covered.resolve()):
                if level != "DO_NOT_TRUST":
                    return []
                break
        return [Record((str(self.root),), "TRUST_FOLDER")]

    def is_trusted(self) -> bool:
        if os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or super().is_trusted():
            return True
        return open_document(self.user_folder / "settings.json").get("security", "folderTrust", "enabled") is False

    def write_event(self, path: Path, text: str) -> Event:
        return self._event("BeforeTool", "write_file", {"file_path": str(path), "content": text})

    def shell_event(self, command: str, result: tuple[int, str] | None) -> Event:
        if result is None:
            return self._event("BeforeTool", SHELL, {"command": command})
        code, output = result
        text = f"Output: {output}\nExit Code: {code}" if code else f"Output: {output}"
        return self._event("AfterTool", SHELL, {"command": command}, tool_response={"llmContent": text})

    def _event(self, name: str, tool: str, given: object, **fields: object) -> Event:
        """Gemini CLI's calls have a time, and no id."""
        return super()._event(name, tool, given, tool_use_id="", timestamp=datetime.now(UTC).isoformat(), **fields)


SETUP = Gemini
