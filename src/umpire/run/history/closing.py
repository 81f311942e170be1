"""Brings a run's files and its record to an end, in its own process or after that has been killed."""

import os
import time

from umpire.run.files import in_place, worktree
from umpire.run.files.workplace import Workplace
from umpire.run.history.store import Record, State, Store
from umpire.system.errors import UmpireError
from umpire.system.project import Project, git_folders


def close(store: Store, record: Record, place: Workplace | None) -> None:
    """`place` is None if the run never had one."""
    if record.task.worktree:
        if place:
            worktree.collect(store.project, place, record.work, record.title, record.id)
            store.save(record)  # a half removed worktree must never be taken for the arm's work
        worktree.close(store.project, record.work, record.id)
    elif place:
        in_place.close(place, record.work, record.id)
    _finish(store, record)


def settle_killed(project: Project) -> list[str]:
    """Returns a warning for each killed run that has cost the user work. It comes again until that is dealt with."""
    store, warnings = Store(project), []
    for record in store.killed():
        try:
            warnings += _settle(store, record)
        except (UmpireError, OSError) as error:
            warnings.append(f"Run {record.id} was killed, and cannot be tidied up: {error}")
    return warnings


def _settle(store: Store, record: Record) -> list[str]:
    work, versions = record.work, store.versions(record.id)
    if record.state not in (State.RUNNING, State.INTERRUPTED):
        store.mark_closed(record.id)
    elif record.task.worktree:
        has_work = work.worktree and not work.tip and git_folders(work.worktree)
        close(store, record, Workplace.reopen(Project(work.worktree), versions) if has_work else None)
    else:
        return _settle_in_place(store, record)
    return []


def _settle_in_place(store: Store, record: Record) -> list[str]:
    work = record.work
    place = Workplace.reopen(Project(record.root), store.versions(record.id)) if os.path.isdir(record.root) else None
    if not place:
        _finish(store, record)
        return []
    in_place.close_after_kill(place, work, record.id)
    _finish(store, record, stays_open=bool(work.discarded))
    ref = f" (what git could see of your work is under {work.saved_as})" if work.saved_as else ""
    return [f"Run {record.id} was killed{ref}. {note}" for note in work.notes]


def _finish(store: Store, record: Record, *, stays_open: bool = False) -> None:
    record.state, record.ended_at = record.state_by_report(), record.ended_at or time.time()
    store.save(record)
    if not stays_open:
        store.versions(record.id).start_file.unlink(missing_ok=True)
        store.mark_closed(record.id)
