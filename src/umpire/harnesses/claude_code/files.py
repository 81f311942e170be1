"""Where Claude Code keeps the settings that the guard depends on."""

from umpire.guard.conduct.protect import HookSettings
from umpire.harnesses.hook_entries import (
    HarnessFiles,
    Table,
    command_hooks,
    table_at,
)


def enabled_plugins(settings: Table) -> set[str]:
    """The names of Umpire's plugins that these settings enable."""
    plugins = table_at(settings, "enabledPlugins")
    return {name for name, is_enabled in plugins.items() if is_enabled and name.split("@")[0] == "umpire"}


def _read(settings: Table) -> HookSettings:
    switches = {"disableAllHooks"} if settings.get("disableAllHooks") else set()
    return HookSettings(command_hooks(settings) | enabled_plugins(settings), switches)


FILES = HarnessFiles(
    user_folder="~/.claude",
    home_variable="CLAUDE_CONFIG_DIR",
    project_files=(".claude/settings.json", ".claude/settings.local.json"),
    user_files=("settings.json",),
    read_settings=_read,
)
