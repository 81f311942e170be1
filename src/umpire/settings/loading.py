"""The settings in force: the defaults, then the user's `config.toml`, then the project's `umpire.toml`."""

from __future__ import annotations

import json
import os
from typing import Any

from umpire import __version__
from umpire.settings.schema import GUARD_OPTIONS, full_name, option, options, validate
from umpire.settings.trust import is_trusted, trust_file
from umpire.system import home
from umpire.system.documents.canonical import canonical_json
from umpire.system.errors import UmpireError
from umpire.system.files import read_bytes, write_atomically
from umpire.system.project import Project

MAX_BYTES = 256 * 1024


class Settings:
    def __init__(self) -> None:
        self.values: dict[str, Any] = {}  # those that a file has set
        self.sources: dict[str, str] = {}  # the file that set each one
        self.waiting: dict[str, Any] = {}  # the project's values that wait for `umpire trust`
        self.problems: list[str] = []  # each names a file, a key and the fix

    def __getitem__(self, name: str) -> Any:
        return self.values[name] if name in self.values else option(name).default

    def add(self, name: str, value: Any, source: str) -> None:
        """Lists and tables add to those that came before."""
        if isinstance(value, list):
            value = self[name] + value
        self.values[name] = self[name] | value if isinstance(value, dict) else value
        self.sources[name] = source


def load_settings(project: Project | None) -> Settings:
    """A bad value is left out and listed in `problems`.

    A `guard.mode` that cannot be read counts as `warn`. In a project's file that needs trust, as a written `warn` does.
    """
    settings = Settings()
    for name, value in read_file(home.config_file(), settings.problems).items():
        settings.add(name, "warn" if value is None else value, home.config_file())
    if project:
        for name, given in read_file(project.settings_file, settings.problems).items():
            value = "warn" if given is None else given
            if option(name).personal:
                settings.problems.append(f"A project cannot set `{name}`. Move it to {home.config_file()}.")
            elif _needs_no_trust(name, value, settings) or is_trusted(project, name, value):
                settings.add(name, value, project.settings_file)
            elif given is not None:
                settings.waiting[name] = value
    return settings


def _needs_no_trust(name: str, value: Any, settings: Settings) -> bool:
    """Whether a project's value is at least as strict as the one in force."""
    strictness = option(name).strictness
    if strictness is None:
        return False
    return isinstance(value, list) or strictness(value) >= strictness(settings[name])


def cached_settings(project: Project) -> Settings:
    """The guard's settings alone, for the hook. Parsing TOML costs more than all the rest, so they are cached."""
    files = [home.config_file(), project.settings_file]
    if not any(map(os.path.exists, files)):
        return Settings()
    key = [__version__, *GUARD_OPTIONS, *map(_identity, [*files, trust_file(project)])]
    cache = os.path.join(project.state, "settings-cache.json")
    settings = Settings()
    try:
        stored = json.loads((read_bytes(cache, 4 * MAX_BYTES) or b"").decode())
        if stored["key"] == key:
            vars(settings).update(stored["settings"])
            return settings
    except (OSError, ValueError, LookupError, TypeError):
        pass
    settings = load_settings(project)
    for table in (settings.values, settings.sources, settings.waiting):
        for name in table.keys() - GUARD_OPTIONS.keys():  # these may hold secrets
            del table[name]
    try:
        project.make_state_folder()
        write_atomically(cache, canonical_json({"key": key, "settings": vars(settings)}).encode())
    except OSError:
        pass
    return settings


def read_file(path: str, problems: list[str]) -> dict[str, Any]:
    """A file's valid settings by full name. `guard.mode` is None if it, or the whole file, cannot be read."""
    from umpire.system.documents.toml_files import read_toml

    try:
        _, document = read_toml(path, MAX_BYTES) or ("", {})
    except UmpireError as error:
        problems.append(str(error))
        return {"guard.mode": None}
    found: dict[str, Any] = {}
    for top, content in document.items():
        is_section = type(content) is dict and (top in ("guard", "policy") or top not in options())
        pairs = {f"{top}.{key}": value for key, value in content.items()} if is_section else {top: content}
        for key, value in pairs.items():
            try:
                name = full_name(key)
                validate(name, value)
                found[name] = value
            except UmpireError as error:
                problems.append(f"{path}: {error}")
                if key in ("mode", "guard.mode"):
                    found["guard.mode"] = None
    return found


def _identity(path: str) -> str:
    """A file's part of the cache key. A repository cannot predict it, and so cannot ship a forged cache."""
    try:
        status = os.stat(path)
    except OSError:
        return path
    return f"{path} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
