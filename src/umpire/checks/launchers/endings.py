"""What task runners print as they end. It stands in for an exit code that a pipe has hidden."""

from __future__ import annotations

import re
from dataclasses import dataclass

from umpire.checks.filters import View
from umpire.checks.reading.output import matches

# These always say so when a task fails. npm and Yarn 2 do not.
OUTSPOKEN_RUNNERS = frozenset("pnpm bun make gmake ninja just task mise composer turbo tox nox".split())

# Text that a line must hold, and its pattern.
_FAILURES = {
    "*** [": r"g?make(?:\[\d+\])?: \*\*\* \[(?:\S+ )?(?P<task>[^\]]*)",
    "npm ERR! ": r"npm ERR! (?:Test failed|Lifecycle script|code ELIFECYCLE)",
    "npm error ": r"npm error (?:Test failed|Lifecycle script `(?P<task>[^`]+)|code ELIFECYCLE)",
    "ELIFECYCLE": r"\W*ELIFECYCLE(?:.* exit code (?P<code>\d{1,3}))?",
    "_FIRST_FAIL": r"\W*(?:Error: )?ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL",
    "error Command failed": r"error Command failed with exit code (?P<code>\d{1,3})",
    "error: script ": r'error: script "(?P<task>[^"]+)" (?:exited with code (?P<code>\d{1,3})|failed|exited)',
    "Exited with code ": r"Exited with code (?P<code>[1-9]\d{0,2})$",
    "Exit status ": r"Exit status (?P<code>[1-9]\d{0,2})$",
    "ecipe ": r"error: [Rr]ecipe `?(?P<task>[^\s`]+)`? (?:failed|exited)",
    "ERROR task failed": r"(?:\[(?P<task>\S+)\] |mise )?ERROR task failed",
    "Failed to run task": r'task: Failed to run task "(?P<task>[^"]+)',
    "Failed:  ": r"Failed: +\S+#(?P<task>[^\s,]+)",
    "run failed: ": r" *ERROR +run failed: command",
    " NX ": r"\W*NX +(?:Running|Ran) targets? .* failed",
    "Failed tasks:": r" *Failed tasks:$",
    "returned with error code": r"Script .* returned with error code (?P<code>\d{1,3})",
    "ninja: build stopped": r"ninja: build stopped",
    "rake aborted!": r"rake aborted!",
    "evaluation failed :(": r"  evaluation failed :\(",
    "nox > Session": r"nox > Session \S+ failed",
}
_TURBO_TOTALS = r"^ *Tasks: +(\d{1,9}) successful, (\d{1,9}) total$"
_NOTHING_TO_RUN = ("No projects matched the filters", "No tasks were executed", "No tasks were run")


@dataclass(frozen=True)
class TaskFailure:
    task: str  # "" if the runner does not say
    code: int


def task_failures(text: str) -> list[TaskFailure]:
    found = [match.groupdict() for hint, pattern in _FAILURES.items() for match in matches(hint, pattern, text)]
    failures = [TaskFailure(fields.get("task") or "", int(fields.get("code") or 1)) for fields in found]
    if not failures and any(done < total for done, total in _turbo_totals(text)):
        return [TaskFailure("", 1)]
    return failures


def all_tasks_passed(text: str) -> bool:
    if matches(" NX ", r"\W*NX +Successfully ran", text):
        return True
    return any(0 < done == total for done, total in _turbo_totals(text))


def may_hide_failure(text: str, view: View) -> bool:
    """Whether `tail` may have kept only what a runner printed after its report of a failure."""
    return view.is_full() and (text.count("\n") < 2 or "Critical path: " in text)


def found_no_task(text: str) -> bool:
    return any(phrase in text for phrase in _NOTHING_TO_RUN)


def left_tasks_undone(text: str) -> bool:
    """Whether a runner of many tasks gave up at the first that failed."""
    failed = sum(line[0].count("#") for line in matches("Failed:  ", r"Failed: .*", text))
    if any(done + failed < total for done, total in _turbo_totals(text)):
        return True
    return ("_FIRST_FAIL" in text and "Scope: " in text) or "Tasks not run because" in text


def _turbo_totals(text: str) -> list[tuple[int, int]]:
    if " successful, " not in text:
        return []
    return [(int(done), int(total)) for done, total in re.findall(_TURBO_TOTALS, text, re.MULTILINE)]
