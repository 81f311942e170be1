"""Installs the guard as a gptme plugin, and names it in `gptme.toml` or the user's `config.toml`."""

from __future__ import annotations

import json
from pathlib import Path

from umpire.harnesses.gptme.files import PLUGIN
from umpire.harnesses.installing.documents import Document, Record, dotted, open_document
from umpire.harnesses.installing.managed_file import ManagedFile
from umpire.harnesses.installing.plugin_setup import PluginSetup
from umpire.harnesses.installing.setup import Event

_ENABLED = Record(("plugins", "enabled"), PLUGIN, listed=True)


class Gptme(PluginSetup):
    name, title, program, source = "gptme", "gptme", "gptme", "plugin.py"
    released_digests = ("4c1687e351c409f9",)  # 0.1.0
    signs = (".gptme", "gptme.toml", ".github/gptme.toml")
    trust_store, trust_step = "config.toml", f'add "{PLUGIN}" to `plugins.enabled` in your gptme `config.toml`'

    @property
    def file(self) -> Path:
        return self.folder / "plugins" / PLUGIN / "hooks" / "guard.py"

    def plugin_files(self) -> dict[Path, str]:
        package = self.file.parents[1]
        files = {package / "__init__.py": '"""Umpire\'s guard."""\n', package / ".gitignore": "__pycache__/\n"}
        return files | super().plugin_files()

    def texts(self) -> dict[Path, str]:
        return super().texts() | {self._config_file: f"[plugins]\npaths = [{json.dumps(self._path_record.value)}]\n"}

    def install(self) -> bool:
        config = open_document(self._config_file)
        for record in self._missing(config):
            config.add(record)
        changed = super().install()
        if config.changed:
            config.save()
        return changed or config.changed

    def uninstall(self) -> bool:
        revoked = self._revoke_trust()
        edited = self._remove_from_config()
        return super().uninstall() or edited or revoked

    def problems(self) -> list[str]:
        return super().problems() + [
            f"`{dotted(record.place)}` in {self._config_file} lacks the plugin. Run `{self.init_command}`."
            for record in self._missing(open_document(self._config_file))
        ]

    def missing_trust(self) -> list[Record]:
        """The user's list of enabled plugins applies to projects too.

        Umpire adds to that list, since a list in the project's file would apply to the whole team.
        """
        if not self.root or open_document(self._config_file).holds(_ENABLED):
            return []
        return [_ENABLED] if _shuts_out(self._trust_document()) else []

    def write_event(self, path: Path, text: str) -> Event:
        return self._event("PreToolUse", "save", {"kwargs": {"path": str(path), "content": text}})

    def shell_event(self, command: str, result: tuple[int, str] | None) -> Event:
        given = {"kwargs": {"command": command}}
        if result is None:
            return self._event("PreToolUse", "shell", given)
        code, output = result
        text = f"Ran command: `{command}`\n\n```stdout\n{output}\n```\n\n"
        if code:
            text += f"Return code: {code}\n"
        return self._event("PostToolUse", "shell", given, tool_response=[text])

    @property
    def _config_file(self) -> Path:
        """A project may have two settings files, and gptme reads only the first."""
        if not self.root:
            return self.trust_file
        files = [self.root / "gptme.toml", self.root / ".github" / "gptme.toml"]
        return next((file for file in files if file.exists()), files[0])

    @property
    def _path_record(self) -> Record:
        base = self.signs[0] if self.root else "~/.config/gptme"
        return Record(("plugins", "paths"), f"{base}/plugins/{PLUGIN}", listed=True)

    def _missing(self, config: Document) -> list[Record]:
        missing = []
        if not config.holds(self._path_record):
            missing.append(self._path_record)
        if _shuts_out(config):
            missing.append(_ENABLED)
        return missing

    def _remove_from_config(self) -> bool:
        """Returns whether anything changed."""
        if PLUGIN not in ManagedFile(self._config_file).text:
            return False
        config = open_document(self._config_file)
        config.discard(self._path_record)
        if len(config.get(*_ENABLED.place) or ()) > 1:  # an empty list would enable every plugin
            config.discard(_ENABLED)
        changed = config.changed
        config.restore()
        return changed


def _shuts_out(config: Document) -> bool:
    return bool(config.get(*_ENABLED.place)) and not config.holds(_ENABLED)


SETUP = Gptme
