"""Where OpenCode keeps the settings that the guard depends on."""

from umpire.harnesses.hook_entries import (
    HarnessFiles,
)

FILES = HarnessFiles(
    user_folder="~/.config/opencode",
    home_variable="XDG_CONFIG_HOME",
    folder_under_home="opencode",
    project_files=(".opencode/plugins/umpire.js",),
    user_files=("plugins/umpire.js",),
)
