"""Finds what keeps the guard switched on in a harness's settings file."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Iterator
from typing import Any

from umpire.core import jsonc

_COMMAND_KEYS = ("command", "bash", "powershell")


def parse(path: str, text: str | None) -> dict[str, Any]:
    """TOML, or JSON that may have comments and trailing commas. A file that cannot be read holds no settings."""
    text = (text or "").removeprefix("\ufeff")
    try:
        if path.endswith(".toml"):
            return tomllib.loads(text)
        settings = jsonc.loads(text)
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def entries(settings: dict[str, Any]) -> set[str]:
    """Umpire's hooks, each with its event and matcher, and its enabled plugin. Order and layout do not count."""
    found = set(_hooks(settings.get("hooks"), ()))
    if isinstance(plugins := settings.get("enabledPlugins"), dict):
        found |= {name for name, enabled in plugins.items() if enabled and name.partition("@")[0] == "umpire"}
    return found


def _hooks(value: object, place: tuple[object, ...]) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _hooks(item, place)
    elif isinstance(value, dict):
        if any("umpire" in str(value.get(key, "")) for key in _COMMAND_KEYS):
            yield json.dumps([place, value], sort_keys=True, default=str)
        for key, item in value.items():
            yield from _hooks(item, (*place, value.get("matcher") or "", key))
