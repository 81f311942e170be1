"""Conversations as the page draws them: a column for each step, and a row for each test that ever failed."""

import heapq
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from umpire.checks.model import INCONCLUSIVE, PASS, Check, Failure
from umpire.guard.account.model import Origin, key_of
from umpire.guard.dead_ends.verdicts import failures_of, is_failing
from umpire.guard.steps import Checked, Edited, Ruled, Said, Step, Turn
from umpire.scan.conversation import Conversation
from umpire.system.redact import redact
from umpire.system.text import count, flatten, printable

MAX_CONVERSATIONS, MAX_STEPS, MAX_ROWS = 5000, 1000, 30
PASSED, NOT_RUN = "+", " "  # in a row's cells, where a failure is its origin's first letter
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
        names = [conversation.id, conversation.harness, conversation.folder, *(row["name"] for row in drawn["rows"])]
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
    return {
        "id": conversation.id,
        "harness": conversation.harness,
        "folder": conversation.folder,
        "started": conversation.started,
        "size": f"{count(len(conversation.edits), 'edit')}, {count(len(conversation.checks), 'check')}",
        "steps": list(map(_column, steps)),
        "rows": [{"name": test.name, "cells": "".join(map(test.cell, steps))} for test in failed[:MAX_ROWS]],
        "moreSteps": len(every_step) - len(steps),
        "moreRows": len(failed[MAX_ROWS:]),
    }


@dataclass(frozen=True)
class _Test:
    """Or a check that names none."""

    check: Check  # that it first failed in
    failure: Failure
    name: str

    def cell(self, step: Step) -> str:
        if not isinstance(step, Checked):
            return NOT_RUN
        key, checks = key_of(self.check, self.failure), _conclusive(step)
        if any(key == key_of(check, failure) for check in checks for failure in failures_of(check)):
            return next((failed.origin for failed in step.failures if failed.key == key), Origin.UNKNOWN)[0]
        return PASSED if any(map(self._passes_in, checks)) else NOT_RUN

    def _passes_in(self, check: Check) -> bool:
        if self.failure.test:
            return is_failing(check, self.failure, self.check) is False
        return check.verdict == PASS and key_of(check, None) == key_of(self.check, None)


def _failed_tests(steps: Sequence[Step]) -> list[_Test]:
    """Those that failed most often come first."""
    tests, times = dict[str, _Test](), Counter[str]()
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
                name = flatten(redact(failure.test), 200) or f"{check.tool}, in {step.command}"
                tests[key] = _Test(check, failure, name)
    return [tests[key] for key, _ in times.most_common()]


def _conclusive(step: Checked) -> list[Check]:
    return [check for check in step.checks if check.verdict != INCONCLUSIVE]


def _with_edits_merged(steps: Sequence[Step]) -> Iterator[Step]:
    held: Step | None = None
    for step in steps:
        if isinstance(step, Edited) and isinstance(held, Edited) and step.agent == held.agent:
            held = replace(held, files=list(dict.fromkeys(held.files + step.files)))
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
                "text": _lines(step.message.partition("\nWays forward")[0]),
                "bends": list(map(vars, step.bends)),
            }
    return {name: value for name, value in fields.items() if value}


def _lines(text: str) -> str:
    return printable(redact(text)[:1500])
