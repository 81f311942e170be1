"""The project, settings and ledger of the folder that a command runs in."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from umpire.cli.output import warn
from umpire.settings.loading import Settings, load_settings
from umpire.system.errors import UmpireError
from umpire.system.files import relative
from umpire.system.project import Project, find_project

if TYPE_CHECKING:
    from umpire.guard.store.ledger import Ledger
    from umpire.guard.timeline import Timeline

_PATIENCE = 5  # seconds to wait for a locked ledger


def project() -> Project:
    if found := find_project("."):
        return found
    raise UmpireError(f"{os.getcwd()} is in no git repository and has no ledger. Run `umpire init` in your project.")


def project_or_folder() -> Project:
    """Outside a project, the current folder stands in for one."""
    return find_project(".") or Project(".")


def settings(project: Project | None) -> Settings:
    loaded = load_settings(project)
    if loaded.problems:
        raise UmpireError("\n".join(loaded.problems))
    return loaded


def mention_waiting(settings: Settings, *sections: str) -> None:
    for name in settings.waiting:
        if name.partition(".")[0] in sections:
            warn(f"umpire.toml sets {name}, which waits for `umpire trust`.")


def ledger() -> Ledger:
    from umpire.guard.store.ledger import Ledger

    return Ledger(project(), patience=_PATIENCE)


@contextmanager
def timeline() -> Iterator[Timeline]:
    from umpire.guard.events import Actor
    from umpire.guard.observe.live import open_timeline

    with closing(open_timeline(project(), Actor("umpire"), time.time(), patience=_PATIENCE)) as opened:
        yield opened


def file_in_project(name: str) -> str:
    """The file's path from the project's root. `name` may start at this folder or, as in messages, at the root."""
    root = project().root
    path, from_root = os.path.abspath(name), os.path.join(root, name)
    if not os.path.lexists(path) and os.path.lexists(from_root):
        path = from_root
    if os.path.isdir(path):
        raise UmpireError(f"{name} is a folder. Name a file; `umpire log` lists the attempts on all of them.")
    inside = relative(path, root)
    if not inside:
        raise UmpireError(f"{name} is outside the project at {root}. Run this in the project that holds it.")
    return inside
