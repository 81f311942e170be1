"""Finds what keeps the guard switched on in a harness's files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

from umpire.system.documents import jsonc
from umpire.system.files import read_bytes

GPTME_PLUGIN = "umpire_guard"  # a package named `umpire` could hide the real one
_COMMAND_KEYS = ("command", "bash", "powershell")
_FEATURE_SWITCHES = ("features.hooks", "features.codex_hooks", "hooksConfig.enabled")


def parse(path: str, text: str | None) -> dict[str, Any]:
    """TOML, or JSON that may have comments and trailing commas. A file that cannot be read holds no settings."""
    text = (text or "").removeprefix("\ufeff")
    try:
        if path.endswith(".toml"):
            import tomllib  # slow to load, and needed only for an edit to Codex's or gptme's settings

            return tomllib.loads(text)
        settings = jsonc.loads(text)
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def entries(path: str, text: str | None) -> set[str]:
    """Umpire's hooks, plugins and trust records in a file. Layout does not count, nor does order, except to Codex."""
    if not path.endswith((".json", ".toml")):
        return {text} if text else set()
    settings = parse(path, text)
    hooks = _hooks(settings.get("hooks"), (settings.get("version"),), ordered=os.path.basename(path) == "hooks.json")
    return {*hooks, *enabled_plugins(settings), *_trust(settings)}


def switches(settings: dict[str, Any]) -> set[str]:
    """The settings that turn Umpire's hooks off, or everyone's."""
    found = {f"{name} = false" for name in _FEATURE_SWITCHES if _at(settings, name) is False}
    found |= {"disableAllHooks"} if settings.get("disableAllHooks") else set()
    return found | ({"hooksConfig.disabled"} if "umpire" in str(_at(settings, "hooksConfig.disabled")) else set())


def enabled_plugins(settings: dict[str, Any]) -> set[str]:
    """Umpire's, in the settings of Claude Code or gptme."""
    found = {name for name, on in _table(settings, "enabledPlugins").items() if on and name.split("@")[0] == "umpire"}
    allowed = _list(settings, "plugins.enabled")
    if not allowed or GPTME_PLUGIN in allowed:
        found |= {path for path in map(str, _list(settings, "plugins.paths")) if GPTME_PLUGIN in path}
    return found


def _hooks(value: object, place: tuple[object, ...], *, ordered: bool) -> Iterator[str]:
    if isinstance(value, list):
        for position, item in enumerate(value):
            yield from _hooks(item, (*place, position) if ordered else place, ordered=ordered)
    elif isinstance(value, dict):
        if any("umpire" in str(value.get(key, "")) for key in _COMMAND_KEYS):
            yield json.dumps([place, value], sort_keys=True, default=str)
        for key, item in value.items():
            yield from _hooks(item, (*place, value.get("matcher") or "", key), ordered=ordered)


def _trust(settings: dict[str, Any]) -> Iterator[str]:
    """The records of Codex, Copilot and Gemini CLI that let a file with Umpire's hooks run."""
    records = [(key.rsplit(":", 3)[0], [key, state]) for key, state in _table(settings, "hooks.state").items()]
    projects = _table(settings, "projects")
    folders = {
        ".codex/hooks.json": [folder for folder in projects if _at(projects[folder], "trust_level") == "trusted"],
        ".github/hooks/umpire.json": _list(settings, "trustedFolders"),
        ".gemini/settings.json": [folder for folder in settings if settings[folder] == "TRUST_FOLDER"],
    }
    records += [(f"{folder}/{file}", []) for file in folders for folder in folders[file]]
    return (json.dumps(record, sort_keys=True, default=str) for record in records if _has_our_hooks(record[0]))


def _has_our_hooks(path: str) -> bool:
    try:
        return os.path.isfile(path) and b"umpire hook " in (read_bytes(path, 1 << 21) or b"")
    except OSError:
        return False


def _at(value: Any, name: str) -> Any:
    for key in name.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _table(settings: dict[str, Any], name: str) -> dict[str, Any]:
    return value if isinstance(value := _at(settings, name), dict) else {}


def _list(settings: dict[str, Any], name: str) -> list[Any]:
    return value if isinstance(value := _at(settings, name), list) else []
