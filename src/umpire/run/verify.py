"""Runs a check and reads what it found: on the files as they are, where the ledger records it, or on other ones."""

import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from umpire.baseline.elsewhere import Staged, run_on
from umpire.checks import obstacles, roll_call
from umpire.checks.judge import summarise
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS, Check
from umpire.guard.account.model import Origin
from umpire.guard.events import Result
from umpire.guard.manual import ManualGuard
from umpire.system.processes import children
from umpire.system.processes.interrupts import Interrupted, pause
from umpire.system.redact import redact
from umpire.system.text import duration, flatten, printable

_SHOWN = 4000  # characters from the end of the output
_NOT_FOUND = 127
_OBSTACLES = (obstacles.KILLED, obstacles.MISSING, obstacles.NOTHING_RAN, obstacles.UNREACHABLE, obstacles.MISUSED)
_NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}
_GO_PASS = re.compile(r"(?m)^ *--- PASS: .*\n")
_ROLL_CALL = re.compile(r"(?m)^(?:=== (?:RUN|PAUSE|CONT|NAME)| *--- PASS:|PASSED) .*\n")


@dataclass(frozen=True)
class Verification:
    """One run of a check."""

    command: str
    verdict: str  # pass, fail or inconclusive
    exit_code: int | None  # None if it ran out of time, or could not be started
    summary: str = ""  # the error, or why it is inconclusive
    output: str = ""  # its end, without secrets
    seconds: float = 0
    checks: Sequence[Check] = field(default=(), repr=False)  # one for each tool; they may hold secrets
    passes: int | None = None  # how many tests passed, if the runner says
    passing: frozenset[str] | None = None  # their names, if it gives every one
    known_flakes: frozenset[str] = frozenset()  # the keys of its failures that the ledger has seen come and go
    at: float = field(default_factory=time.time)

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
    variables: Mapping[str, str] = {},
    stop: threading.Event | None = None,
) -> Verification:
    """`arm` made the changes since `before`. If the check then ended in time and now does not, that is a fail."""
    harness, _, model = arm.partition(":")
    guard, started = ManualGuard(cwd, harness=harness or "umpire run", model=model), time.monotonic()
    known_as = guard.starting(command)
    env = {**os.environ, **variables, **_NO_BYTECODE, "PWD": str(cwd)}
    ended = children.run(["sh", "-c", command], cwd=cwd, env=env, merge=True, timeout=timeout, stop=stop)
    if ended.cause == "stopped":
        raise Interrupted
    seconds = time.monotonic() - started
    if ended.cause == "timeout":
        verdict = FAIL if before and before.seconds < timeout / 4 else INCONCLUSIVE
        return Verification(command, verdict, None, _too_slow(timeout), _shown(ended.stdout), seconds)
    result = Result(ended.shell_code, ended.stdout, ended.cut)
    flakes = frozenset(blame.key for blame in guard.ended(known_as, result).blames if blame.origin is Origin.FLAKY)
    return replace(_read(command, result, guard), seconds=seconds, known_flakes=flakes)


def verify_elsewhere(
    command: str,
    root: Path,
    cwd: Path,
    fill: Callable[[Path], Staged],
    *,
    timeout: float,
    variables: Mapping[str, str] = {},
    stop: threading.Event | None = None,
) -> Verification:
    """Runs the check on the files that `fill` writes into a folder."""
    ran = run_on(root, fill, command, cwd, variables={**variables, **_NO_BYTECODE}, timeout=timeout, stop=stop)
    pause(0, stop)
    if ran.exit_code is None:
        return Verification(command, INCONCLUSIVE, None, ran.refusal or _too_slow(timeout))
    return _read(command, Result(ran.exit_code, ran.output, ran.cut), ManualGuard(cwd))


def naming_tests(command: str, cwd: Path, *, has_go: bool) -> dict[str, str]:
    """The variables that make pytest and `go test` list the tests that pass."""
    variables = {}
    if "|" not in command:  # the list would push what matters out of a `tail`
        variables["PYTEST_ADDOPTS"] = f"{os.environ.get('PYTEST_ADDOPTS', '')} -rpfE".strip()
    if has_go and shutil.which("go"):
        flags = children.run(["go", "env", "GOFLAGS"], cwd=cwd, timeout=30).stdout.strip()
        variables["GOFLAGS"] = f"{flags} -test.v=true".strip()
    return variables


def _read(command: str, result: Result, guard: ManualGuard) -> Verification:
    checks = guard.read(command, result)
    check, output = summarise(checks), _shown(result.output)
    verdict = _verdict(result.exit_code, check)
    said = check and (check.reason if verdict == INCONCLUSIVE else check.error)
    # After tests that passed, the last line is their "OK", and says nothing of what then failed.
    last_line = "" if check and check.passed_count and not check.failed_count else output.rpartition("\n")[2]
    summary = "" if verdict == PASS else said or last_line or f"exit code {result.exit_code}"
    summary = flatten(redact(summary), 200)
    passes, names = _passes(checks, result), frozenset(roll_call.passing_tests(result.output))
    passing = names if passes is not None and len(names) >= passes and not result.cut else None
    return Verification(
        command, verdict, result.exit_code, summary, output, checks=checks, passes=passes, passing=passing
    )


def _verdict(exit_code: int | None, read: Check | None) -> str:
    """The exit code decides, unless the output shows an obstacle, or a failure that `| tail` has hidden."""
    if read and (read.verdict == FAIL or read.reason in _OBSTACLES):
        return read.verdict
    return FAIL if exit_code else PASS


def _passes(checks: Sequence[Check], result: Result) -> int | None:
    counts = [check.passed_count for check in checks if check.kind == "test" and check.passed_count is not None]
    if "=== RUN " in result.output and not result.cut:
        counts.append(len(_GO_PASS.findall(result.output)))
    return sum(counts) if counts else None


def _shown(output: str) -> str:
    end = _ROLL_CALL.sub("", output)[-2 * _SHOWN :]
    return redact(printable(end))[-_SHOWN:].strip()


def _too_slow(timeout: float) -> str:
    return f"it did not end in {duration(timeout)}"
