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
    """The real path of `path`, which is absolute or relative to `root`. Links are followed, dangling ones too."""
    top, shown = os.path.realpath(root), flatten(path, 200)
    if not path or "\0" in path:
        raise Outside(f"`{shown}` is not a path.")
    inside = relative(os.path.join(top, path), top)
    if inside is None:
        raise Outside(f"{shown} leads outside {top}. Use a path inside it.")
    if writing:
        for name in inside.split("/"):
            if name.lower() in _NOT_WRITTEN:  # macOS and Windows treat .GIT as .git
                raise Outside(f"{shown} leads into {name}, where nothing may be written.")
    return Path(top, inside)
