"""Where Copilot CLI keeps the settings that the guard depends on."""

from umpire.guard.conduct.protect import HookSettings
from umpire.harnesses.hook_entries import (
    HarnessFiles,
    Table,
    command_hooks,
    list_at,
    trusted,
)

_HOOKS = ".github/hooks/umpire.json"


def _read(settings: Table) -> HookSettings:
    switches = {"disableAllHooks"} if settings.get("disableAllHooks") else set()
    return HookSettings(command_hooks(settings) | trusted(list_at(settings, "trustedFolders"), _HOOKS), switches)


FILES = HarnessFiles(
    user_folder="~/.copilot",
    home_variable="COPILOT_HOME",
    project_files=(_HOOKS, ".github/copilot/settings.json"),
    user_files=("hooks/umpire.json", "settings.json", "config.json"),
    read_settings=_read,
)
