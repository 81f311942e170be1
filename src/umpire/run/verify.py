"""Runs the check that decides whether work is done, and records its verdict in the ledger."""

from __future__ import annotations

import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from umpire.checks import obstacles
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS, Check
from umpire.guard.events import Result
from umpire.guard.manual import ManualGuard
from umpire.system.processes import children
from umpire.system.processes.interrupts import Interrupted
from umpire.system.redact import redact
from umpire.system.text import duration, flatten, printable

_SHOWN = 4000  # characters from the end of the output
_NOT_FOUND = 127
_OBSTACLES = (obstacles.KILLED, obstacles.MISSING, obstacles.NOTHING_RAN, obstacles.UNREACHABLE, obstacles.MISUSED)


@dataclass(frozen=True)
class Verification:
    command: str
    verdict: str  # pass, fail or inconclusive
    exit_code: int | None  # None if it ran out of time
    summary: str  # the error, or why it is inconclusive
    output: str  # its end, without secrets
    seconds: float
    tests: int | None = None  # how many ran

    @property
    def passed(self) -> bool:
        return self.verdict == PASS

    @property
    def failed(self) -> bool:
        return self.verdict == FAIL

    @property
    def was_not_found(self) -> bool:
        return self.exit_code == _NOT_FOUND

    def describe(self) -> str:
        word = {PASS: "passes", FAIL: "fails", INCONCLUSIVE: "is inconclusive"}[self.verdict]
        return f"{word}: {self.summary}" if self.summary else word


def verify(
    command: str,
    cwd: Path,
    *,
    timeout: float,
    arm: str = "",
    before: Verification | None = None,
    stop: threading.Event | None = None,
) -> Verification:
    """`arm` made the changes since `before`. If the check then ended in time and now does not, that is a fail."""
    harness, _, model = arm.partition(":")
    guard, started = ManualGuard(cwd, harness=harness or "umpire run", model=model), time.monotonic()
    text = guard.starting(command)
    # Python tells a stale cache by size and whole seconds, so it can miss a quick fix of the same length.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    ended = children.run(["sh", "-c", command], cwd=cwd, env=env, merge=True, timeout=timeout, stop=stop)
    if ended.cause == "stopped":
        raise Interrupted
    seconds, output = time.monotonic() - started, redact(printable(ended.stdout[-2 * _SHOWN :]))[-_SHOWN:].strip()
    if ended.cause == "timeout":
        verdict = FAIL if before and before.seconds < timeout / 4 else INCONCLUSIVE
        return Verification(command, verdict, None, f"it did not end in {duration(timeout)}", output, seconds)
    code = ended.shell_code
    check = guard.ended(text, Result(code, ended.stdout, ended.cut)).check
    verdict = _verdict(code, check)
    said = check and (check.reason if verdict == INCONCLUSIVE else check.error)
    # After tests that passed, the last line is their "OK", and says nothing of what then failed.
    last_line = "" if check and check.passed_count and not check.failed_count else output.rpartition("\n")[2]
    summary = "" if verdict == PASS else said or last_line or f"exit code {code}"
    counted = check and (check.passed_count is not None or check.failed_count is not None)
    tests = (check.passed_count or 0) + (check.failed_count or 0) if check and counted and not check.stopped else None
    return Verification(command, verdict, code, flatten(redact(summary), 200), output, seconds, tests)


def _verdict(exit_code: int, read: Check | None) -> str:
    """The exit code decides, unless the output shows an obstacle, or a failure that `| tail` has hidden."""
    if read and (read.verdict == FAIL or read.reason in _OBSTACLES):
        return read.verdict
    return FAIL if exit_code else PASS
