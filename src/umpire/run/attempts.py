"""The attempts at one task, from the first check to the last arm."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.failures.retry import RetryPolicy
from umpire.guard.api import Guard
from umpire.guard.store.usual_check import usual_check
from umpire.harnesses.running.arms import COMMAND, Arm
from umpire.harnesses.running.headless import Job, run_arm
from umpire.route.router import Router
from umpire.run import decisions, handover
from umpire.run.budget import Budget
from umpire.run.files import in_place
from umpire.run.files.work import named
from umpire.run.files.workplace import Workplace
from umpire.run.judging.judge import Judge, Ruling
from umpire.run.judging.model import Outcome
from umpire.run.records import Attempt, Report, Task, total_usage
from umpire.run.retries import with_retries
from umpire.run.verify import Verification
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import deferred, pause
from umpire.system.redact import redact
from umpire.system.text import count, dollars, duration, flatten


@dataclass(frozen=True)
class Setting:
    task: Task
    arms: dict[str, Arm]
    place: Workplace
    router: Router
    settings: Settings
    budget: Budget
    tell: Callable[[str], None]  # to the user and the transcript
    write: Callable[[str], None]  # to the transcript alone
    save: Callable[[Report, bool], None]  # the report so far, and whether it is final
    stop: threading.Event | None


class Attempts:
    def __init__(self, setting: Setting) -> None:
        self.setting, self.task, self.place, self.budget = setting, setting.task, setting.place, setting.budget
        self.router, self.tell, self.stop = setting.router, setting.tell, setting.stop
        self.random = Random(self.task.seed)
        self.attempts: list[Attempt] = []
        self.advice: list[str] = []
        self.judge: Judge | None = None
        self.last_check: Verification | None = None

    def play(self, check: str | None, remembered: str | None) -> Report:
        """With no `check`, one that the ledger has `remembered` is used, if it works."""
        try:
            if command := check or remembered:
                self._check_first(command, is_named=bool(check))
            return self._report(self._attempt_until_done())
        except KeyboardInterrupt as interrupt:
            return self._report(_cancelled(self.attempts[-1].arm if self.attempts else "", interrupt))

    def _report(self, ending: Envelope) -> Report:
        ending = replace(ending, result=ending.result and redact(ending.result), usage=total_usage(self.attempts))
        return Report(ending, self.attempts, self.last_check, advice=self.advice)

    def _check_first(self, command: str, *, is_named: bool) -> None:
        """Runs the check before any change, to show what fails and to give the ledger its baseline."""
        judge = self._judge_by(command)
        before = judge.check_first(self.budget.check_time(None, first=True))
        check = before.latest
        source = "" if is_named else ", from the ledger,"
        self.tell(f"The check `{flatten(redact(command), 80)}`{source} {check.describe()}")
        if flaky := [redact(fault.name) for fault in before.flaky.values()]:
            self.tell(f"  flaky, since it failed in one run of two: {named(flaky)}")
        if is_named and check.was_not_found and "/" not in command:
            fix = "give --setup a command that installs it" if self.task.worktree else "put its program on PATH"
            raise UmpireError(f"The check cannot be run: {check.output[-200:]}. Correct it, or {fix}.")
        if is_named or before.is_conclusive:
            self.judge, self.last_check = judge, check

    def _attempt_until_done(self) -> Envelope:
        while arms := decisions.candidates(self.router.standings(category=self.task.category), self.attempts):
            if len(self.attempts) >= self.budget.attempts:
                break
            if reached := self.budget.exhausted(self.attempts):
                return self._stopped_by(reached, arms[0].arm)
            choice = decisions.next_arm(arms, self.budget.time_left(), self.random)
            if not choice:
                if self.attempts:
                    break
                soonest = min(arms, key=lambda arm: arm.wait_s)
                self.advice.append(decisions.how_to_end_cooling(soonest))
                return Envelope(soonest.arm, failure=decisions.cause_of_cooling(soonest), attempts=0)
            if choice.wait_s:
                cause = next(arm.cooldown.cause for arm in arms if arm.arm == choice.arm and arm.cooldown)
                self.tell(f"Waiting {duration(choice.wait_s)} for {choice.arm}, which is cooling down ({cause}).")
                pause(choice.wait_s, self.stop)
                continue
            others_are_free = any(arm.arm != choice.arm and not arm.cooldown for arm in arms)
            attempt = self._attempt(self.setting.arms[choice.arm], others_are_free)
            if attempt.outcome.status in ("completed", "cancelled"):
                break
        return decisions.deciding(self.attempts).outcome

    def _stopped_by(self, limit: str, next_arm: str) -> Envelope:
        last = decisions.deciding(self.attempts).outcome if self.attempts else Envelope(next_arm, attempts=0)
        if last.failure:
            self.advice.append(limit)
            return last
        reason = decisions.deciding(self.attempts).reason if self.attempts else None
        message = f"{limit} In the last attempt, {reason}." if reason else limit
        return replace(last, failure=Failure(Kind.TIMEOUT, message))

    def _attempt(self, arm: Arm, others_are_free: bool) -> Attempt:
        self._put_back_bent_files()
        self.tell(f"Attempt {len(self.attempts) + 1}: {arm.name}")
        self.setting.save(self._report(Envelope(arm.name)), False)
        had_a_fair_share = self.budget.is_ample(self.attempts)
        attempt = self._let_arm_work(arm, others_are_free)
        envelope = attempt.envelope
        if envelope.status == "unavailable":
            self.router.record(arm.name, 0, envelope.failure, category=self.task.category)
        if envelope.status != "cancelled" and (attempt.changes or envelope.status != "unavailable"):
            attempt = self.attempts[-1] = replace(attempt, ruling=self._rule(attempt))
        is_short = not had_a_fair_share or self.budget.has_spent_its_share(self.attempts)
        was_starved = envelope.failure and envelope.failure.kind is Kind.TIMEOUT and is_short
        if attempt.verified or not was_starved:
            attempt = self.attempts[-1] = replace(attempt, grade=decisions.grade_of(attempt, self.router.policy.floor))
        with deferred():
            self.setting.save(self._report(attempt.outcome), attempt.outcome.status == "completed")
            if attempt.grade is not None:
                self.router.record(
                    arm.name,
                    attempt.grade,
                    attempt.outcome.failure,
                    category=self.task.category,
                    cost=envelope.usage.cost_usd,
                    cost_is_estimate=envelope.usage.cost_is_estimate,
                )
        if attempt.outcome.status != "completed":
            self._put_back_discarded_work()
        return attempt

    def _let_arm_work(self, arm: Arm, others_are_free: bool) -> Attempt:
        started = time.monotonic()
        try:
            envelope = self._launch(arm, others_are_free)
        except KeyboardInterrupt as interrupt:
            envelope = _cancelled(arm.name, interrupt)
        with deferred():
            attempt = Attempt(replace(envelope, arm=arm.name), self.place.look_after_arm(), time.monotonic() - started)
            self.attempts.append(attempt)
            self.setting.save(self._report(attempt.envelope), False)  # with what it has spent
        if envelope.result:
            self.setting.write(f"\n{envelope.result.strip()}\n")
        self.tell(f"  {_ending(attempt)}")
        return attempt

    def _launch(self, arm: Arm, others_are_free: bool) -> Envelope:
        settings, deadline, prompt = self.setting.settings, self.budget.deadline(), self._prompt(arm)
        policy, cost_left = RetryPolicy.from_settings(settings), self.budget.cost_left(self.attempts)
        arm = replace(arm, env={**self.place.arm_variables, **arm.env})
        self.setting.write("".join(f"  > {line}\n" for line in prompt.split("\n")))

        def launch() -> Envelope:
            job = Job(prompt, self.place.cwd, deadline - time.monotonic(), self.budget.idle_s, max_cost=cost_left)
            return run_arm(arm, job, settings, stop=self.stop, on_progress=lambda line: self.tell(f"    {line}"))

        def allowed(so_far: Envelope, wait: float) -> bool:
            nonlocal cost_left
            cost_left = self.budget.cost_left(self.attempts, so_far.usage)
            if time.monotonic() + wait >= deadline or cost_left == 0:
                return False
            if others_are_free and so_far.failure and (so_far.failure.retry_after_s or 0) > policy.max_wait_s:
                return False
            return self.place.is_untouched()

        return with_retries(launch, policy, allowed=allowed, tell=lambda line: self.tell(f"  {line}"), stop=self.stop)

    def _prompt(self, arm: Arm) -> str:
        task, place = self.task.prompt, self.place
        if not self.attempts and arm.harness != COMMAND:  # it gets the briefing from its hook
            return handover.opening(task, self.last_check, "")
        briefing = Guard(place.cwd, harness=arm.harness).briefing()
        if not self.attempts:
            return handover.opening(task, self.last_check, briefing)
        return handover.handover(task, self.attempts, place.changes, place.patch(), self.last_check, briefing)

    def _rule(self, attempt: Attempt) -> Ruling | None:
        """Judges an attempt. If the run has no check yet, uses one that the ledger saw the arm run."""
        place, judge = self.place, self.judge
        if judge is None:
            command = usual_check(place.project, os.path.relpath(place.cwd, place.root))
            if not command:
                return None
            self.tell(f"  the check is `{flatten(redact(command), 80)}`, from the ledger")
            judge = self._judge_by(command)
        timeout = self.budget.check_time(judge.before.latest if judge.before else None)
        ruling = judge.rule(attempt.arm, timeout, is_finished=attempt.envelope.status == "completed")
        judgement = ruling.judgement
        is_last = attempt.envelope.status == "completed" and judgement.outcome in (Outcome.PROVEN, Outcome.UNPROVEN)
        (self.setting.write if is_last else self.tell)(f"  {judgement.reason}")  # the summary is about to say it
        if self.judge is None and judgement.outcome is Outcome.BLOCKED:
            return None
        self.judge, self.last_check = judge, ruling.check
        return ruling

    def _judge_by(self, command: str) -> Judge:
        return Judge(self.place, command, self.task.prompt, allow_failing=self.task.allow_failing, stop=self.stop)

    def _put_back_bent_files(self) -> None:
        """Undoes what the last arm did to the tests, so that the next arm is not judged on it."""
        ruling = self.attempts[-1].ruling if self.attempts else None
        if not ruling or not ruling.judgement.bent_files:
            return
        bent = ruling.judgement.bent_files
        with deferred():
            self.place.put_back(bent)
        self.tell(f"  put back: {named(bent)}")
        if self.judge:
            self.last_check = self.judge.check_again(self.budget.check_time(self.last_check))

    def _put_back_discarded_work(self) -> None:
        with deferred():
            gone = [] if self.task.worktree else in_place.put_back_discarded(self.place)
        if gone:
            self.tell(f"  it had discarded your uncommitted work; put back: {named(gone)}")


def _cancelled(arm: str, interrupt: KeyboardInterrupt) -> Envelope:
    return Envelope(arm, failure=Failure(Kind.CANCELLED, str(interrupt) or "Stopped."))


def _ending(attempt: Attempt) -> str:
    failure, usage = attempt.envelope.failure, attempt.envelope.usage
    facts = [duration(attempt.seconds), f"{count(len(attempt.changes), 'file')} changed"]
    if usage.cost_usd is not None:
        facts.append(dollars(usage.cost_usd, is_estimate=usage.cost_is_estimate))
    summary = f"({', '.join(facts)})"
    if failure:
        return f"{failure.kind} {summary}: {failure.message}" if failure.message else f"{failure.kind} {summary}"
    if attempt.envelope.missed:
        return f"gave up {summary}"
    return f"ended with no answer {summary}" if attempt.is_empty else f"ended {summary}"
