"""Ignored files and empty folders, which no snapshot holds."""

from umpire.changes.languages import suffix_of
from umpire.changes.roles import is_code, is_report
from umpire.changes.tree import Tree
from umpire.guard.dead_ends.focus import Focus
from umpire.guard.store.records import Attempt

_MAX_SEARCHED = 3000
_EDGES = "/'\"`"
_SETTINGS = frozenset("json jsonc json5 toml yaml yml ini cfg conf config properties env xml plist tfvars".split())
_SETTINGS_WORDS = ("config", "setting", "local", "secret")


def changed_since(focus: Focus, attempt: Attempt, now: Tree) -> str | None:
    """One that has been made or written since the attempt failed, and that holds settings or is named by the code."""
    workspace = focus.workspace
    fresh = [path for path in workspace.hidden_since(attempt.at) if path not in now.files]
    if not fresh:
        return None
    if settings := next(filter(may_hold_settings, fresh), None):
        return settings  # code often computes such a file's name
    paths = focus.reach.all() or [path for path in workspace.listing() if is_code(path)]
    text = "\n".join([attempt.error, *(focus.read(path) or "" for path in paths[:_MAX_SEARCHED])])
    names = {name for path in fresh for name in path.split("/") if name in text}
    named = {name for name in names if any(left + name + right in text for left in _EDGES for right in _EDGES)}
    return next((path for path in fresh if named.intersection(path.split("/"))), None)


def may_hold_settings(path: str) -> bool:
    if any(word in path.lower() for word in _SETTINGS_WORDS):
        return True
    return suffix_of(path) in _SETTINGS and not is_report(path)
