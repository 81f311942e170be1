"""Asks one arm one question, in a copy of the project that is thrown away."""

from __future__ import annotations

import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.failures.retry import RetryPolicy
from umpire.flow.setup.backends import Player
from umpire.flow.steps.context import Context
from umpire.flow.workflow import Step
from umpire.harnesses.running.arms import COMMAND
from umpire.harnesses.running.headless import Job, run_arm
from umpire.run.files.checkpoints import Checkpoints
from umpire.run.files.copying import copy_project
from umpire.run.files.repository import Repository
from umpire.run.retries import with_retries
from umpire.system.processes import bubblewrap
from umpire.system.processes.interrupts import pause


def ask(player: Player, prompt: str, step: Step, context: Context) -> Envelope:
    """Every prompt of a query goes out through here, with its secrets removed."""
    prompt, policy = context.stage.secrets.conceal(prompt), _policy(player, step, context)
    if player.is_backend and prompt.startswith("-"):
        prompt = f"\n{prompt}"  # it is an argument, and must not pass for an option

    def tell(line: str) -> None:
        context.tell(f"{player.arm.name}: {line}")

    def is_worth_a_retry(so_far: Envelope, wait: float) -> bool:
        is_limited = so_far.failure is not None and so_far.failure.kind is Kind.RATE_LIMITED
        return wait < context.time_left() and (player.retries_rate_limits or not is_limited)

    tell("asking")
    launch = partial(_launch, player, prompt, context)
    envelope = with_retries(launch, policy, allowed=is_worth_a_retry, tell=tell, stop=context.stop)
    for retry in range(policy.times if player.retries_timeouts else 0):
        if not envelope.failure or envelope.failure.kind is not Kind.TIMEOUT or context.time_left() <= 0:
            break
        tell(f"timeout; retry {retry + 1} of {policy.times}")
        latest = launch()
        envelope = replace(latest, usage=envelope.usage + latest.usage)
    pause(0, context.stop)
    if not envelope.exit_code and not (envelope.result or "").strip():
        envelope = replace(envelope, failure=Failure(Kind.PROTOCOL_ERROR, "its answer is empty"))
    if envelope.failure:
        tell(f"{envelope.failure.kind}: {envelope.failure.message}")
    return envelope


def _policy(player: Player, step: Step, context: Context) -> RetryPolicy:
    """The step's keys win over the backend's, and those over the settings."""
    policy = RetryPolicy.from_settings(context.settings)
    times = next(value for value in (step.retries, player.retries, policy.times) if value is not None)
    wait = next(value for value in (step.retry_delay, player.retry_delay_s, policy.first_wait_s) if value is not None)
    return replace(policy, times=times, first_wait_s=wait)


def _launch(player: Player, prompt: str, context: Context) -> Envelope:
    """A harness is also put in its read-only mode. A program has none, so it gets the real files read-only."""
    arm, root = player.arm, context.project.root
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
        cwd = copy / context.cwd.relative_to(root)
        cwd.mkdir(parents=True, exist_ok=True)
        timeout = min(context.time_left(), player.timeout_s or context.time_left())
        job = Job(prompt, cwd, timeout, context.settings["run.idle_s"], read_only=True)
        return run_arm(arm, job, context.settings, stop=context.stop)
