"""What a person does with a run afterwards: take its work, throw it away, or get their own back."""

from collections.abc import Callable, Sequence
from pathlib import Path

from umpire.run import decisions
from umpire.run.files import bringing, worktree
from umpire.run.files.copying import replace_file
from umpire.run.files.repository import Repository
from umpire.run.files.versions import Conflict, Versions, carry_out, merged
from umpire.run.files.work import named
from umpire.run.files.workplace import exclusive
from umpire.run.history.store import Record, State, Store
from umpire.run.routing import open_router
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import deferred
from umpire.system.project import Project
from umpire.system.text import count

Warn = Callable[[str], object]


def accept(store: Store, record: Record, settings: Settings, warn: Warn) -> str:
    """Returns what it did, in a sentence or two. Raises Conflict."""
    work = record.work
    if record.state is State.ACCEPTED:
        return f"Run {record.id} was accepted before."
    if record.state is State.DISCARDED:
        raise UmpireError(f"Run {record.id} was discarded. To do its task again: umpire runs retry {record.id}")
    with exclusive(store.project), deferred():
        if not work.changes and work.tip in ("", work.base):
            done = "It changed no file."
        elif record.task.worktree:
            done = bringing.bring(Repository(store.project.root), work, store.versions(record.id), record.title)
        else:
            done = "Its work was in your files already."
        if work.changes and record.report.get("verified") is False:
            done += " It had not passed its check."
        return f"Accepted {record.id}. {done}{_conclude(store, record, State.ACCEPTED, settings, warn)}"


def discard(store: Store, record: Record, settings: Settings, warn: Warn) -> str:
    """Raises Conflict if the work is in the user's files, and they have changed in the same places since."""
    work = record.work
    if record.state is State.DISCARDED:
        return f"Run {record.id} was discarded before."
    if record.state is State.ACCEPTED:
        raise UmpireError(f"Run {record.id} was accepted, so its work is yours now. Undo it with git.")
    done = ""
    with deferred():
        if record.task.worktree and work.branch:
            tip = Repository(store.project.root).resolve(f"refs/heads/{work.branch}") or work.tip
            done = f" Its branch was at {tip[:12]}."
            if tip != (work.tip or tip):
                done, work.branch = f" {work.branch} has later commits, so it stays.", ""
        elif not record.task.worktree:
            done = _undo(record, store.versions(record.id))
        return f"Discarded {record.id}.{done}{_conclude(store, record, State.DISCARDED, settings, warn)}"


def restore(store: Store, record: Record, paths: Sequence[str]) -> list[str]:
    """Puts back files as they were before the run; with no paths, those that it discarded. Returns them."""
    versions, chosen = store.versions(record.id), list(paths or record.work.discarded)
    if record.task.worktree:
        raise UmpireError(f"Run {record.id} worked in a worktree, and did not touch your files.")
    if missing := [path for path in chosen if not versions.before.has(path)]:
        raise UmpireError(
            f"Run {record.id} has no old version of {named(missing)}. See `umpire runs show {record.id}`."
        )
    with exclusive(Project(record.root)), deferred():
        aside = versions.new_aside()
        for path in chosen:
            replace_file(Path(record.root), path, versions.before.file(path), aside)
        record.work.discarded = [path for path in record.work.discarded if path not in chosen]
        store.save(record)
    return chosen


def _undo(record: Record, versions: Versions) -> str:
    """Undoes the run's changes. A conflict in an ignored file, such as a database, leaves only that file as it is."""
    work, root = record.work, Path(record.root)
    old = [path for path, how in work.changes.items() if how != "added"]
    if lost := [path for path in old if not versions.before.has(path)]:
        raise Conflict("there is no copy from before the run", lost)
    undone, left = [], []
    with exclusive(Project(record.root)):
        for paths in [list(work.changes), *([path] for path in work.ignored)]:
            try:
                with merged(root, paths, versions.after, versions.before) as plan:
                    carry_out(plan, root, versions.new_aside())
                undone += paths
            except Conflict:
                if paths[0] in work.changes:
                    raise
                left += paths
    work.discarded = [path for path in work.discarded if path not in undone]
    said = f" Its changes to {count(len(undone), 'file')} are undone." if undone else ""
    if left:
        said += f" {named(left)} changed again since. To put back yours: umpire runs restore {record.id} FILE"
    return said


def _conclude(store: Store, record: Record, state: State, settings: Settings, warn: Warn) -> str:
    """The record is saved before the router hears of it, so that no grade is ever counted twice."""
    attempts = record.report.get("attempts", ())
    is_ungraded = record.state is State.UNVERIFIED and attempts and attempts[-1]["grade"] is None
    record.state, said = state, ""
    if is_ungraded:
        arm, usage = attempts[-1]["arm"], attempts[-1]["usage"]
        with open_router([arm], settings, warn) as router:
            record.grade_by_person = decisions.grade(state is State.ACCEPTED, router.policy.floor)
            store.save(record)
            router.record(
                arm,
                record.grade_by_person,
                category=record.task.category,
                cost=usage["cost_usd"],
                cost_is_estimate=usage["cost_is_estimate"],
            )
        said = f" {arm} gets the grade {record.grade_by_person:g}."
    store.save(record)
    if state is State.DISCARDED:
        worktree.remove(store.project, record.work)
        store.versions(record.id).after.remove_all()
    worktree.delete_branch(store.project, record.work)
    store.save(record)
    return said
