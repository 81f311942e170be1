"""The `apply` step: write an answer, have the judge of `umpire run` rule on it, and roll back and ask again."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.flow.journal import Journal
from umpire.flow.results import Answer, Result, Status
from umpire.flow.steps.asking import QUOTED_CHARACTERS
from umpire.flow.steps.context import Context
from umpire.flow.steps.edits import Unusable, planned
from umpire.flow.workflow import Step
from umpire.run.files.checkpoints import Checkpoints
from umpire.run.files.repository import Repository
from umpire.run.files.versions import Versions
from umpire.run.files.workplace import Workplace, exclusive
from umpire.run.judging.judge import Judge, Ruling
from umpire.run.judging.model import Outcome
from umpire.system.text import fenced, flatten


@dataclass(frozen=True)
class Source:
    """The step whose answer is taken."""

    result: Result
    task: str = ""  # what was asked of it. The judge reads it, as a task may call for a test to go
    ask_again: Callable[[str, float], Result] | None = None  # given what to add to the prompt, and a deadline


@dataclass(frozen=True)
class _Verdict:
    result: Result
    outcome: Outcome | None = None  # None if there is no check
    check_failed: bool = False

    @property
    def is_final(self) -> bool:
        """The answer is kept, or the check cannot run and no other would fare better."""
        return not self.result.failed or (self.outcome is Outcome.BLOCKED and not self.check_failed)


def apply(step: Step, source: Source, context: Context) -> Result:
    """Where several arms have answered, each answer is tried before any is asked again."""
    retries = step.verify_retries if source.ask_again else 0
    latest, usage = source.result, Usage()
    with tempfile.TemporaryDirectory(prefix="umpire-apply-", ignore_cleanup_errors=True) as scratch:
        trial = _Trial(step, source.task, context, Path(scratch))
        for retry in range(retries + 1):
            answers = latest.answers or [Answer(latest.output)]
            for answer in answers:
                is_last = retry == retries and answer is answers[-1]
                verdict = trial.attempt(answer, stays_if_wrong=is_last and not step.rollback_on_failure)
                if verdict.outcome:
                    answer.grade(verdict.outcome)
                if verdict.is_final or is_last:
                    return replace(verdict.result, usage=usage)
                without_output = verdict.result.error.partition("\n```")[0]
                context.tell(flatten(f"{answer.arm or step.source}: {without_output}", 200))
            assert source.ask_again
            context.tell(f"asking again ({retry + 1} of {retries})")
            correction = _correction(step, answer, verdict.result.error, context)
            latest = source.ask_again(correction, context.deadline + trial.seconds_before)
            usage += latest.usage
            if latest.failed:
                break
    return replace(latest, usage=usage)


def _correction(step: Step, answer: Answer, error: str, context: Context) -> str:
    if step.verify_retry_prompt:
        return context.with_values(error=error, original=answer.text).prose(step.verify_retry_prompt)
    return (
        f"This answer was tried:\n{fenced(answer.text[:QUOTED_CHARACTERS])}\n\n{error}\n\n"
        "The files are as they were before it. Give a complete, different answer."
    )


class _Trial:
    """Tries answers one after another. The check runs on the unchanged files once, unless they change meanwhile."""

    def __init__(self, step: Step, task: str, context: Context, scratch: Path) -> None:
        self._step, self._task, self._context, self._scratch = step, task, context, scratch
        self._command = context.check(step)
        self._place: Workplace | None = None
        self._judge: Judge | None = None
        self.seconds_before = 0.0  # spent on checks of the unchanged files, which do not count against the step's time

    def attempt(self, answer: Answer, *, stays_if_wrong: bool) -> _Verdict:
        context, journal = self._context, Journal(self._context.project)
        with context.tree_lock, exclusive(context.project):
            journal.recover(context.tell)  # another workflow may have died since this one started
            if self._command:
                self._check_first()
            try:
                names = self._write(answer, journal)
            except Unusable as fault:
                return _Verdict(Result(Status.FAILED, error=str(fault)), Outcome.MISSED)
            is_kept = False
            try:
                verdict = self._rule(answer, names)
                is_kept = stays_if_wrong or not verdict.result.failed
            finally:
                if is_kept:
                    journal.keep()
                else:
                    journal.roll_back()
            if self._place and not is_kept:
                self._place.look_after_arm()
            return verdict

    def _check_first(self) -> None:
        if self._place and self._place.is_untouched():
            return
        context, started, timeout = self._context, time.monotonic(), self._timeout()
        versions = Versions(Path(tempfile.mkdtemp(dir=self._scratch)))
        checkpoints = Checkpoints(Repository.of(context.project))
        place = self._place = Workplace.begin(context.project, context.cwd, versions, checkpoints, with_ignored=False)
        self._judge = Judge(place, self._command, self._task, allow_failing=self._step.allow_failing, stop=context.stop)
        before = self._judge.check_first(timeout)
        self.seconds_before += time.monotonic() - started
        context.tell(f"before the change, the check {before.latest.describe()}")

    def _write(self, answer: Answer, journal: Journal) -> str:
        """Returns the names of the files."""
        files, executable = planned(answer, self._context)
        if place := self._place:  # it keeps no old version of an ignored file by itself
            paths = [os.path.relpath(path, place.root) for path in files]
            ignored = [path for path in paths if path in place.start.files and not place.start.files[path].is_visible]
            place.versions.before.add(place.root, ignored)
        try:
            journal.apply(files, executable)
        except OSError as error:
            raise Unusable(f"It cannot be written: {error.strerror}: {error.filename}.") from None
        return ", ".join(os.path.relpath(path, self._context.cwd) for path in files) or "no file"

    def _rule(self, answer: Answer, names: str) -> _Verdict:
        if not self._place or not self._judge:
            return _Verdict(Result(output=f"Changed {names}.", answers=[answer]))
        self._context.tell(f"changed {names}; verifying")
        self._place.look_after_arm()
        ruling = self._judge.rule(answer.arm or "umpire flow", self._timeout(), is_finished=True)
        outcome, reason = ruling.judgement.outcome, ruling.judgement.reason
        if outcome.verified is False:
            result = _refusal(ruling)
        else:
            self._context.tell(f"{'verified' if outcome.verified else 'the work is unverified'}: {reason}")
            check = "the check passes" if ruling.check.passed else "no test fails steadily that passed before"
            doubt = "" if outcome.verified else " The work is unverified."
            result = Result(output=f"Changed {names}, and {check}.{doubt}", answers=[answer])
        return _Verdict(replace(result, verified=outcome.verified, reason=reason), outcome, ruling.check.failed)

    def _timeout(self) -> float:
        """For one run of the check."""
        longest: float = self._context.settings["run.check_timeout_s"]
        return min(self._context.time_left() + self.seconds_before, longest)


def _refusal(ruling: Ruling) -> Result:
    check, reason = ruling.check, ruling.judgement.reason
    if check.exit_code is None:
        return Result.of_failure(Failure(Kind.TIMEOUT, f"the check {check.describe()}"))
    if check.passed:
        return Result(Status.FAILED, error=f"It is refused because {reason}. Fix the code, not the check.")
    said = f"T{reason[1:]}" if reason.startswith("the check") else f"It is refused because {reason}"
    return Result(Status.FAILED, error=f"{said}\n{fenced(check.output)}" if check.output else said)
