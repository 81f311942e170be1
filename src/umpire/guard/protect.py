"""The human's side: an agent may not unblock itself, or change the guard's records, settings or hooks.

This stops a confident agent, not a hostile one: it sees what a call plainly does, and nothing that a script does.
"""

from __future__ import annotations

import os

from umpire.changes.source import text_or_none
from umpire.core.text import flatten

ASK = "If you think that it is needed, say why and ask the human to do it."


class Guarded:
    """Absolute paths. The folders and settings are wholly Umpire's; the hook files hold other things too."""

    def __init__(self, folders: list[str], settings: list[str], hook_files: list[str]) -> None:
        self.folders, self.settings, self.hook_files = folders, settings, hook_files


def write_objection(path: str, before: str | None, after: str | None, guarded: Guarded) -> str | None:
    """The denial for a change to one file, if it earns one. None stands for an absent file."""
    if is_ours(path, guarded):
        return refusal("removing" if after is None else "changing", path)
    if not (hook_file := hook_file_at(path, guarded)):
        return None
    from umpire.guard.hook_entries import entries, parse, switches

    if switched := switches(parse(hook_file, after)) - switches(parse(hook_file, before)):
        return f"Umpire refused setting {min(switched)} in {shown(path)}: that switches the guard off. {ASK}"
    if entries(hook_file, before) - entries(hook_file, after):
        return (
            f"Umpire refused this change to {shown(path)}: it removes, alters or breaks Umpire's hook entries. "
            f"The rest of that file is yours to edit. {ASK}"
        )
    return None


def lost_with(path: str, guarded: Guarded) -> list[str]:
    """What of the guard's goes when this path does. Removing a link leaves what it points at."""
    entry = _entry(path)
    if any(_under(entry, form) for each in guarded.folders + guarded.settings for form in _forms(each)):
        return [next((folder for folder in guarded.folders if within(entry, [folder])), path)]
    beneath = [
        each
        for each in guarded.folders + guarded.settings + guarded.hook_files
        if os.path.lexists(each) and any(_under(form, entry) for form in _forms(each))
    ]
    return [each for each in beneath if write_objection(each, text_or_none(each), None, guarded)]


def is_ours(path: str, guarded: Guarded) -> bool:
    return within(path, guarded.folders + guarded.settings)


def hook_file_at(path: str, guarded: Guarded) -> str | None:
    real = os.path.realpath(path)
    name = os.sep + os.path.basename(real)
    likely = (each for each in guarded.hook_files if each.endswith(name) or os.path.islink(each))
    return next((each for each in likely if os.path.realpath(each) == real), None)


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


def refusal(doing: str, path: str) -> str:
    return f"Umpire refused {doing} {shown(path)}: the guard's records, settings and hooks are the human's. {ASK}"


def shown(path: str) -> str:
    return flatten(path, 200)
