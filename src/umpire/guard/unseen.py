"""Ignored files and empty folders, which no snapshot holds. One matters if the error or the code names it."""

from __future__ import annotations

import os

from umpire.changes.roles import BUILD_FOLDERS, INERT, is_code, is_generated, role_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from umpire.changes.tree import Tree
    from umpire.changes.workspace import Workspace
    from umpire.guard.focus import Focus
    from umpire.guard.records import Attempt

_MAX_ENTRIES, _MAX_SEARCHED = 500, 3000
_EDGES = "/'\"`"


def changed_since(focus: Focus, attempt: Attempt, now: Tree) -> str | None:
    """One that has been made or written since the attempt failed."""
    workspace = focus.workspace
    fresh = [path for path in _entries(workspace) if path not in now.files and _is_newer(workspace, path, attempt.at)]
    if not fresh:
        return None
    paths = focus.reach.all() or [path for path in workspace.listing() if is_code(path)]
    text = "\n".join([attempt.error, *(focus.read(path) or "" for path in paths[:_MAX_SEARCHED])])
    named = {
        name
        for name in {name for path in fresh for name in path.split("/")}
        if name in text and any(left + name + right in text for left in _EDGES for right in _EDGES)
    }
    return next((path for path in fresh if named.intersection(path.split("/"))), None)


def _entries(workspace: Workspace) -> Iterator[str]:
    listed = workspace.git.run("ls-files", "-z", "--others", "--directory") if workspace.git else ""
    for top in listed.split("\0")[:-1]:
        queue = [top.rstrip("/")]
        for path in queue:
            if is_generated(path) or is_generated(path + "/") or role_of(path) == INERT or path in BUILD_FOLDERS:
                continue
            try:
                names = os.listdir(os.path.join(workspace.root, path))
            except OSError:
                names = []
            queue += [f"{path}/{name}" for name in names[: _MAX_ENTRIES - len(queue)]]
            if not names:
                yield path


def _is_newer(workspace: Workspace, path: str, than: float) -> bool:
    try:
        return os.lstat(os.path.join(workspace.root, path)).st_ctime > than
    except OSError:
        return False
