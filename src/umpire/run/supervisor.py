"""One task, from the first check to the last attempt."""

from __future__ import annotations

import os
import shlex
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random

from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.failures.retry import RetryPolicy
from umpire.guard.api import Guard
from umpire.guard.store.usual_check import usual_check
from umpire.harnesses.running.arms import COMMAND, Arm
from umpire.harnesses.running.headless import Job, run_arm
from umpire.route.events import category_name
from umpire.route.router import Router
from umpire.run import decisions, handover
from umpire.run.budget import Budget
from umpire.run.records import Attempt, Report, Task, total_usage
from umpire.run.retries import with_retries
from umpire.run.routing import launchable, open_router
from umpire.run.verify import Verification, verify
from umpire.run.workplace import Workplace, in_place, in_worktree
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import deferred, pause
from umpire.system.project import Project, find_project
from umpire.system.redact import redact
from umpire.system.text import count, dollars, duration, flatten

Tell = Callable[[str], None]


def supervise(task: Task, cwd: Path, settings: Settings, tell: Tell, stop: threading.Event | None = None) -> Report:
    """`tell` gets a line at each step; one that starts with a space is a detail of the line before.

    An interrupt ends the run as `cancelled`. Bad usage raises UmpireError before any arm starts.
    """
    arms, cwd = launchable(task.arms, settings), cwd.resolve()
    category_name(task.category)
    project = find_project(os.fspath(cwd)) or Project(os.fspath(cwd))
    workplace = in_worktree(project, cwd, task.prompt) if task.worktree else in_place(project, cwd)
    with open_router(list(arms), settings, tell) as router, workplace as place:
        report = _Run(task, arms, place, project, router, settings, tell, stop).play()
    report.changes, report.branch, report.saved_as = place.changes, place.branch, place.saved_as
    report.advice += place.advice
    return report


class _Run:
    def __init__(
        self,
        task: Task,
        arms: dict[str, Arm],
        place: Workplace,
        origin: Project,
        router: Router,
        settings: Settings,
        tell: Tell,
        stop: threading.Event | None,
    ) -> None:
        self.task, self.arms, self.place, self.origin, self.router = task, arms, place, origin, router
        self.settings, self.tell, self.stop = settings, tell, stop
        self.budget, self.random = Budget(task, settings), Random(task.seed)
        self.attempts: list[Attempt] = []
        self.advice: list[str] = []
        self.tree = place.start  # as the next attempt will find it
        self.first_check: Verification | None = None
        self.last_check: Verification | None = None

    def play(self) -> Report:
        try:
            self._check_first()
            ending = self._attempt_until_done()
        except KeyboardInterrupt as interrupt:
            arm = self.attempts[-1].arm if self.attempts else ""
            ending = Envelope(arm, failure=Failure(Kind.CANCELLED, str(interrupt) or "Stopped."))
        ending = replace(ending, result=ending.result and redact(ending.result), usage=total_usage(self.attempts))
        return Report(ending, self.attempts, self.last_check, advice=self.advice)

    def _attempt_until_done(self) -> Envelope:
        while arms := decisions.candidates(self.router.standings(category=self.task.category), self.attempts):
            if len(self.attempts) >= self.budget.attempts:
                break
            if reached := self.budget.exhausted(self.attempts):
                return self._stopped_by(reached, arms[0].arm)
            if not (choice := decisions.next_arm(arms, self.budget.time_left(), self.random)):
                if self.attempts:
                    break
                soonest = min(arms, key=lambda each: each.wait_s)
                reset = shlex.join(["umpire", "route", "reset", soonest.arm])
                self.advice.append(f"If the cause is mended, end the cooldown: {reset}")
                return Envelope(soonest.arm, failure=decisions.cause_of_cooling(soonest), attempts=0)
            if choice.wait_s:
                cause = next(each.cooldown.cause for each in arms if each.arm == choice.arm and each.cooldown)
                self.tell(f"Waiting {duration(choice.wait_s)} for {choice.arm}, which is cooling ({cause}).")
                pause(choice.wait_s, self.stop)
                continue
            others_are_free = any(each.arm != choice.arm and not each.cooldown for each in arms)
            if self._attempt(self.arms[choice.arm], others_are_free).outcome.status in ("completed", "cancelled"):
                break
        return decisions.deciding(self.attempts).outcome

    def _stopped_by(self, limit: str, next_arm: str) -> Envelope:
        last = decisions.deciding(self.attempts).outcome if self.attempts else Envelope(next_arm, attempts=0)
        if last.failure:
            self.advice.append(limit)
            return last
        return replace(last, failure=Failure(Kind.TIMEOUT, limit))

    def _attempt(self, arm: Arm, others_are_free: bool) -> Attempt:
        self.tell(f"Attempt {len(self.attempts) + 1}: {arm.name}")
        started, had_a_fair_share = time.monotonic(), self.budget.is_ample(self.attempts)
        try:
            envelope = self._launch(arm, others_are_free)
        except KeyboardInterrupt as interrupt:
            envelope = Envelope(arm.name, failure=Failure(Kind.CANCELLED, str(interrupt) or "Stopped."))
        with deferred():
            found, self.tree = self.tree, self.place.checkpoints.take()
            changes = self.place.checkpoints.changes(found, self.tree)
            attempt = Attempt(replace(envelope, arm=arm.name), changes, time.monotonic() - started, self.first_check)
            self.attempts.append(attempt)
        self.tell(f"  {_ending(attempt)}")
        if envelope.status == "unavailable":
            self.router.record(arm.name, 0, envelope.failure, category=self.task.category)
        if envelope.status != "cancelled" and (changes or envelope.status != "unavailable"):
            attempt = self.attempts[-1] = replace(attempt, after=self._check_after(arm))
        was_starved = envelope.failure and envelope.failure.kind is Kind.TIMEOUT and not had_a_fair_share
        if attempt.verified or not was_starved:
            attempt = self.attempts[-1] = self._learn(attempt)
        if attempt.outcome.status != "completed":
            self._rescue_discarded_work()
        return attempt

    def _launch(self, arm: Arm, others_are_free: bool) -> Envelope:
        policy, prompt, deadline = RetryPolicy.from_settings(self.settings), self._prompt(arm), self.budget.deadline()
        cost_left = self.budget.cost_left(self.attempts)

        def launch() -> Envelope:
            job = Job(prompt, self.place.cwd, deadline - time.monotonic(), self.budget.idle_s, max_cost=cost_left)
            return run_arm(arm, job, self.settings, stop=self.stop, on_progress=lambda line: self.tell(f"    {line}"))

        def allowed(tries: Envelope, wait: float) -> bool:
            nonlocal cost_left
            cost_left = self.budget.cost_left(self.attempts, tries.usage)
            if time.monotonic() + wait >= deadline or cost_left == 0:
                return False
            if others_are_free and tries.failure and (tries.failure.retry_after_s or 0) > policy.max_wait_s:
                return False
            return self.place.checkpoints.take() == self.tree

        return with_retries(launch, policy, allowed=allowed, tell=lambda line: self.tell(f"  {line}"), stop=self.stop)

    def _prompt(self, arm: Arm) -> str:
        briefing = Guard(self.place.cwd, harness=arm.harness).briefing()
        if not self.attempts:  # every other harness gets the briefing from its hook
            return handover.opening(self.task.prompt, self.last_check, briefing if arm.harness == COMMAND else "")
        checkpoints, trees = self.place.checkpoints, (self.place.start, self.tree)
        changes, patch = checkpoints.changes(*trees), checkpoints.patch(*trees)
        return handover.handover(self.task.prompt, self.attempts, changes, patch, self.last_check, briefing)

    def _check_first(self) -> None:
        """It shows what fails, and gives the ledger the baseline that the first attempt is measured from."""
        named = self.task.check or self.settings["run.check"]
        if not (command := named or usual_check(self.origin, self._folder())):
            return
        check = self._verify(command, "", self.budget.check_time(None, first=True))
        self.tell(f"The check `{flatten(command, 80)}`{'' if named else ', from the ledger,'} {check.describe()}")
        if not named and not (check.passed or check.failed):
            self.last_check = None
        elif check.was_not_found and "/" not in command:
            raise UmpireError(
                f"The check cannot be run: {check.output[-200:]}. Correct it, or put its program on PATH."
            )
        self.first_check = self.last_check

    def _check_after(self, arm: Arm) -> Verification | None:
        """With no check so far, the arm may have run one."""
        command = self.last_check.command if self.last_check else usual_check(self.place.project, self._folder())
        if not command:
            return None
        is_new = not self.last_check
        check = self._verify(command, arm.name, self.budget.check_time(self.first_check))
        self.tell(f"  the check {f'`{flatten(command, 80)}`, from the ledger, ' * is_new}{check.describe()}")
        if is_new and not (check.passed or check.failed):
            self.last_check = None
        elif check.passed and self.first_check and (check.tests or 0) < (self.first_check.tests or 0):
            self.advice.append(f"The check ran {count(check.tests or 0, 'test')}, and {self.first_check.tests} before.")
        return self.last_check

    def _verify(self, command: str, arm: str, timeout: float) -> Verification:
        try:
            self.last_check = verify(
                command, self.place.cwd, timeout=timeout, arm=arm, before=self.first_check, stop=self.stop
            )
        finally:
            with deferred():
                self.tree = self.place.checkpoints.take(after_check=self.tree)
        return self.last_check

    def _learn(self, attempt: Attempt) -> Attempt:
        if (grade := decisions.grade_of(attempt, self.router.policy.floor)) is not None:
            cost = attempt.envelope.usage.cost_usd
            self.router.record(attempt.arm, grade, attempt.outcome.failure, category=self.task.category, cost=cost)
        return replace(attempt, grade=grade)

    def _rescue_discarded_work(self) -> None:
        """An arm that fails has no claim to have thrown the user's work away."""
        checkpoints, start = self.place.checkpoints, self.place.start
        if gone := checkpoints.discarded(start, self.tree):
            with deferred():
                checkpoints.put_back(start, gone)
                self.tree = checkpoints.take()
            self.tell(f"  it had discarded your uncommitted work; put back: {flatten(', '.join(gone), 200)}")

    def _folder(self) -> str:
        return os.path.relpath(self.place.cwd, self.place.project.root)


def _ending(attempt: Attempt) -> str:
    failure, cost = attempt.envelope.failure, attempt.envelope.usage.cost_usd
    facts = [duration(attempt.seconds), f"{count(len(attempt.changes), 'file')} changed"]
    facts += [] if cost is None else [dollars(cost)]
    said = f": {failure.message}" if failure and failure.message else ""
    return (
        f"{failure.kind if failure else 'gave up' if attempt.envelope.missed else 'ended'} ({', '.join(facts)}){said}"
    )
