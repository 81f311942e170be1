"""Compares a check with the earlier runs of the same tests. Pure."""

from __future__ import annotations

from umpire.checks.model import FAIL, PASS, Failure
from umpire.checks.scope import UNKNOWN_FAMILY, covers
from umpire.core.digest import digest
from umpire.guard.records import FAILED, MIXED, PASSED, PENDING, PROGRESSED, REGRESSED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.checks.model import Check
    from umpire.guard.records import Run

_MAX_EARLIER_FAILURES = 400


class Comparison:
    def __init__(self, baseline: Run | None, verdict: str, gone: list[Failure], new: list[Failure]) -> None:
        self.baseline = baseline  # the last run of the same tests
        self.verdict, self.gone, self.new = verdict, gone, new


def failures_of(check: Check) -> list[Failure]:
    """A failing check that names no failure has one, which only a run of all its tests speaks for."""
    return check.failures or [Failure("", "", "", [])] * (check.verdict == FAIL)


def is_failing(run: Check, failure: Failure, origin: Check) -> bool | None:
    """What `run` says of a failure seen in `origin`; None if it says nothing."""
    if run.family == origin.family and failure.key and any(each.key == failure.key for each in run.failures):
        return True
    if not covers(run, failure, origin):
        return None
    if run.verdict == PASS or (run.built and not origin.built):
        return False
    silent = run.partial or run.stopped or not run.failures or not failure.key or (origin.built and not run.built)
    return None if silent else False


def compare(check: Check, tree: str, history: list[Run]) -> Comparison:
    """`history` holds conclusive runs, the latest first."""
    kin = [run for run in history if _is_kin(run, check)]
    at = next((at for at, run in enumerate(kin) if ran_same_tests(run.check, check)), len(kin))
    baseline = kin[at] if at < len(kin) else None
    evidence = kin[at:] + kin[:at][::-1]  # nearest to the baseline first

    def was_failing(failure: Failure, origin: Check) -> bool | None:
        return next((said for run in evidence if (said := is_failing(run.check, failure, origin)) is not None), None)

    witnesses = [check, *(run.check for run in kin[:at] if run.tree == tree)]
    gone = [
        failure
        for failure, origin in _earlier_failures(kin, check)
        if any(is_failing(each, failure, origin) is False for each in witnesses) and was_failing(failure, origin)
    ]
    new = [failure for failure in check.failures if was_failing(failure, check) is False]
    if check.verdict == PASS:
        return Comparison(baseline, PASSED, gone, [])

    # One command may fail in its compiler, and next time in its tests.
    same_command = next((run for run in history if run.scope == digest(check.scope.key)), None)
    if same_command and same_command.family != check.family and (not baseline or same_command.at > baseline.at):
        earlier = same_command.check
        if earlier.verdict == FAIL and not any(run.at == same_command.at for run in kin):
            further = earlier.kind != "test" and check.kind != "build"
            return Comparison(same_command, PROGRESSED if further else REGRESSED, [], [])
    return Comparison(baseline, _verdict(check, baseline.check if baseline else None, gone, new), gone, new)


def was_run_otherwise(failed: Check, other: Check) -> bool:
    """Whether the way in which a check was started may be what made it fail."""
    return failed.setting != other.setting or (not failed.built and failed.launcher != other.launcher)


def ran_same_tests(earlier: Check, check: Check) -> bool:
    if earlier.scope.key == check.scope.key or any(covers(earlier, each, check) for each in failures_of(check)):
        return True
    return (check.verdict == PASS or not check.built) and any(
        covers(check, each, earlier) for each in failures_of(earlier)
    )


def _is_kin(run: Run, check: Check) -> bool:
    """A task that passes in silence does not show which tools it ran, so it is known by its command."""
    if run.family == check.family:
        return True
    if run.scope != digest(check.scope.key):
        return False
    return any(each.family == UNKNOWN_FAMILY and each.verdict == PASS for each in (check, run.check))


def _earlier_failures(kin: list[Run], check: Check) -> list[tuple[Failure, Check]]:
    """Those seen since the last run that would have shown all of this check's."""
    found: dict[str, tuple[Failure, Check]] = {}
    for run in kin:
        for failure in failures_of(run.check):
            found.setdefault(failure.key, (failure, run.check))
        whole = run.check.built and not (run.check.stopped or run.check.partial)
        if (whole and run.check.scope.key == check.scope.key) or len(found) > _MAX_EARLIER_FAILURES:
            break
    return list(found.values())


def _verdict(check: Check, before: Check | None, gone: list[Failure], new: list[Failure]) -> str:
    if before and before.verdict == FAIL:
        if check.built != before.built:
            return PROGRESSED if check.built else REGRESSED
        if (check.stopped or before.stopped) and (moved := _where_it_stopped(check, before)):
            return moved
        if not gone and (counted := _by_count(check, before)):
            return MIXED if new and counted == PROGRESSED else counted
    if gone:
        return MIXED if new else PROGRESSED
    return REGRESSED if new or (before and before.verdict == PASS) else FAILED


def _where_it_stopped(check: Check, before: Check) -> str | None:
    """With `-x` only the first failure shows. Another first failure is either further on, or earlier."""
    keys = [each.key for each in check.failures]
    if (
        not before.failures
        or not keys
        or before.failures[0].key in keys
        or not covers(check, before.failures[0], before)
    ):
        return None
    if not check.stopped:
        return None
    if any(each.key == keys[0] for each in before.failures):
        return PROGRESSED
    now, then = check.passed_count, before.passed_count
    if not before.stopped or now is None or then is None or now == then or check.scope.key != before.scope.key:
        return MIXED
    return PROGRESSED if now > then else REGRESSED


def _by_count(check: Check, before: Check) -> str | None:
    """Where names are missing or repeat, the runner's totals still tell."""
    now, then = check.failed_count, before.failed_count
    comparable = check.scope.key == before.scope.key and not (check.stopped or before.stopped)
    if comparable and now is not None and then is not None and check.unsettled == before.unsettled:
        if now != then:
            return PROGRESSED if now < then else REGRESSED
        keys, earlier = ({each.key for each in run.failures} for run in (check, before))
        return MIXED if check.partial and not before.partial and keys - earlier else None
    unseen = [each for each in before.failures if covers(check, each, before) and not is_failing(check, each, before)]
    return PENDING if check.partial and unseen and (check.failures or len(unseen) > 1) else None
