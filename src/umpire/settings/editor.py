"""Writes one setting, and leaves the rest of the file as its author had it."""

from __future__ import annotations

import tomllib
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from umpire.settings.loading import MAX_BYTES
from umpire.settings.schema import option, validate
from umpire.settings.trust import trust
from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.files import read_bytes, write_atomically
from umpire.system.project import Project
from umpire.system.text import decode, encode_like


def parse_value(name: str, text: str) -> Any:
    """Reads a value typed on a command line, as TOML or a bare word. For a list setting, one item is enough."""
    try:
        value = tomlkit.value(text).unwrap()
    except (TOMLKitError, IndexError):
        value = text
    default = option(name).default
    if isinstance(default, str) and not isinstance(value, str):
        return text
    if isinstance(default, list) and not isinstance(value, list):
        return [value if isinstance(value, str) else text]
    return value


def write_setting(project: Project | None, name: str, value: Any) -> str:
    """Writes to the project's file and trusts the value, or with no project to the user's file. Returns its path."""
    path = project.settings_file if project else home.config_file()
    if "." not in name and isinstance(option(name).default, dict):
        raise UmpireError(f"`{name}` holds tables, which this command cannot set. Add a [{name}.NAME] table to {path}.")
    validate(name, value)
    original = read_bytes(path, MAX_BYTES) or b""
    table, _, key = name.rpartition(".")
    try:
        tomllib.loads(decode(original))  # its errors are clearer than tomlkit's
        document = tomlkit.parse(decode(original))
        is_at_top = not table or (table == "guard" and key in document)
        section: Any = document if is_at_top else document.setdefault(table, tomlkit.table())
        section[key] = value
    except (TOMLKitError, TypeError, ValueError) as error:
        raise UmpireError(f"{path} cannot be read as TOML: {error}. Correct the file or remove it.") from None
    write_atomically(path, encode_like(original, tomlkit.dumps(document)), 0o644)
    if project:
        trust(project, {name: value})
    return path
