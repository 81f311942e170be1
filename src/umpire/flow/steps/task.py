"""The `run` step: a whole supervised task."""

from __future__ import annotations

from dataclasses import replace

from umpire.flow.results import Answer, Result, Status
from umpire.flow.setup.casting import Cast
from umpire.flow.steps.context import Context
from umpire.flow.workflow import Step
from umpire.run.records import Report, Task
from umpire.run.supervisor import supervise


def task(step: Step, cast: Cast, context: Context) -> Result:
    players = list(cast.players.values())
    if cast.execution == "first":
        players = players[:1]
    arms = {player.arm.name: player.arm for player in players}
    work = Task(
        prompt=context.prose(step.prompt),
        check=context.check(step) or None,
        arms=tuple(arms),
        category=step.role,
        worktree=step.worktree,
        allow_failing=step.allow_failing,
        max_attempts=step.max_attempts,
        max_cost=step.max_cost,
        timeout_s=context.time_left(),
    )

    def tell(line: str) -> None:
        context.tell(line.strip())

    with context.tree_lock:
        report = supervise(work, context.cwd, context.settings, tell, context.stop, arms=arms)
    for line in report.notes:
        context.tell(line)
    result = _result(report)
    if not result.failed and not report.verified:
        context.tell(f"the work is unverified: {report.reason}" if report.reason else "the work is unverified")
    return replace(result, usage=report.envelope.usage, verified=report.verified, reason=report.reason or "")


def _result(report: Report) -> Result:
    envelope = report.envelope
    if envelope.failure:
        return Result.of_failure(envelope.failure, envelope.arm)
    if envelope.missed:
        why = report.reason if report.verified is False and report.reason else f"{envelope.arm} gave up"
        return Result(Status.FAILED, error=why)
    answer = Answer(envelope.result or "", envelope.arm, envelope.arm)
    return Result(output=answer.text, answers=[answer])
