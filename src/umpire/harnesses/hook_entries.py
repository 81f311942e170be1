"""Where a harness keeps its settings, and what in them keeps the guard switched on."""

import json
import os
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from umpire.guard.conduct.protect import HookFile, HookSettings
from umpire.system.documents import jsonc
from umpire.system.files import read_bytes

Table = dict[str, Any]

_COMMAND_KEYS = ("command", "bash", "powershell")


@dataclass(frozen=True, kw_only=True)
class HarnessFiles:
    user_folder: str
    home_variable: str = ""  # an environment variable that moves the user folder
    folder_under_home: str = ""
    # The files that keep its hooks running, which the agent must leave alone.
    project_files: tuple[str, ...]
    user_files: tuple[str, ...]
    read_settings: Callable[[Table], HookSettings] = lambda settings: HookSettings()

    def user_folder_in(self, env: Mapping[str, str]) -> str:
        if moved := env.get(self.home_variable):
            return os.path.abspath(os.path.join(moved, self.folder_under_home))
        return os.path.expanduser(self.user_folder.replace("~", env.get("HOME") or "~", 1))

    def hook_files(self, root: str) -> list[HookFile]:
        """Includes the default user folder even when a variable has moved it, since `umpire run` may have set that."""
        user_folders = dict.fromkeys((self.user_folder_in(os.environ), self.user_folder_in({})))
        paths = [f"{root}/{file}" for file in self.project_files]
        paths += [f"{folder}/{file}" for folder in user_folders for file in self.user_files]
        return [HookFile(path, self._read) for path in paths]

    def _read(self, path: str, text: str | None) -> HookSettings:
        if path.endswith((".json", ".toml")):
            return self.read_settings(parse(path, text))
        return HookSettings(entries={text} if text else set())  # a plugin, all of which is Umpire's


def parse(path: str, text: str | None) -> Table:
    """TOML, or JSON that may have comments and trailing commas. A file that cannot be read holds no settings."""
    text = (text or "").removeprefix("\ufeff")
    try:
        settings = tomllib.loads(text) if path.endswith(".toml") else jsonc.loads(text)
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def command_hooks(settings: Table, *, ordered: bool = False) -> set[str]:
    """Umpire's commands under `hooks`, each with its event and matcher. Layout does not count."""
    return set(_hooks(settings.get("hooks"), (settings.get("version"),), ordered=ordered))


def trusted(folders: Iterable[str], file: str) -> set[str]:
    """An entry for each of the trusted folders whose `file` has Umpire's hooks."""
    return {f"trust in {folder}" for folder in folders if has_our_hooks(f"{folder}/{file}")}


def switched_off(settings: Table, *names: str) -> set[str]:
    return {f"{name} = false" for name in names if value_at(settings, name) is False}


def has_our_hooks(path: str) -> bool:
    try:
        return os.path.isfile(path) and b"umpire hook " in (read_bytes(path, 1 << 21) or b"")
    except OSError:
        return False


def value_at(value: Any, name: str) -> Any:
    for key in name.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table_at(settings: Table, name: str) -> Table:
    value = value_at(settings, name)
    return value if isinstance(value, dict) else {}


def list_at(settings: Table, name: str) -> list[Any]:
    value = value_at(settings, name)
    return value if isinstance(value, list) else []


def _hooks(value: object, place: tuple[object, ...], *, ordered: bool) -> Iterator[str]:
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from _hooks(item, (*place, position) if ordered else place, ordered=ordered)
    elif isinstance(value, dict):
        if any("umpire" in str(value.get(key, "")) for key in _COMMAND_KEYS):
            yield json.dumps([place, value], sort_keys=True, default=str)
        for key, item in value.items():
            yield from _hooks(item, (*place, value.get("matcher") or "", key), ordered=ordered)
