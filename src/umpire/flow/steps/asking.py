"""The `query` step: asks a role's arms, each in a copy of the project that is thrown away."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from random import Random

from umpire.failures.envelope import Envelope, Usage
from umpire.failures.kinds import Failure, Kind
from umpire.failures.retry import RetryPolicy
from umpire.flow.context import Context
from umpire.flow.results import Answer, Result
from umpire.flow.workflow import Role, Step, Workflow
from umpire.guard.api import Guard
from umpire.harnesses.running.arms import COMMAND, Arm
from umpire.harnesses.running.headless import Job, run_arm
from umpire.run import decisions
from umpire.run.files.checkpoints import Checkpoints
from umpire.run.files.copying import copy_project
from umpire.run.files.repository import Repository
from umpire.run.retries import with_retries
from umpire.run.routing import launchable, open_router
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.processes import bubblewrap
from umpire.system.processes.interrupts import pause
from umpire.system.text import duration

_LLM_MUX_NAMES = {"claude": "claude-code"}


@dataclass(frozen=True)
class Cast:
    """Who plays a step's role."""

    arms: dict[str, Arm]
    execution: str
    min_success: int


def cast(step: Step, workflow: Workflow, settings: Settings) -> Cast:
    """A role that neither the workflow nor the settings define is routed among the usual arms."""
    if step.role in workflow.roles:
        role = workflow.roles[step.role]
    elif step.role in settings.waiting.get("roles", {}):
        raise UmpireError(f"The role `{step.role}` in umpire.toml waits for trust. Read it, then run `umpire trust`.")
    elif step.role not in settings["roles"] and (close := get_close_matches(step.role, _unused(workflow), 1)):
        raise UmpireError(f"there is no role `{step.role}`. Did you mean `{close[0]}`?")
    else:
        role = Role.model_validate(settings["roles"].get(step.role, {"execution": "routed"}))
    arms = launchable([_LLM_MUX_NAMES.get(name, name) for name in role.arms + role.backends], settings)
    chosen = Cast(arms, "parallel" if step.parallel else role.execution, step.min_success or role.min_success)
    if chosen.execution == "parallel" and chosen.min_success > len(arms):
        raise UmpireError(f"{chosen.min_success} arms must answer, and the role `{step.role}` has {len(arms)}.")
    return chosen


def _unused(workflow: Workflow) -> list[str]:
    return sorted(workflow.roles.keys() - {step.role for step in workflow.steps})


def query(step: Step, who: Cast, prompt: str, context: Context, *, is_applied: bool) -> Result:
    """An answer that will be applied is asked for with the ledger's briefing."""
    briefing = Guard(context.cwd, harness="umpire flow").briefing() if is_applied else ""
    asking = _Asking(step, f"{prompt}\n\n{briefing}" if briefing else prompt, context)
    arms = list(who.arms.values())
    if who.execution == "parallel":
        with ThreadPoolExecutor(len(arms)) as pool:
            envelopes = list(pool.map(asking.one, arms))
    elif who.execution == "routed":
        envelopes = asking.routed(who.arms)
    else:
        envelopes = asking.in_turn(arms[:1] if who.execution == "first" else arms)
    usage = sum((each.usage for each in envelopes), Usage())
    answered = [each for each in envelopes if not each.exit_code]
    if len(answered) < (who.min_success if who.execution == "parallel" else 1):
        last = next(each for each in reversed(envelopes) if each.exit_code)
        gave_up = Result("failed", error=f"{last.arm} gave up", usage=usage)
        return Result.of_failure(last.failure, last.arm, usage) if last.failure else gave_up
    answers = [Answer(each.result or "", each.arm) for each in answered]
    if who.execution == "routed":
        answers = [replace(answers[0], grade=asking.grader(answered[0]))]

    def ask_again(reword: Callable[[str], str], deadline: float) -> Result:
        return query(step, who, reword(prompt), replace(context, deadline=deadline), is_applied=True)

    sections = [f"=== {each.arm} ===\n{each.text}" for each in answers]
    output = "\n\n".join(sections) if len(answers) > 1 else answers[0].text
    return Result(output=output, answers=answers, ask_again=ask_again, usage=usage)


class _Asking:
    def __init__(self, step: Step, prompt: str, context: Context) -> None:
        self._role, self._prompt, self._context = step.role, prompt, context
        given = {"times": step.retries, "first_wait_s": step.retry_delay}
        own = {key: value for key, value in given.items() if value is not None}
        self._policy = replace(RetryPolicy.from_settings(context.settings), **own)  # type: ignore[arg-type]

    def in_turn(self, arms: list[Arm]) -> list[Envelope]:
        envelopes = [self.one(arms[0])]
        goes_on = arms[1:] and envelopes[0].exit_code and self._context.time_left() > 0
        return envelopes + (self.in_turn(arms[1:]) if goes_on else [])

    def routed(self, arms: dict[str, Arm]) -> list[Envelope]:
        context, envelopes = self._context, list[Envelope]()
        with open_router(list(arms), context.settings, context.tell) as router:
            while not envelopes or (envelopes[-1].exit_code and len(envelopes) < len(arms) and context.time_left() > 0):
                tried = [each.arm for each in envelopes]
                left = [each for each in router.standings(category=self._role) if each.arm not in tried]
                if not (choice := decisions.next_arm(left, context.time_left(), Random())):
                    soonest = min(left, key=lambda each: each.wait_s)
                    return envelopes or [Envelope(soonest.arm, failure=decisions.cause_of_cooling(soonest))]
                if choice.wait_s:
                    context.tell(f"waiting {duration(choice.wait_s)} for {choice.arm}, which is cooling")
                    pause(choice.wait_s, context.stop)
                envelopes.append(envelope := self.one(arms[choice.arm]))
                if envelope.status == "unavailable":
                    router.record(choice.arm, 0, envelope.failure, category=self._role)
        return envelopes

    def grader(self, envelope: Envelope) -> Callable[[bool], None]:
        def grade(passed: bool) -> None:
            with open_router([envelope.arm], self._context.settings, self._context.tell) as router:
                value = decisions.grade(passed, router.policy.floor)
                cost, is_estimate = envelope.usage.cost_usd, envelope.usage.cost_is_estimate
                router.record(envelope.arm, value, category=self._role, cost=cost, cost_is_estimate=is_estimate)

        return grade

    def one(self, arm: Arm) -> Envelope:
        context = self._context

        def tell(line: str) -> None:
            context.tell(f"{arm.name}: {line}")

        def is_in_time(tries: Envelope, wait: float) -> bool:
            return wait < context.time_left()

        tell("asking")
        envelope = with_retries(
            lambda: self._launch(arm), self._policy, allowed=is_in_time, tell=tell, stop=context.stop
        )
        pause(0, context.stop)
        if not envelope.exit_code and not (envelope.result or "").strip():
            envelope = replace(envelope, failure=Failure(Kind.PROTOCOL_ERROR, "its answer is empty"))
        if envelope.failure:
            tell(f"{envelope.failure.kind}: {envelope.failure.message}")
        return envelope

    def _launch(self, arm: Arm) -> Envelope:
        """A harness is also put in its read-only mode. A program has none, so it gets the real files read-only."""
        context, root = self._context, self._context.project.root
        if arm.harness == COMMAND and bubblewrap.works():
            program, *rest = arm.command
            program = os.fspath(context.cwd / program) if os.sep in program else program
            fence = ("bwrap", "--dev-bind", "/", "/", "--ro-bind", root, root, "--")
            arm = replace(arm, command=(*fence, program, *rest))
        with tempfile.TemporaryDirectory(prefix="umpire-query-", ignore_cleanup_errors=True) as scratch:
            copy = Path(scratch, os.path.basename(root)).resolve()
            with context.tree_lock:
                repository = Repository.of(context.project)
                copy_project(repository, Checkpoints(repository).take(), copy)
            (cwd := copy / context.cwd.relative_to(root)).mkdir(parents=True, exist_ok=True)
            job = Job(self._prompt, cwd, context.time_left(), context.settings["run.idle_s"], read_only=True)
            return run_arm(arm, job, context.settings, stop=context.stop)
