"""Runs a workflow: each step as soon as those that it needs have ended."""

from __future__ import annotations

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from umpire.failures.envelope import Envelope, Usage
from umpire.failures.kinds import Failure, Kind
from umpire.flow.asking import Cast, cast
from umpire.flow.context import Context
from umpire.flow.plan import Plan
from umpire.flow.results import Result
from umpire.flow.steps import Runner
from umpire.run.files.workplace import require_project
from umpire.run.routing import NoArms
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import deferred
from umpire.system.project import Project

STEPS_AT_ONCE = 16


class Watcher(Protocol):
    def started(self, step: str) -> None: ...
    def said(self, step: str, line: str) -> None: ...
    def ended(self, step: str, result: Result) -> None: ...


def casts(plan: Plan, settings: Settings, *, may_be_empty: bool = False) -> dict[str, Cast]:
    """Who plays each step's role. With `may_be_empty`, a machine that has no arms is no error."""
    found = {}
    for at, step in enumerate(plan.workflow.steps):
        try:
            if step.type in ("query", "run"):
                found[step.name] = cast(step, plan.workflow, settings)
        except UmpireError as error:
            if not (may_be_empty and isinstance(error, NoArms)):
                raise plan.manifest.error([(("steps", at, "role"), str(error))]) from None
    return found


class Flow:
    """After a step fails, no other starts; those that are running go on to their end."""

    def __init__(self, plan: Plan, args: dict[str, str], project: Project, cwd: Path, settings: Settings) -> None:
        self._plan, self._casts, self._args = plan, casts(plan, settings), args
        deadline = time.monotonic() + (plan.workflow.timeout or settings["flow.timeout_s"])
        self._context = Context(project, cwd.resolve(), settings, {}, deadline)
        self._applied = {step.source for step in plan.steps.values() if step.type == "apply"}
        self._failed: Result | None = None
        self.results: dict[str, Result] = {}

    def run(self, watcher: Watcher) -> Envelope:
        if self._applied or self._casts:
            require_project(self._context.project)
        if self._applied:
            self._context.project.make_state_folder()  # so that checks before the apply reach the ledger
        running: dict[Future[Result], str] = {}
        with ThreadPoolExecutor(STEPS_AT_ONCE) as pool:
            while True:
                try:
                    with deferred():
                        for name in self._ready(set(running.values())):
                            running[pool.submit(self._step, name, watcher)] = name
                    if not running:
                        break
                    done = wait(running, return_when=FIRST_COMPLETED).done
                    with deferred():
                        for future in done:
                            self._end(running.pop(future), future.result(), watcher)
                except KeyboardInterrupt as interrupt:
                    self._failed = Result.of_failure(Failure(Kind.CANCELLED, str(interrupt)))
                    self._context.stop.set()
        self.results = {name: self.results.get(name, Result("not_run")) for name in self._plan.order}
        return self._envelope()

    def _ready(self, running: set[str]) -> list[str]:
        waiting = [name for name in self._plan.order if name not in running and name not in self.results]
        ready = [name for name in waiting if self._plan.needs[name] <= self.results.keys()]
        return [] if self._failed else ready[: STEPS_AT_ONCE - len(running)]

    def _step(self, name: str, watcher: Watcher) -> Result:
        watcher.started(name)
        step, results = self._plan.steps[name], dict(self.results)
        scope = {
            "args": self._args,
            "steps": {each: result.for_templates() for each, result in results.items()},
            "workflow": self._plan.name,
        }
        runner = Runner(
            step,
            self._casts.get(name),
            results.get(step.source),
            is_applied=name in self._applied,
            goes_on=self._may_fail(name),
        )
        return runner.run(replace(self._context, scope=scope, tell=partial(watcher.said, name)))

    def _end(self, name: str, result: Result, watcher: Watcher) -> None:
        self.results[name] = result
        watcher.ended(name, result)
        if result.failed and not self._failed and not (self._may_fail(name) and self._context.time_left() > 0):
            self._failed = result

    def _may_fail(self, name: str) -> bool:
        own = self._plan.steps[name].continue_on_error
        return self._plan.workflow.continue_on_error if own is None else own

    def _envelope(self) -> Envelope:
        """The result is the output of the steps that no other needs."""
        needed = set().union(*self._plan.needs.values())
        outputs = [result.output for name, result in self.results.items() if name not in needed and result.output]
        usage = sum((each.usage for each in self.results.values()), Usage())
        failed = self._failed
        return Envelope("", "\n\n".join(outputs), failed.failure if failed else None, usage=usage, missed=bool(failed))
