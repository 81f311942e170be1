"""Where Gemini CLI keeps the settings that the guard depends on."""

from umpire.guard.conduct.protect import HookSettings
from umpire.harnesses.hook_entries import (
    HarnessFiles,
    Table,
    command_hooks,
    switched_off,
    trusted,
    value_at,
)

_SETTINGS = ".gemini/settings.json"


def _read(settings: Table) -> HookSettings:
    folders = [folder for folder, level in settings.items() if level == "TRUST_FOLDER"]
    switches = switched_off(settings, "hooksConfig.enabled")
    if "umpire" in str(value_at(settings, "hooksConfig.disabled")):
        switches.add("hooksConfig.disabled")
    return HookSettings(command_hooks(settings) | trusted(folders, _SETTINGS), switches)


FILES = HarnessFiles(
    user_folder="~/.gemini",
    home_variable="GEMINI_CLI_HOME",
    folder_under_home=".gemini",
    project_files=(_SETTINGS,),
    user_files=("settings.json", "trustedFolders.json"),
    read_settings=_read,
)
