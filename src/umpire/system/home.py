"""The user's own folders. They follow platformdirs, which is too slow to import on the hook's path."""

from __future__ import annotations

import os
import sys


def state_folder() -> str:
    return _folder("XDG_STATE_HOME", "~/.local/state")


def config_file() -> str:
    return os.path.join(_folder("XDG_CONFIG_HOME", "~/.config"), "config.toml")


def launcher_file() -> str:
    """The same on every platform, because hook commands that a team commits name it."""
    return os.path.join(os.environ.get("UMPIRE_HOME") or os.path.expanduser("~/.local/share/umpire"), "hook")


def _folder(variable: str, default: str) -> str:
    if chosen := os.environ.get("UMPIRE_HOME"):
        return os.path.abspath(chosen)
    platform: str = sys.platform
    if platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    else:
        base = os.environ.get(variable) or ("~/Library/Application Support" if platform == "darwin" else default)
    return os.path.join(os.path.expanduser(base), "umpire")
