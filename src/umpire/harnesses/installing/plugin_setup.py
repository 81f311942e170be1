"""The setup of a harness that loads plugins into its own process. Umpire's plugin only calls the hook command."""

from __future__ import annotations

import json
import shutil
from importlib.resources import files
from pathlib import Path

from umpire.harnesses.installing.managed_file import ManagedFile
from umpire.harnesses.installing.setup import Event, Setup
from umpire.harnesses.launcher import hook_command

_SIGNATURE = "Umpire's guard for "


class PluginSetup(Setup):
    source: str  # the plugin, in the harness's package

    def plugin_files(self) -> dict[Path, str]:
        """The files that are wholly Umpire's."""
        template = files(f"umpire.harnesses.{self.name}").joinpath(self.source).read_text(encoding="utf-8")
        return {self.file: template.replace('"HOOK_COMMAND"', json.dumps(hook_command(self.name)))}

    def is_installed(self) -> bool:
        return _SIGNATURE in ManagedFile(self.file).text

    def texts(self) -> dict[Path, str]:
        return self.plugin_files()

    def install(self) -> bool:
        plugin = ManagedFile(self.file)
        if plugin.text.strip() and not self.is_installed():
            raise plugin.refusal("exists already and is not Umpire's")
        stale = self._stale()
        for path, text in stale.items():
            file = ManagedFile(path)
            file.text = text
            file.save()
        return bool(stale)

    def uninstall(self) -> bool:
        if not self.is_installed():
            return False
        for path in reversed(self.plugin_files()):
            if path.suffix == ".py":
                shutil.rmtree(path.with_name("__pycache__"), ignore_errors=True)
            ManagedFile(path).release(keep=False)
        return True

    def differences(self) -> list[str]:
        return [
            f"{path} differs from the plugin that Umpire installs. Run `{self.init_command}`." for path in self._stale()
        ]

    def installed_text(self) -> str:
        return ManagedFile(self.file).text

    def command_for(self, event: Event) -> str | None:
        command = hook_command(self.name)
        return command if json.dumps(command) in ManagedFile(self.file).text else None

    def _stale(self) -> dict[Path, str]:
        return {path: text for path, text in self.plugin_files().items() if ManagedFile(path).text != text}
