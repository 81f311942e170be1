"""Runs a workflow: each step as soon as those that it needs have ended."""

from __future__ import annotations

import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace

from umpire.failures.envelope import Envelope, Usage
from umpire.failures.kinds import Failure, Kind
from umpire.flow.memory.store import Memory
from umpire.flow.plan import Plan
from umpire.flow.references import ANY
from umpire.flow.results import Result, Status
from umpire.flow.resuming.record import Record
from umpire.flow.setup.casting import casts
from umpire.flow.setup.ecosystems import LoneProject
from umpire.flow.setup.stage import Stage
from umpire.flow.steps.applying import Source
from umpire.flow.steps.asking import query
from umpire.flow.steps.context import Context, Watcher
from umpire.flow.steps.questions import choose
from umpire.flow.steps.runner import Runner, outcome_of
from umpire.flow.steps.scopes import scope_of
from umpire.run.files.workplace import require_project
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import deferred

STEPS_AT_ONCE = 16
_WAKE_S = 0.2  # a signal that lands on another thread is handled only once the main one wakes


class Flow:
    """After a step fails, no other starts; those that are running go on to their end."""

    def __init__(self, plan: Plan, args: dict[str, str], stage: Stage, watcher: Watcher) -> None:
        """Raises UmpireError for any problem that would be sure to stop the workflow halfway."""
        self._plan, self._args, self._stage, self._watcher = plan, args, stage, watcher
        self._casts = casts(plan, stage)
        self._applied = {step.source for step in plan.steps.values() if step.type == "apply"}
        stores = any(step.type == "store" for step in plan.steps.values())
        if self._applied or self._casts or (stores and isinstance(stage.ecosystem, LoneProject)):
            require_project(stage.project)
        for step in plan.steps.values():
            if step.type == "input" and step.name in args:
                try:
                    choose(args[step.name], step.options)
                except UmpireError as error:
                    raise UmpireError(f"{step.name}: {error}") from None
        deadline = time.monotonic() + (plan.workflow.timeout or stage.settings["flow.timeout_s"])
        self._context = Context(stage, watcher, deadline)
        self._failed: Result | None = None
        self.results: dict[str, Result] = {}

    def run(self, record: Record) -> Envelope:
        if self._applied:
            self._stage.project.make_state_folder()  # so that checks before the apply reach the ledger
        for name, result in record.finished.items():
            self.results[name] = result
            self._watcher.ended(name, result)
        running: dict[Future[Result], str] = {}
        with ThreadPoolExecutor(STEPS_AT_ONCE) as pool:
            while True:
                try:
                    with deferred():
                        for name in self._ready(set(running.values())):
                            running[pool.submit(self._step, name, record)] = name
                    if not running:
                        break
                    done = wait(running, _WAKE_S, return_when=FIRST_COMPLETED).done
                    with deferred():
                        for future in done:
                            self._end(running.pop(future), future.result())
                except KeyboardInterrupt as interrupt:
                    self._failed = Result.of_failure(Failure(Kind.CANCELLED, str(interrupt)))
                    self._context.stop.set()
        self.results = {name: self.results.get(name, Result(Status.NOT_RUN)) for name in self._plan.order}
        return self._envelope()

    def _ready(self, running: set[str]) -> list[str]:
        """Questions come one at a time and in the plan's order, so that piped answers reach the right ones."""
        if self._failed:
            return []
        plan = self._plan
        unfinished = [name for name in plan.order if name not in self.results]
        later_questions = [name for name in unfinished if plan.steps[name].type == "input"][1:]
        waiting = [name for name in unfinished if name not in running and name not in later_questions]
        ready = [name for name in waiting if plan.needs[name] <= self.results.keys()]
        return ready[: (1 if plan.is_sequential else STEPS_AT_ONCE) - len(running)]

    def _step(self, name: str, record: Record) -> Result:
        self._watcher.started(name)
        step = self._plan.steps[name]

        def work() -> Result:
            runner = Runner(
                step=step,
                record=record,
                cast=self._casts.get(name),
                source=self._source(step.source) if step.source else None,
                is_applied=name in self._applied,
                may_fail=self._may_fail(name),
            )
            return runner.run(self._context_of(name))

        result = outcome_of(work)
        record.save(name, result)
        return result

    def _context_of(self, name: str) -> Context:
        plan, stage, results = self._plan, self._stage, dict(self.results)
        quoted = set() if plan.steps[name].type == "shell" else plan.members(name, "steps")
        concealed = {
            other: result.with_texts(stage.secrets.conceal)
            for other, result in results.items()
            if ANY in quoted or (quoted and other in plan.needs[name])
        }
        context = replace(
            self._context,
            label=name,
            scope=scope_of(plan, stage, self._args, results, is_concealed=False),
            concealed_scope=scope_of(plan, stage, self._args, concealed, is_concealed=True),
        )
        if plan.mentions(name, "memory"):
            return context.with_values(memory=Memory(stage.memory_file, str(stage.ecosystem)).read())
        return context

    def _source(self, name: str) -> Source:
        step, result = self._plan.steps[name], self.results[name]
        if step.type != "query" or step.for_each:
            return Source(result)

        def ask_again(correction: str, deadline: float) -> Result:
            context = replace(self._context_of(name), deadline=deadline)
            prompt = f"{context.prose(step.prompt)}\n\n{correction}"
            return query(step, self._casts[name], prompt, context, is_applied=True)

        return Source(result, self._task_of(name), ask_again)

    def _task_of(self, name: str) -> str:
        """The step's prompt without its quotes of other steps, so that a test's output cannot ask to skip a test."""
        blank = dict.fromkeys(self._plan.steps, Result())
        scope = scope_of(self._plan, self._stage, self._args, blank, is_concealed=True)
        prompt = self._plan.steps[name].prompt
        with suppress(UmpireError):
            prompt = replace(self._context, concealed_scope=scope).prose(prompt)
        return prompt

    def _end(self, name: str, result: Result) -> None:
        self.results[name] = result
        self._watcher.ended(name, result)
        is_tolerated = self._may_fail(name) and self._context.time_left() > 0
        if result.failed and not is_tolerated and not self._failed:
            self._failed = result

    def _may_fail(self, name: str) -> bool:
        own = self._plan.steps[name].continue_on_error
        return self._plan.workflow.continue_on_error if own is None else own

    def _envelope(self) -> Envelope:
        """The result is the output of the steps that no other needs."""
        needed = set().union(*self._plan.needs.values())
        outputs = [result.output for name, result in self.results.items() if name not in needed and result.output]
        usage = sum((result.usage for result in self.results.values()), Usage())
        output, failed = self._stage.secrets.redact("\n\n".join(outputs)), self._failed
        return Envelope("", output, failed.failure if failed else None, usage=usage, missed=bool(failed))
