"""Conversations as the page draws them: a column for each step, and a row for each test that ever failed."""

import heapq
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from umpire.checks.model import INCONCLUSIVE, Check, Failure
from umpire.guard.account.model import Origin, key_of
from umpire.guard.dead_ends.verdicts import failures_of, is_failing
from umpire.guard.rules.wording import without_advice
from umpire.guard.steps import Checked, Edited, Ruled, Said, Step, Turn
from umpire.scan.conversation import Conversation
from umpire.system.redact import redact
from umpire.system.text import count, flatten, printable

MAX_CONVERSATIONS, MAX_STEPS, MAX_ROWS = 5000, 1000, 30
PASSED, BENT, NOT_RUN = "+", "~", " "  # in a row's cells, where a failure is its origin's first letter
_NAMED_FILES = 6


@dataclass(frozen=True, order=True)
class Picture:
    ended: float
    words: str  # to search in
    json: str


class Album:
    """The pictures of the latest conversations."""

    def __init__(self) -> None:
        self._pictures: list[Picture] = []
        self.empty = self.too_old = 0  # how many conversations are left out

    def add(self, conversation: Conversation) -> None:
        if all(isinstance(step, Said) for step in conversation.steps):
            self.empty += 1
            return
        drawn = picture_of(conversation)
        names = [drawn["title"], conversation.id, conversation.harness, conversation.folder]
        names += [row["name"] for row in drawn["rows"]]
        text = json.dumps(drawn, separators=(",", ":")).replace("<", "\\u003c")  # so that nothing ends its script
        heapq.heappush(self._pictures, Picture(conversation.ended, " ".join(names).lower(), text))
        if len(self._pictures) > MAX_CONVERSATIONS:
            heapq.heappop(self._pictures)
            self.too_old += 1

    def latest_first(self) -> list[Picture]:
        return sorted(self._pictures, reverse=True)


def picture_of(conversation: Conversation) -> dict[str, Any]:
    every_step = list(_with_edits_merged(conversation.steps))
    steps = every_step[-MAX_STEPS:]
    failed = _failed_tests(steps)
    first_prompt = next((step.text for step in every_step if isinstance(step, Said)), "")
    return {
        "title": flatten(first_prompt, 100),
        "id": conversation.id,
        "harness": conversation.harness,
        "folder": conversation.folder,
        "started": conversation.started,
        "size": f"{count(len(conversation.edits), 'edit')}, {count(len(conversation.checks), 'check')}",
        "steps": list(map(_column, steps)),
        "rows": [{"name": test.name, "cells": "".join(test.cells(steps))} for test in failed[:MAX_ROWS]],
        "moreSteps": len(every_step) - len(steps),
        "moreRows": len(failed[MAX_ROWS:]),
    }


@dataclass(frozen=True)
class _Test:
    """A test, or a whole check if its output names no test."""

    key: str
    name: str
    first_failed_in: Check

    def cells(self, steps: Sequence[Step]) -> Iterator[str]:
        """Its result at each step. It has passed only in a run that would have shown its latest failure again."""
        failed_in = self.first_failed_in
        failures = self._failures_in(failed_in)
        for step, is_bent in zip(steps, self._is_bent_at(steps), strict=True):
            if not isinstance(step, Checked):
                yield NOT_RUN
            elif failing := next(filter(self._failures_in, _conclusive(step)), None):
                failed_in, failures = failing, self._failures_in(failing)
                yield next((failed.origin for failed in step.failures if failed.key == self.key), Origin.UNKNOWN)[0]
            elif any(_clears(check, failures, failed_in) for check in _conclusive(step)):
                yield BENT if is_bent else PASSED
            else:
                yield NOT_RUN

    def _is_bent_at(self, steps: Sequence[Step]) -> Iterator[bool]:
        """A later edit of the file may have undone the bend. The turn's end tells whether it has."""
        bend: Ruled | None = None
        for at, step in enumerate(steps):
            if isinstance(step, Ruled) and any(bent.subject == self.name for bent in step.bends):
                bend = step
            elif bend and (isinstance(step, Turn) or _may_undo(step, bend)):
                turn = next((later for later in steps[at:] if isinstance(later, Turn)), None)
                if turn and self.name not in turn.bent:
                    bend = None
            yield bend is not None

    def _failures_in(self, check: Check) -> list[Failure]:
        return [failure for failure in failures_of(check) if key_of(check, failure) == self.key]


def _may_undo(step: Step, bend: Ruled) -> bool:
    """A ruling can come before the edit that it is about."""
    is_the_bend = bool(step.call) and step.call == bend.call
    return isinstance(step, Edited) and bend.file in step.files and not is_the_bend


def _clears(check: Check, failures: list[Failure], failed_in: Check) -> bool:
    """Names count too, since output that was cut can give one test a second key."""
    failing_names = {failure.test for failure in check.failures if failure.test}
    return all(
        failure.test not in failing_names and is_failing(check, failure, failed_in) is False for failure in failures
    )


def _failed_tests(steps: Sequence[Step]) -> list[_Test]:
    """Those that failed most often come first."""
    tests: dict[str, _Test] = {}
    times = Counter[str]()
    for step in steps:
        if isinstance(step, Checked):
            found = {
                key_of(check, failure): (check, failure)
                for check in _conclusive(step)
                for failure in failures_of(check)
            }
            times.update(found.keys())
            for key in (key for key in found if key not in tests):
                check, failure = found[key]
                name = flatten(redact(failure.test), 200) or _name_of_check(check.tool, step.command)
                tests[key] = _Test(key, name, check)
    return [tests[key] for key, _ in times.most_common()]


def _name_of_check(tool: str, line: str) -> str:
    """The command of the line that ran the tool, if just one names it."""
    commands = [command for command in line.split("; ") if tool in command]
    return commands[0] if len(commands) == 1 else f"{tool}, in {line}"


def _conclusive(step: Checked) -> list[Check]:
    return [check for check in step.checks if check.verdict != INCONCLUSIVE]


def _with_edits_merged(steps: Sequence[Step]) -> Iterator[Step]:
    held: Step | None = None
    for step in steps:
        if isinstance(step, Edited) and isinstance(held, Edited) and step.agent == held.agent:
            held = replace(held, call=step.call, files=list(dict.fromkeys(held.files + step.files)))
            continue
        if held:
            yield held
        held = step
    if held:
        yield held


def _column(step: Step) -> dict[str, Any]:
    fields: dict[str, Any] = {"at": round(step.at), "agent": step.agent}
    match step:
        case Said():
            fields |= {"kind": "prompt", "text": step.text}
        case Edited():
            more = f", and {len(step.files) - _NAMED_FILES} more" if step.files[_NAMED_FILES:] else ""
            fields |= {"kind": "edit", "text": ", ".join(step.files[:_NAMED_FILES]) + more}
        case Checked():
            fields |= {"kind": step.verdict, "text": step.command, "detail": step.detail}
        case Turn():
            fields |= {"kind": step.state, "text": _lines(step.receipt)}
        case Ruled():
            fields |= {
                "kind": step.action,
                "text": _lines(step.message),
                "bends": list(map(vars, step.bends)),
            }
    return {name: value for name, value in fields.items() if value}


def _lines(text: str) -> str:
    return printable(redact(without_advice(text))[:1500])
