"""Runs one step: its condition, its items, and the work of its type."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from jinja2 import Undefined

from umpire.changes.patches.answers import json_in
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.flow import templates
from umpire.flow.filters import as_text
from umpire.flow.results import Item, Result, Status
from umpire.flow.resuming.record import Record
from umpire.flow.setup.casting import Cast
from umpire.flow.steps.applying import Source, apply
from umpire.flow.steps.asking import query
from umpire.flow.steps.citations import cite
from umpire.flow.steps.context import Context
from umpire.flow.steps.questions import ask_the_user
from umpire.flow.steps.shell import shell
from umpire.flow.steps.storing import store
from umpire.flow.steps.task import task
from umpire.flow.workflow import Step
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import pause
from umpire.system.text import flatten

MAX_ITEMS = 1000
_QUERIES_AT_ONCE = 4


@dataclass(frozen=True, kw_only=True)
class Runner:
    step: Step
    record: Record
    cast: Cast | None
    source: Source | None
    is_applied: bool  # an `apply` step takes its answer
    may_fail: bool

    def run(self, context: Context) -> Result:
        return self._for_each(context) if self.step.for_each else self._once(context)

    def _for_each(self, context: Context) -> Result:
        """Queries go side by side. Other items may affect each other, so they go in order."""
        step, has_failed = self.step, threading.Event()
        is_for_a_command = step.type == "shell"
        scope = context.scope if is_for_a_command else context.concealed_scope
        values = _items(templates.evaluate(step.for_each or "", scope))

        def run_item(index: int, value: Any) -> Item:
            plain = _plain(value)
            shown = flatten(context.stage.secrets.redact(as_text(plain)), 40)
            own = replace(context.with_values(item=value), label=f"{step.name}[{index + 1}/{len(values)} {shown}]")
            result = self.record.finished_item(step.name, index, plain)
            if not result:
                if context.stop.is_set() or (has_failed.is_set() and not self.may_fail):
                    return Item(plain, Result(Status.NOT_RUN))
                result = outcome_of(lambda: self._once(own))
                self.record.save_item(step.name, index, Item(plain, result))
            if result.failed:
                has_failed.set()
            context.watcher.ended(own.label, result)
            return Item(plain, result)

        with ThreadPoolExecutor(_QUERIES_AT_ONCE if step.type == "query" else 1) as pool:
            return _summed(list(pool.map(run_item, range(len(values)), values)))

    def _once(self, context: Context) -> Result:
        step, source = self.step, self.source
        pause(0, context.stop)
        if "if" in step.templates and not templates.evaluate(step.templates["if"], context.scope):
            return Result(Status.SKIPPED)
        if source and source.result.failed:
            return Result(Status.FAILED, error=f"its source, {step.source}, failed")
        if source and source.result.status is not Status.COMPLETED:
            return Result(Status.SKIPPED)
        if step.timeout:
            context = replace(context, deadline=min(context.deadline, time.monotonic() + step.timeout))
        if context.time_left() <= 0:
            return Result.of_failure(Failure(Kind.TIMEOUT, "the workflow has no time left"))
        if source:
            return apply(step, source, context) if step.type == "apply" else cite(source.result, context)
        if self.cast and step.type == "query":
            return query(step, self.cast, context.prose(step.prompt), context, is_applied=self.is_applied)
        if self.cast:
            return task(step, self.cast, context)
        return {"shell": shell, "input": ask_the_user, "store": store}[step.type](step, context)


def outcome_of(work: Callable[[], Result]) -> Result:
    """Runs and times the work. Whatever stops it becomes the result's failure."""
    started = time.monotonic()
    try:
        result = work()
    except KeyboardInterrupt:
        result = Result.of_failure(Failure(Kind.CANCELLED, "it was stopped"))
    except (UmpireError, OSError) as error:
        result = Result(Status.FAILED, error=str(error))
    except RecursionError:
        result = Result(Status.FAILED, error="a value that it was given is nested too deeply")
    return replace(result, seconds=time.monotonic() - started)


def _summed(items: list[Item]) -> Result:
    """The step fails with its first failed item. If items never ran although none failed, the step was stopped."""
    results = [item.result for item in items]
    ending = next((result for result in results if result.failed), Result())
    if not ending.failed and any(result.status is Status.NOT_RUN for result in results):
        raise KeyboardInterrupt
    output = "\n".join(result.output for result in results if result.output)
    usage = sum((result.usage for result in results), Usage())
    return replace(ending, output=output, usage=usage, answers=[], items=items)


def _plain(item: Any) -> Any:
    """As JSON can hold it. A missing value is null, and a number that JSON lacks is text."""
    text = json.dumps(item, skipkeys=True, default=lambda other: None if isinstance(other, Undefined) else str(other))
    return json.loads(text, parse_constant=str)


def _items(value: Any) -> list[Any]:
    """The items of a `for_each`. A text gives the JSON in it, or else its lines, or else its comma-separated parts."""
    if isinstance(value, Undefined):
        raise UmpireError("`for_each` names something that has no value.")
    if isinstance(value, Mapping) and type(value) is not dict:  # a step
        value = str(value)
    if isinstance(value, str):
        parts = (part.strip() for part in value.split("\n" if "\n" in value.strip() else ","))
        value = next(json_in(value), [part for part in parts if part])
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, Mapping) else [value]
    if len(items) > MAX_ITEMS:
        raise UmpireError(f"`for_each` gives {len(items):,} items, and may give {MAX_ITEMS:,}.")
    return items
