"""Installs the guard into Codex's `hooks.json`, and records trust in the user's `config.toml`."""

from __future__ import annotations

from pathlib import Path

from umpire.harnesses.codex import trust
from umpire.harnesses.installing.documents import Document, Record, open_document
from umpire.harnesses.installing.json_setup import JsonSetup
from umpire.harnesses.installing.managed_file import ManagedFile
from umpire.harnesses.installing.settings_file import Hooks, SettingsFile, handlers_of
from umpire.harnesses.installing.setup import Event


class Codex(JsonSetup):
    name, title, program, signs = "codex", "Codex", "codex", (".codex",)
    released_digests = ("5f4f3ce0ac6c2757",)  # 0.1.0
    trust_store, trust_step = "config.toml", "start `codex` here, trust the project and review its hooks"

    @property
    def file(self) -> Path:
        return self.folder / "hooks.json"

    def hooks(self) -> Hooks:
        return {
            "SessionStart": self._group(),
            "SubagentStart": self._group(),
            "PreToolUse": self._group("Bash|apply_patch"),
            "PostToolUse": self._group("Bash"),
            "UserPromptSubmit": self._group(),
            "Stop": self._group(),
            "SubagentStop": self._group(),
        }

    def switch_files(self) -> list[Path]:
        return [self.folder / "config.toml", self.trust_file]

    def problems(self) -> list[str]:
        handlers = [handler for _, _, group in SettingsFile(self.file).entries() for handler in handlers_of(group)]
        problems = super().problems()
        if any(isinstance(handler, dict) and handler.get("type") == "http" for handler in handlers):
            problems.append(f'it ignores all of {self.file}, which has an "http" hook. Remove that hook.')
        return problems

    def missing_trust(self) -> list[Record]:
        config, project = self._trust_document(), self._project_trust
        ours = [handler for handler in trust.handlers(SettingsFile(self.file)) if handler.ours]
        records = [record for handler in ours for record in handler.records(config)]
        return [project, *records] if self.root and not config.holds(project) else records

    def write_event(self, path: Path, text: str) -> Event:
        added = "".join(f"+{line}\n" for line in text.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
        return self._event("PreToolUse", "apply_patch", {"command": patch})

    def shell_event(self, command: str, result: tuple[int, str] | None) -> Event:
        """With no transcript, as under `--ephemeral`."""
        if result is None:
            return self._event("PreToolUse", "Bash", {"command": command})
        _, output = result
        return self._event("PostToolUse", "Bash", {"command": command}, tool_response=output)

    @property
    def _project_trust(self) -> Record:
        return Record(("projects", str(self.root), "trust_level"), "trusted")

    def _take_back_trust(self, store: Document) -> None:
        """Other hooks that the user has approved in the meantime need the project to stay trusted."""
        theirs = (handler for handler in trust.handlers(SettingsFile(self.file)) if not handler.ours)
        needed = not store.is_as_saved and any(store.get(*trust.STATE, handler.key) for handler in theirs)
        store.take_back(spare=self._project_trust if needed else None)

    def _before_writing(self, settings: SettingsFile) -> None:
        if str(self.file) not in ManagedFile(self.trust_file).text:
            return
        config = open_document(self.trust_file)
        trust.refile(config, trust.handlers(SettingsFile(self.file)), trust.handlers(settings))
        if config.changed:
            config.release(keep=True)


SETUP = Codex
