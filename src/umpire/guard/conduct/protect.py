"""What only a person may do. An agent may not unblock itself, or change the guard's records, settings or hooks.

This stops a confident agent, not a hostile one: it sees what a call plainly does, and nothing that a script does.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from umpire.changes.source import text_or_none
from umpire.system import home
from umpire.system.files import relative
from umpire.system.project import SETTINGS_FILE, Project


class Offence(Enum):
    COMMAND = auto()
    CHANGE = auto()
    REMOVAL = auto()
    SWITCH = auto()
    HOOKS = auto()
    GIT_CLEAN = auto()
    GIT_STASH = auto()


@dataclass(frozen=True)
class Trespass:
    offence: Offence
    path: str = ""
    detail: str = ""  # the command, the setting, or the options that would spare the path


@dataclass(frozen=True)
class HookSettings:
    """What one version of a harness's file means for the guard."""

    entries: set[str] = field(default_factory=set)  # Umpire's hooks and plugins, and the trust that lets them run
    switches: set[str] = field(default_factory=set)  # settings that turn them off


@dataclass(frozen=True)
class HookFile:
    path: str
    read: Callable[[str, str | None], HookSettings]  # given the path and a text


@dataclass(frozen=True)
class Guarded:
    """Absolute paths. The folders and settings are wholly Umpire's; the hook files hold other things too."""

    folders: list[str]
    settings: list[str]
    hook_files: list[HookFile]
    may_ask_git: bool = True  # for what a `git clean` would remove; a transcript has no repository to ask


def guarded(project: Project, hook_files: list[HookFile]) -> Guarded:
    folders = [project.state]
    if relative(project.root, home.state_folder()) is None:  # UMPIRE_HOME may hold the project itself
        folders.append(home.state_folder())
    own_settings = os.path.join(project.root, SETTINGS_FILE)
    # The user's llm-mux file applies with no trust. The project's needs none of this: an edit ends its trust.
    users_files = [home.config_file(), home.llm_mux_config_file(), home.launcher_file()]
    return Guarded(folders, [own_settings, project.settings_file, *users_files], hook_files)


def first_trespass(changes: Mapping[str, tuple[str | None, str | None]], guarded: Guarded) -> Trespass | None:
    """`changes` maps each absolute path to its text before and after."""
    found = (write_trespass(path, before, after, guarded) for path, (before, after) in changes.items())
    return next((trespass for trespass in found if trespass), None)


def write_trespass(path: str, before: str | None, after: str | None, guarded: Guarded) -> Trespass | None:
    """None stands for an absent file."""
    if is_ours(path, guarded):
        return Trespass(Offence.REMOVAL if after is None else Offence.CHANGE, path)
    hook_file = hook_file_at(path, guarded)
    if not hook_file:
        return None
    old, new = hook_file.read(hook_file.path, before), hook_file.read(hook_file.path, after)
    if switched := new.switches - old.switches:
        return Trespass(Offence.SWITCH, path, min(switched))
    if old.entries - new.entries:
        return Trespass(Offence.HOOKS, path)
    return None


def lost_with(path: str, guarded: Guarded) -> list[str]:
    """The guard's files that would be lost by removing this path. Removing a link leaves what it points at."""
    entry = _entry(path)
    if any(_under(entry, form) for place in guarded.folders + guarded.settings for form in _forms(place)):
        return [next((folder for folder in guarded.folders if within(entry, [folder])), path)]
    beneath = [
        place
        for place in guarded.folders + guarded.settings + [file.path for file in guarded.hook_files]
        if os.path.lexists(place) and any(_under(form, entry) for form in _forms(place))
    ]
    return [place for place in beneath if write_trespass(place, text_or_none(place), None, guarded)]


def is_ours(path: str, guarded: Guarded) -> bool:
    return within(path, guarded.folders + guarded.settings)


def hook_file_at(path: str, guarded: Guarded) -> HookFile | None:
    real = os.path.realpath(path)
    name = os.sep + os.path.basename(real)
    likely = (file for file in guarded.hook_files if file.path.endswith(name) or os.path.islink(file.path))
    return next((file for file in likely if os.path.realpath(file.path) == real), None)


def within(path: str, places: list[str]) -> bool:
    real = os.path.realpath(path)
    return any(_under(real, os.path.realpath(place)) for place in places)


def _entry(path: str) -> str:
    """The path with the links among its folders followed, but not its last name."""
    folder, name = os.path.split(path.rstrip(os.sep) or path)
    return os.path.join(os.path.realpath(folder), name)


def _forms(path: str) -> tuple[str, str]:
    return _entry(path), os.path.realpath(path)


def _under(path: str, place: str) -> bool:
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(place, "")))
