"""Runs many tasks, a few at a time. All that it knows is in the runs' records, so it can start again at any point."""

import shlex
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from umpire.route.events import category_name
from umpire.run import decisions
from umpire.run.files.worktree import require_history
from umpire.run.history.store import Record, State, Store
from umpire.run.records import Report, Task
from umpire.run.routing import Priors, launchable, open_router
from umpire.run.supervisor import WARNING, supervise
from umpire.run.tasks import allowance
from umpire.run.tasks.reading import Listed
from umpire.settings.loading import Settings
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.locks import locked
from umpire.system.processes.interrupts import deferred
from umpire.system.text import dollars, duration

WAITING, REFUSED = "waiting", "refused"
_MOST_OUTAGES = 3  # for one task, in one start of the batch
_TICK_S = 0.5
_UNFINISHED = (State.RUNNING, State.INTERRUPTED, State.CANCELLED, State.UNAVAILABLE)


@dataclass
class Entry:
    """A task of the batch, and how it stands."""

    name: str
    task: Task
    record: Record | None = None  # of its latest run
    was_done_before: bool = False
    started_at: float | None = None  # set while it runs
    doing: str = ""  # the latest step of its run
    refusal: str = ""  # why no arm could start
    outages: int = 0

    @property
    def state(self) -> str:
        if self.started_at:
            return State.RUNNING
        if self.refusal:
            return REFUSED
        return self.record.state if self.record else WAITING

    @property
    def is_finished(self) -> bool:
        """A task that failed after spending its share of the money is not finished: it has not had its chance."""
        record = self.record
        if record is None or record.state in _UNFINISHED:
            return False
        is_starved = record.task.has_a_share and record.known_cost >= (record.task.max_cost or 0)
        return not (is_starved and record.state is State.FAILED)


@dataclass
class Batch:
    store: Store
    cwd: Path
    settings: Settings
    jobs: int
    max_cost: float | None
    warn: Callable[[str], None]
    priors: Priors = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)  # of every run of these tasks, in this start or an earlier one
    pause: str = ""  # what it is waiting for
    halt: str = ""  # why it starts no further task
    exit_code: int | None = None  # of the failure that halted it

    def __post_init__(self) -> None:
        self._stop = threading.Event()
        self._queue: deque[Entry] = deque()
        self._running: dict[Future[Report], tuple[Entry, float]] = {}  # each with the money promised to it

    def load(self, listed: Sequence[Listed]) -> None:
        """Refuses a bad arm or category before anything is spent."""
        require_history(self.store.project)
        for arms, category in {(item.task.arms, item.task.category) for item in listed}:
            launchable(arms, self.settings)
            category_name(category)
        self.entries = [Entry(item.name, item.task) for item in listed]

    def play(self, on_change: Callable[[Entry | None], None]) -> None:
        """`on_change` gets each entry that has ended, and None now and then. An interrupt waits for the saving."""
        self.store.make_folder()
        lock = self.store.folder / f"tasks-{digest(*sorted(entry.task.key for entry in self.entries))}.lock"
        with locked(lock, "These tasks are being run already. Wait for that, or stop it."):
            self._resume()
            with ThreadPoolExecutor(self.jobs) as pool:
                try:
                    while self._running or (self._queue and not self.halt):
                        with deferred():
                            self._start_what_can_start(pool)
                        on_change(None)
                        self._wait_for_some(on_change)
                finally:
                    with deferred():
                        self._stop.set()
                        while self._running:
                            self._wait_for_some(on_change)

    def _resume(self) -> None:
        by_key = {entry.task.key: entry for entry in self.entries}
        for record in reversed(self.store.all(self.warn)):
            if entry := by_key.get(record.task.key):
                self.costs.append(record.known_cost)
                if not entry.is_finished or record.state not in _UNFINISHED:
                    entry.record = record
        for entry in self.entries:
            entry.was_done_before = entry.is_finished
            if not entry.is_finished:
                entry.record = None
                self._queue.append(entry)

    def _start_what_can_start(self, pool: ThreadPoolExecutor) -> None:
        while self._queue and not self.halt and len(self._running) < self.jobs:
            entry = self._next_with_a_free_arm()
            task = self._within_the_limit(entry.task) if entry else None
            if entry is None or task is None:
                return
            self._queue.remove(entry)
            entry.started_at, entry.doing = time.monotonic(), ""
            future = pool.submit(
                supervise, task, self.cwd, self.settings, partial(self._hear, entry), self._stop, self.priors
            )
            self._running[future] = entry, task.max_cost or 0

    def _next_with_a_free_arm(self) -> Entry | None:
        """A task's own clock does not start until an arm is free for it."""
        cooling, asked = [], set()
        for entry in self._queue:
            if entry.task.arms in asked:
                continue
            asked.add(entry.task.arms)
            with open_router(list(launchable(entry.task.arms, self.settings)), self.settings, self.warn) as router:
                standings = router.standings(category=entry.task.category)
            if any(not arm.cooldown for arm in standings):
                self.pause = ""
                return entry
            cooling += standings
        passing = [arm for arm in cooling if arm.cooldown and arm.cooldown.cause in decisions.PASSES_BY_ITSELF]
        soonest = min(passing or cooling, key=lambda arm: arm.wait_s)
        failure = decisions.cause_of_cooling(soonest)
        if passing:
            self.pause = (
                f"Waiting {duration(soonest.wait_s)} for {soonest.arm}, which is cooling down ({failure.kind})."
            )
        elif not self._running:
            assert soonest.cooldown
            cause = f"({failure.kind}): {soonest.cooldown.message}" if soonest.cooldown.message else f"({failure.kind})"
            reset = shlex.join(["umpire", "route", "reset", soonest.arm])
            self.halt = f"{soonest.arm} cannot work {cause.rstrip('.')}. Fix that, and end its cooldown: {reset}"
            self.exit_code = failure.kind.exit_code
        return None

    def _within_the_limit(self, task: Task) -> Task | None:
        if self.max_cost is None:
            return task
        left = self.max_cost - sum(self.costs) - sum(promised for _, promised in self._running.values())
        free_jobs = min(self.jobs - len(self._running), len(self._queue))
        share = allowance.share(left, free_jobs, [cost for cost in self.costs if cost], others_run=bool(self._running))
        if share is None:
            if not self._running:
                self.halt = f"The cost limit of {dollars(self.max_cost)} was reached. Raise --max-cost."
            return None
        return task if task.max_cost and task.max_cost <= share else replace(task, max_cost=share, has_a_share=True)

    def _wait_for_some(self, on_change: Callable[[Entry | None], None]) -> None:
        if not self._running:
            time.sleep(0 if self.halt else _TICK_S)
            return
        for future in wait(self._running, _TICK_S, FIRST_COMPLETED).done:
            with deferred():
                entry, _ = self._running.pop(future)
                self._take_in(entry, future)
            on_change(entry)

    def _take_in(self, entry: Entry, future: Future[Report]) -> None:
        entry.started_at = None
        try:
            report = future.result()
        except (UmpireError, OSError) as error:
            entry.refusal = str(error)
            return
        entry.record = self.store.load(report.id)
        self.costs.append(entry.record.known_cost)
        unpriced = [attempt.arm for attempt in report.attempts if attempt.is_unpriced]
        if unpriced and self.max_cost is not None and self._queue:
            limit = dollars(self.max_cost)
            self.halt = f"{unpriced[0]} reported no cost, so another task might exceed {limit}. Leave out --max-cost."
        if entry.record.state is State.UNAVAILABLE:
            if report.attempts:
                entry.outages += 1
            if entry.outages < _MOST_OUTAGES:
                self._queue.append(entry)

    def _hear(self, entry: Entry, line: str) -> None:
        if line.startswith(WARNING):
            self.warn(f"{entry.name}: {line.removeprefix(WARNING)}")
        entry.doing = line.strip()
