"""Runs one arm once, headless and under the guard."""

from __future__ import annotations

import errno
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.harnesses import REGISTRY
from umpire.harnesses.installing.setup import setup_for
from umpire.harnesses.running.arms import Arm
from umpire.harnesses.running.launch import Job, Plan, launch_for
from umpire.harnesses.running.result import Reader
from umpire.resident.launcher import ensure_launcher
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.processes.children import Process
from umpire.system.project import find_project
from umpire.system.redact import redact
from umpire.system.text import flatten

__all__ = ["Job", "follow", "run_arm"]

_CANCELLED = Failure(Kind.CANCELLED, "it was stopped")
GRACE_S = 6.0  # for a harness to exit by itself, once it has given its final result


def run_arm(
    arm: Arm,
    job: Job,
    settings: Settings,
    *,
    stop: threading.Event | None = None,
    on_progress: Callable[[str], None] = lambda line: None,
) -> Envelope:
    """Makes one attempt. Whatever goes wrong with the harness is in the envelope.

    `on_progress` is called on other threads.
    """
    if stop and stop.is_set():
        return Envelope(arm.name, failure=_CANCELLED)
    try:
        with tempfile.TemporaryDirectory(prefix="umpire-arm-", ignore_cleanup_errors=True) as scratch:
            launch = launch_for(arm, job, settings, Path(scratch))
            plan = launch.plan()
            plan.lay_out()
            if arm.harness in REGISTRY:
                ensure_launcher(plan.env)
                for problem in _switched_off(arm, job):
                    on_progress(flatten(f"warning: the guard is off, as {problem}", 300))
            return follow(plan, launch.reader(on_progress), job, stop)
    except (OSError, UmpireError) as error:
        return Envelope(arm.name, failure=Failure(Kind.HARNESS_ERROR, flatten(redact(_explain(error, arm, job)), 500)))


def follow(plan: Plan, reader: Reader, job: Job, stop: threading.Event | None = None) -> Envelope:
    """Starts a plan that has been laid out, and reads it to its end. Raises OSError if it cannot start."""
    watch = _Watch(reader, job, stop)
    with Process(
        plan.argv,
        cwd=job.cwd,
        env=plan.env,
        stdin=plan.stdin,
        on_line=watch.line,
        on_error_line=watch.error_line,
        in_blocks=reader.takes_blocks,
    ) as process:
        ended = process.wait(timeout=job.timeout_s, idle=job.idle_s, stop=watch)
    with watch.lock:
        if watch.due_exit_code is not None:
            return reader.ended(watch.due_exit_code)
        if ended.cause == "exited":
            reader.exit_code = ended.exit_code
            return reader.ended(ended.exit_code)
        if watch.reason:
            return reader.cut_short(watch.reason)
        if watch.trouble:
            return reader.cut_short(watch.trouble, watch.failures)
        if ended.cause == "idle":
            return reader.cut_short(Failure(Kind.TIMEOUT, f"it printed nothing for {job.idle_s:.3g} s"))
        return reader.cut_short(Failure(Kind.TIMEOUT, f"it did not finish in {round(job.timeout_s or 0, 1):g} s"))


class _Watch(threading.Event):
    """Feeds the reader, and counts as set once the run should end.

    A harness that is being stopped reports its own request as failed. So this keeps the trouble as it stood before the
    stop, and feeds the reader nothing more from a harness that is stopped after giving its result.
    """

    def __init__(self, reader: Reader, job: Job, stop: threading.Event | None) -> None:
        super().__init__()
        self._reader, self._job, self._stop = reader, job, stop
        self.lock = threading.Lock()
        self.reason: Failure | None = None
        self.trouble: Failure | None = None
        self.failures = 0
        self.due_exit_code: int | None = None  # set if it is ended for staying alive after its result
        self._failed_at = 0.0
        self._started = self._heard_at = time.monotonic()
        self._finished_at: float | None = None

    def line(self, text: str) -> None:
        self._feed(self._reader.line, text)

    def error_line(self, text: str) -> None:
        self._feed(self._reader.error_line, text)

    def _feed(self, read: Callable[[str], None], text: str) -> None:
        with self.lock:
            if self.due_exit_code is not None:
                return
            self._heard_at = time.monotonic()
            read(text)
            if self._reader.due_exit_code() is None or self._reader.is_busy:
                self._finished_at = None
            elif self._finished_at is None:
                self._finished_at = self._heard_at

    def _has_outstayed(self, now: float) -> bool:
        """Whether a harness has stayed alive too long after its result.

        One with background work has until the job's own limits, and its result still stands then.
        """
        clocks = (self._finished_at, GRACE_S), (self._started, self._job.timeout_s), (self._heard_at, self._job.idle_s)
        return any(since is not None and limit is not None and now - since >= limit for since, limit in clocks)

    def is_set(self) -> bool:
        reader, limit, now = self._reader, self._job.max_cost, time.monotonic()
        with self.lock:
            if reader.trouble is not self.trouble:
                self._failed_at = now
            self.trouble, self.failures = reader.trouble, reader.failures
            if self._stop and self._stop.is_set():
                self.reason = _CANCELLED
            elif reader.due_exit_code() is not None and self._has_outstayed(now):
                self.due_exit_code = reader.due_exit_code()
                return True
            elif limit is not None and not reader.is_done and (reader.usage.cost_usd or 0) > limit:
                self.reason = Failure(Kind.TIMEOUT, f"it spent more than its limit of ${limit:g}")
            announced_wait = (self.trouble and self.trouble.retry_after_s) or 0
            silence = max(now - self._failed_at, announced_wait)
            is_asleep = reader.is_waiting and reader.patience_s and silence >= reader.patience_s
            return bool(self.reason or is_asleep or self.failures >= reader.most_failures)


def _switched_off(arm: Arm, job: Job) -> list[str]:
    project = find_project(str(job.cwd))
    try:
        return setup_for(arm.harness, Path(project.root if project else job.cwd)).switched_off()
    except UmpireError:  # the harness itself will report a file that cannot be read
        return []


def _explain(error: Exception, arm: Arm, job: Job) -> str:
    if not isinstance(error, OSError):
        return str(error)
    if not Path(job.cwd).is_dir():
        return f"{job.cwd} is not a folder"
    if error.errno == errno.E2BIG:
        return "the prompt is too long for an argument. Use {prompt_file} in the command, or standard input."
    if error.errno == errno.ENOENT:
        return f'`{error.filename}` was not found. Install it, or set `command` under [arms."{arm.name}"].'
    return f"it could not be started: {error}"
