"""The user's own folders. `UMPIRE_HOME` takes the place of them all."""

import os

from platformdirs import PlatformDirs

_FOLDERS = PlatformDirs("umpire", appauthor=False)


def state_folder() -> str:
    return _chosen() or _FOLDERS.user_state_dir


def config_file() -> str:
    return os.path.join(_chosen() or _FOLDERS.user_config_dir, "config.toml")


def llm_mux_config_file() -> str:
    """Workflows read their backends from it. It belongs to llm-mux, so `UMPIRE_HOME` does not move it."""
    return os.path.join(PlatformDirs("llm-mux", appauthor=False).user_config_dir, "config.toml")


def launcher_file() -> str:
    """The same on every platform, because hook commands that a team commits name it."""
    return os.path.join(os.environ.get("UMPIRE_HOME") or os.path.expanduser("~/.local/share/umpire"), "hook")


def _chosen() -> str | None:
    folder = os.environ.get("UMPIRE_HOME")
    return os.path.abspath(folder) if folder else None
