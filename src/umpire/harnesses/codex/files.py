"""Where Codex keeps the settings that the guard depends on."""

import json

from umpire.guard.conduct.protect import HookSettings
from umpire.harnesses.hook_entries import (
    HarnessFiles,
    Table,
    command_hooks,
    has_our_hooks,
    switched_off,
    table_at,
    trusted,
    value_at,
)


def _read(settings: Table) -> HookSettings:
    """Codex trusts a hook by its position, so their order counts."""
    approvals = {
        json.dumps([key, state], sort_keys=True, default=str)
        for key, state in table_at(settings, "hooks.state").items()
        if has_our_hooks(key.rsplit(":", 3)[0])
    }
    projects = table_at(settings, "projects")
    folders = [folder for folder, project in projects.items() if value_at(project, "trust_level") == "trusted"]
    entries = command_hooks(settings, ordered=True) | approvals | trusted(folders, ".codex/hooks.json")
    return HookSettings(entries, switched_off(settings, "features.hooks", "features.codex_hooks"))


FILES = HarnessFiles(
    user_folder="~/.codex",
    home_variable="CODEX_HOME",
    project_files=(".codex/hooks.json", ".codex/config.toml"),
    user_files=("hooks.json", "config.toml"),
    read_settings=_read,
)
