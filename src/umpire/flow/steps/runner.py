"""Runs one step: its condition, its items, and the work of its type."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from jinja2 import Undefined

from umpire.changes.patches.answers import json_in
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.flow import templates
from umpire.flow.applying import apply
from umpire.flow.asking import Cast, query
from umpire.flow.citations import cite
from umpire.flow.context import Context
from umpire.flow.results import Answer, Result
from umpire.flow.workflow import Step
from umpire.guard.api import Guard
from umpire.run.records import Task
from umpire.run.supervisor import supervise
from umpire.system.errors import UmpireError
from umpire.system.processes import children
from umpire.system.processes.interrupts import pause
from umpire.system.text import duration

MAX_ITEMS = 1000
_QUERIES_AT_ONCE = 4
_KEPT_BYTES = 4 * 1024 * 1024  # from each end of a command's output


class Runner:
    def __init__(self, step: Step, who: Cast | None, source: Result | None, *, is_applied: bool, goes_on: bool) -> None:
        self._step, self._who, self._source, self._is_applied, self._goes_on = step, who, source, is_applied, goes_on

    def run(self, context: Context) -> Result:
        started = time.monotonic()
        try:
            result = self._each(context) if self._step.for_each else self._once(context)
        except KeyboardInterrupt:
            result = Result.of_failure(Failure(Kind.CANCELLED, "it was stopped"))
        except (UmpireError, OSError) as error:
            result = Result("failed", error=str(error))
        return replace(result, seconds=time.monotonic() - started)

    def _each(self, context: Context) -> Result:
        """Queries go side by side. Other items may affect each other, so they go in order."""
        items = _items(templates.evaluate(self._step.for_each or "", context.scope))
        contexts = [replace(context, scope={**context.scope, "item": item}) for item in items]
        failed: list[Result] = []

        def once(own: Context) -> Result:
            result = Result("not_run") if failed and not self._goes_on else self._once(own)
            failed.extend([result] * result.failed)
            return result

        with ThreadPoolExecutor(_QUERIES_AT_ONCE if self._step.type == "query" else 1) as pool:
            results = list(pool.map(once, contexts))
        output = "\n".join(each.output for each in results if each.output)
        usage = sum((each.usage for each in results), Usage())
        return replace(failed[0] if failed else Result(), output=output, usage=usage, answers=[], ask_again=None)

    def _once(self, context: Context) -> Result:
        step, source = self._step, self._source
        pause(0, context.stop)
        if step.condition and not templates.evaluate(step.condition, context.scope):
            return Result("skipped")
        if source and source.status != "completed":
            return Result("failed", error=f"its source, {step.source}, failed") if source.failed else Result("skipped")
        if step.timeout:
            context = replace(context, deadline=min(context.deadline, time.monotonic() + step.timeout))
        if context.time_left() <= 0:
            return Result.of_failure(Failure(Kind.TIMEOUT, "the workflow has no time left"))
        if source:
            return apply(step, source, context) if step.type == "apply" else cite(source, context)
        if not self._who:
            return _shell(step, context)
        prompt = templates.render(step.prompt, context.scope)
        if step.type == "query":
            return query(step, self._who, prompt, context, is_applied=self._is_applied)
        return _task(step, self._who, prompt, context)


def _shell(step: Step, context: Context) -> Result:
    script = templates.render_command(step.run, context.scope)[0]
    for retry in range(step.retries or 0):
        if not (result := _command(script, context)).failed or result.failure:
            return result
        context.tell(f"exit code {result.command_exit}; retry {retry + 1} of {step.retries}")
        pause(min(1.0 if step.retry_delay is None else step.retry_delay, max(0, context.time_left())), context.stop)
    return _command(script, context)


def _command(script: str, context: Context) -> Result:
    """From a file, as values may be too long for an argument. If it runs a check, the ledger hears of it."""
    allowed = context.time_left()
    with tempfile.NamedTemporaryFile(prefix="umpire-step-") as file:
        file.write(script.encode(errors="surrogateescape"))
        file.flush()
        ended = children.run(["sh", file.name], cwd=context.cwd, keep=_KEPT_BYTES, timeout=allowed, stop=context.stop)
    pause(0, context.stop)
    output, stderr = ended.stdout.strip(), ended.stderr.replace(file.name, "sh").strip()
    if ended.cause == "timeout":
        limit = duration(allowed) if allowed >= 1 else f"{max(0, allowed) * 1000:.0f} ms"
        return replace(Result.of_failure(Failure(Kind.TIMEOUT, f"it did not end in {limit}")), output=output)
    code = ended.shell_code
    if os.path.isdir(context.project.state):
        Guard(context.cwd, harness="umpire flow").after_command(script, code, f"{output}\n{stderr}", cut=ended.cut)
    error = f"exit code {code}\n{(stderr or output)[-2000:]}".strip() if code else ""
    status = "failed" if code else "completed"
    return Result(status, output, error, stderr=stderr, command_exit=code, answers=[Answer(ended.stdout)])  # type: ignore[arg-type]


def _task(step: Step, who: Cast, prompt: str, context: Context) -> Result:
    task = Task(
        prompt=prompt,
        check=templates.render_command(step.verify, context.scope)[0] or None,
        arms=tuple(who.arms)[: 1 if who.execution == "first" else None],
        category=step.role,
        worktree=step.worktree,
        max_attempts=step.max_attempts,
        max_cost=step.max_cost,
        timeout_s=context.time_left(),
    )
    with context.tree_lock:
        report = supervise(task, context.cwd, context.settings, lambda line: context.tell(line.strip()), context.stop)
    for line in report.notes:
        context.tell(line)
    envelope = report.envelope
    if envelope.failure:
        return Result.of_failure(envelope.failure, envelope.arm, envelope.usage)
    if envelope.missed:
        why = report.reason if report.verified is False and report.reason else f"{envelope.arm} gave up"
        return Result("failed", error=why, usage=envelope.usage)
    if not report.verified:
        context.tell(f"the work is unverified: {report.reason}" if report.reason else "the work is unverified")
    answer = Answer(envelope.result or "", envelope.arm)
    return Result(output=answer.text, answers=[answer], usage=envelope.usage)


def _items(value: Any) -> list[Any]:
    """Text gives the JSON in it, or else its lines, or else what its commas part."""
    if isinstance(value, Undefined):
        raise UmpireError("`for_each` names something that has no value.")
    if isinstance(value, Mapping) and type(value) is not dict:  # a step
        value = str(value)
    if isinstance(value, str):
        parts = (part.strip() for part in value.split("\n" if "\n" in value.strip() else ","))
        value = next(json_in(value), list(filter(None, parts)))
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, Mapping) else [value]
    if len(items) > MAX_ITEMS:
        raise UmpireError(f"`for_each` gives {len(items):,} items, and may give {MAX_ITEMS:,}.")
    return items
