"""The path check: keeps a path that a model or a file named inside a folder."""

from __future__ import annotations

import os
from pathlib import Path

from umpire.system.errors import UmpireError
from umpire.system.files import relative
from umpire.system.project import STATE_FOLDER
from umpire.system.text import flatten

_NOT_WRITTEN = (".git", STATE_FOLDER)


class Outside(UmpireError):
    """A path that may not be used."""


def confine(root: str | os.PathLike[str], path: str, *, writing: bool = False) -> Path:
    """The real place of `path`, which is absolute or taken from `root`. Links are followed, dangling ones too."""
    top, shown = os.path.realpath(root), flatten(path, 200)
    if not path or "\0" in path:
        raise Outside(f"`{shown}` is not a path.")
    inside = relative(os.path.join(top, path), top)
    if inside is None:
        raise Outside(f"{shown} leads outside {top}. Use a path inside it.")
    # macOS and Windows take .GIT for .git.
    if writing and (closed := next((each for each in inside.split("/") if each.lower() in _NOT_WRITTEN), None)):
        raise Outside(f"{shown} leads into {closed}, where nothing may be written.")
    return Path(top, inside)
