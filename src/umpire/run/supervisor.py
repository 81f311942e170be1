"""One task, from its record and its workplace to the report."""

import os
import shutil
import threading
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.guard.store.usual_check import usual_check
from umpire.harnesses.running.arms import Arm
from umpire.route.events import category_name
from umpire.run.attempts import Attempts, Setting
from umpire.run.budget import Budget
from umpire.run.files import in_place, worktree
from umpire.run.files.work import named
from umpire.run.files.workplace import Workplace, exclusive
from umpire.run.history import closing
from umpire.run.history.store import Record, Store
from umpire.run.records import Report, Task
from umpire.run.routing import Priors, launchable, open_router
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import deferred
from umpire.system.project import Project, find_project
from umpire.system.redact import redact
from umpire.system.text import flatten

Tell = Callable[[str], None]
WARNING = "warning: "


def supervise(
    task: Task,
    cwd: Path,
    settings: Settings,
    tell: Tell,
    stop: threading.Event | None = None,
    priors: Priors | None = None,
    *,
    arms: dict[str, Arm] | None = None,
) -> Report:
    """Runs one task. `arms` is for a caller that has already worked out the task's arms.

    `tell` gets a line at each step. A line that starts with a space is a detail of the one before, and a line that
    starts with WARNING must reach the user.

    An interrupt ends the run as `cancelled`. Bad usage raises UmpireError before any arm starts.
    """
    arms, cwd = arms or launchable(task.arms, settings), cwd.resolve()
    category_name(task.category)
    project = find_project(os.fspath(cwd)) or Project(os.fspath(cwd))
    if task.worktree:
        worktree.require_history(project)
    store, budget = Store(project), Budget(task, settings)
    lock = nullcontext() if task.worktree else exclusive(project, "Wait for it, or use --worktree.")
    with lock, open_router(list(arms), settings, tell) as router, store.begin(task, cwd) as record:
        router.start_from(priors or {})
        run = _Recorded(store, record, tell)
        check = task.check or settings["run.check"]
        remembered = None if check else usual_check(project, record.folder)
        place = None
        try:
            if task.worktree:
                place = _in_worktree(run, cwd, check or remembered, task.setup or settings["run.setup"], budget, stop)
            else:
                place = _in_place(run, cwd)
            setting = Setting(task, arms, place, router, settings, budget, run.tell, run.write, run.save, stop)
            report = Attempts(setting).play(check, remembered)
        except KeyboardInterrupt as interrupt:
            report = Report(Envelope("", failure=Failure(Kind.CANCELLED, str(interrupt) or "Stopped.")))
        except UmpireError:
            run.abandon(place)
            raise
        return run.close(report, place)


class _Recorded:
    """Keeps a run's record up to date, so that a kill at any step loses nothing."""

    def __init__(self, store: Store, record: Record, tell: Tell) -> None:
        self.store, self.record, self._tell = store, record, tell
        self.versions = store.versions(record.id)

    def tell(self, line: str) -> None:
        self.write(line)
        self._tell(line)

    def write(self, text: str) -> None:
        self.store.add_to_transcript(self.record.id, text)

    def save(self, report: Report, is_decided: bool) -> None:
        report.id, report.work = self.record.id, self.record.work
        self.record.report, self.record.is_decided = report.fields() | {"notes": report.advice}, is_decided
        self.store.save(self.record)

    def close(self, report: Report, place: Workplace | None) -> Report:
        with deferred():
            self.save(report, is_decided=True)
            closing.close(self.store, self.record, place)
        return report

    def abandon(self, place: Workplace | None) -> None:
        """A run that was refused before any arm started leaves no trace."""
        with deferred():
            has_begun = bool(self.record.report)
            closing.close(self.store, self.record, place if has_begun or not self.record.task.worktree else None)
            if not has_begun and not self.record.work.changes:
                shutil.rmtree(self.versions.folder)


def _in_place(run: _Recorded, cwd: Path) -> Workplace:
    record = run.record
    run.store.save(record)
    with deferred():
        place = in_place.begin(run.store.project, cwd, run.versions, record.work, record.id)
        run.store.save(record)
    if unsaved := in_place.unsaved(place):
        run.tell(f"{WARNING}no copy can be kept of {named(unsaved)}. To keep that from the arm, use --worktree.")
    return place


def _in_worktree(
    run: _Recorded, cwd: Path, check: str | None, setup: str | None, budget: Budget, stop: threading.Event | None
) -> Workplace:
    record = run.record
    worktree.plan(record.work, record.title, record.id)
    run.store.save(record)
    builder = worktree.Builder(run.store.project, cwd, record.work)
    builder.create()
    if builder.left_out:
        run.tell(f"{WARNING}the worktree lacks what is too large or cannot be read: {named(builder.left_out)}")
    if setup:
        run.tell(f"Setting up: {flatten(redact(setup), 100)}")
        builder.set_up(setup, budget.time_left(), stop)
    if check:
        builder.refuse_leaks(check)
    run.store.save(record)
    return builder.open(run.versions)
