"""A run in the user's own tree. Uncommitted work is saved first, and every loss of it is undone or named."""

import time
from pathlib import Path

from umpire.run.files import dropped
from umpire.run.files.checkpoints import Checkpoints
from umpire.run.files.copying import SUFFIX
from umpire.run.files.index import Index
from umpire.run.files.repository import Repository
from umpire.run.files.versions import Versions
from umpire.run.files.work import Work, named
from umpire.run.files.workplace import Workplace
from umpire.system.project import Project


def begin(project: Project, cwd: Path, versions: Versions, work: Work, run: str) -> Workplace:
    """Besides the copies, git's view of the work goes under a ref: a commit whose parent holds what was staged."""
    place = Workplace.begin(project, cwd, versions, Checkpoints(Repository.of(project)), with_ignored=True)
    repository, head = place.repository, place.start.head
    work.tips = dropped.tips(repository, in_worktree=False)
    staged_tree, tree = repository.uncommitted_trees(place.start.new_to_git())
    place.index = Index.of(repository, place.start, staged_tree)
    work.staged_as = repository.commit(staged_tree, head, "Staged before a run") if staged_tree else head
    commit = repository.commit(tree, work.staged_as, "Uncommitted work before a run")
    if commit != head:
        work.saved_as = f"refs/umpire/before/{time.strftime('%Y%m%d-%H%M%S')}-{run}"
        repository.git("update-ref", work.saved_as, commit)
    return place


def unsaved(place: Workplace) -> list[str]:
    histories = [f"{folder}/.git" for folder in place.start.listing.repositories]
    return [*place.originals.unsaved, *(path for path in histories if path in place.start.files)]


def put_back_discarded(place: Workplace) -> list[str]:
    """Restores the user's uncommitted work that a failed arm threw away. Returns the files."""
    if gone := _at_stake(place, place.originals.discarded(place.now)):
        place.put_back(gone)
    if place.index.staged or place.index.marks:
        gone += place.index.put_back(place.repository, place.start, place.now)
        place.now = place.checkpoints.take()
    return list(dict.fromkeys(gone))


def close(place: Workplace, work: Work, run: str) -> None:
    work.changes = place.changes
    touched = _at_stake(place, place.originals.touched(place.now))
    work.notes += losses(place, work, run)
    work.notes += dropped.rescue(place.repository, work.tips, run, in_worktree=False)
    lost = place.originals.lost(place.now)
    overwritten = [path for path in touched if path not in work.discarded and path not in lost]
    if overwritten:
        folder = place.versions.before.folder
        work.notes.append(f"Your uncommitted versions of {named(overwritten)} are kept, as NAME{SUFFIX}, in {folder}")
    work.ignored = [path for path in touched if path not in work.changes and path not in lost]
    place.keep_versions([*work.changes, *work.ignored], also_old=touched)
    is_as_found = (place.now.head, place.now.listing.staged) == (place.start.head, place.start.listing.staged)
    if work.saved_as and is_as_found and not work.changes and not _was_put_back(place):
        place.repository.git("update-ref", "-d", work.saved_as)
        work.saved_as = ""


def close_after_kill(place: Workplace, work: Work, run: str) -> None:
    """The user may have worked on since, so no change counts as the run's."""
    place.index = Index.of(place.repository, place.start, work.staged_as)
    work.notes = losses(place, work, run) + dropped.rescue(place.repository, work.tips, run, in_worktree=False)
    if not work.discarded:
        place.originals.keep_only(place.originals.touched(place.now))


def losses(place: Workplace, work: Work, run: str) -> list[str]:
    """Finds the work that has gone, and says what can be had back."""
    work.discarded = _at_stake(place, place.originals.discarded(place.now))
    notes = []
    if work.discarded:
        what = f"Your uncommitted work in {named(work.discarded)} was discarded."
        notes.append(f"{what} To get it back: umpire runs restore {run}")
    if unstaged := place.index.lost(place.start, place.now):
        notes.append(f"What you had staged in {named(unstaged)} is now only in the commit {work.staged_as[:12]}.")
    if lost := _at_stake(place, place.originals.lost(place.now)):
        notes.append(f"Deleted or overwritten, with no copy: {named(lost)}")
    return notes


def _at_stake(place: Workplace, paths: list[str]) -> list[str]:
    """An ignored file that only the check has changed is the check's own output."""
    return [path for path in paths if place.start.files[path].is_visible or path in place.by_arms]


def _was_put_back(place: Workplace) -> bool:
    return not place.by_arms.isdisjoint(place.originals.uncommitted)
