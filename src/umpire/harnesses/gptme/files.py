"""Where gptme keeps the settings that the guard depends on."""

from umpire.guard.conduct.protect import HookSettings
from umpire.harnesses.hook_entries import (
    HarnessFiles,
    Table,
    list_at,
)

PLUGIN = "umpire_guard"  # a package named `umpire` could hide the real one
_PLUGIN_FILES = (f"plugins/{PLUGIN}/__init__.py", f"plugins/{PLUGIN}/hooks/guard.py")


def _read(settings: Table) -> HookSettings:
    allowed = list_at(settings, "plugins.enabled")
    if allowed and PLUGIN not in allowed:
        return HookSettings()
    return HookSettings({path for path in map(str, list_at(settings, "plugins.paths")) if PLUGIN in path})


FILES = HarnessFiles(
    user_folder="~/.config/gptme",
    project_files=("gptme.toml", ".github/gptme.toml", *(f".gptme/{name}" for name in _PLUGIN_FILES)),
    user_files=("config.toml", *_PLUGIN_FILES),
    read_settings=_read,
)
