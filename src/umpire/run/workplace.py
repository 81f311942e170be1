"""Where a run works: the user's own tree, or a worktree that leaves a branch."""

from __future__ import annotations

import os
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from umpire.run.checkpoints import Changes, Checkpoint, Checkpoints
from umpire.system import home
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.locks import locked
from umpire.system.processes.interrupts import deferred
from umpire.system.project import Project
from umpire.system.redact import redact
from umpire.system.text import flatten


@dataclass
class Workplace:
    project: Project
    cwd: Path
    checkpoints: Checkpoints
    start: Checkpoint
    # These are set when it closes.
    changes: Changes = field(default_factory=dict)
    branch: str | None = None
    saved_as: str | None = None  # the ref that holds the user's uncommitted work
    advice: list[str] = field(default_factory=list)


@contextmanager
def in_place(project: Project, cwd: Path) -> Iterator[Workplace]:
    """Uncommitted work goes under a ref before any arm starts, and the ref stays if anything changed."""
    with exclusive(project):
        checkpoints, ref = Checkpoints(project), f"refs/umpire/before/{_unique()}"
        place = Workplace(project, cwd, checkpoints, checkpoints.take())
        if is_dirty := checkpoints.is_dirty(place.start):
            checkpoints.keep(place.start, ref)
        try:
            yield place
        finally:
            with deferred():
                end = checkpoints.take()
                place.changes = checkpoints.changes(place.start, end)
                if is_dirty and end == place.start:
                    checkpoints.git("update-ref", "-d", ref)
                elif is_dirty:
                    place.saved_as, place.advice = ref, _recovery(place, end, ref)


@contextmanager
def in_worktree(project: Project, cwd: Path, task: str) -> Iterator[Workplace]:
    """It starts from the files as they are, so uncommitted work becomes the branch's first commit."""
    if not project.in_git:
        raise UmpireError(f"--worktree needs a git repository, and {project.root} is none. Run `git init` there.")
    own, title = Checkpoints(project), flatten(redact(task[:2000]).strip().partition("\n")[0], 72)
    if not (now := own.take()).head:
        raise UmpireError("--worktree needs a commit to start from. Make one, or run without it.")
    name = "-".join([*re.findall(r"[a-z0-9]+", title.lower())[:5], os.urandom(3).hex()])
    branch, folder = f"umpire/{name}", os.path.join(home.state_folder(), "worktrees", name)
    base = own.commit(now.tree, now.head, "Uncommitted work before a run")
    with deferred():
        own.git("worktree", "add", "--quiet", "-b", branch, folder, base)
    inside = Path(folder, cwd.relative_to(project.root))
    inside.mkdir(parents=True, exist_ok=True)
    checkpoints = Checkpoints(worktree := Project(folder))
    place = Workplace(worktree, inside, checkpoints, checkpoints.take())
    try:
        yield place
    finally:
        with deferred():
            end = checkpoints.take()
            place.changes = checkpoints.changes(place.start, end)
            own.git("update-ref", f"refs/heads/{branch}", tip := checkpoints.commit(end.tree, end.head, title))
            if end.uncopied:
                place.advice.append(f"{folder} stays, as it holds files that are too large or too secret to commit.")
            else:
                own.git("worktree", "remove", "--force", "--force", folder)
            if tip == base and not end.uncopied:
                own.git("update-ref", "-d", f"refs/heads/{branch}")
            else:
                # In a subfolder, `git apply` would pass over the files outside it, and say nothing.
                git = "git" if cwd == Path(project.root) else f"git -C {shlex.quote(project.root)}"
                patch = f"git diff-tree -p --binary {base[:12]} {branch} | {git} apply"
                take = f"git merge {branch}" if base == now.head else patch
                place.branch = branch
                place.advice.append(f"The changes are on the branch {branch}. To take them: {take}")


def exclusive(project: Project) -> AbstractContextManager[None]:
    """Two runs in one tree would be graded on each other's work."""
    require_project(project)
    lock = os.path.join(project.make_state_folder(), f"run-{digest(project.root, size=6)}.lock")
    return locked(lock, f"Another run is at work in {project.root}. Wait for it, or use --worktree.")


def require_project(project: Project) -> None:
    if project.is_too_wide:
        raise UmpireError(f"{project.root} is no project. Start from the folder that the work is in.")


def _recovery(place: Workplace, end: Checkpoint, ref: str) -> list[str]:
    checkpoints = place.checkpoints
    if gone := checkpoints.discarded(place.start, end):
        restore = checkpoints.as_typed("restore", f"--source={ref}", "--", *(f":/{path}" for path in gone[:20]))
        return [f"Your uncommitted work in {flatten(', '.join(gone), 200)} was discarded. To get it back: {restore}"]
    if checkpoints.uncommitted(place.start).keys() & place.changes.keys():
        return [f"Your files from before the run are kept. To compare: {checkpoints.as_typed('diff', ref)}"]
    return []


def _unique() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
