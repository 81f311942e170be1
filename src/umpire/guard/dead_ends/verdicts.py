"""Compares a check with the earlier runs of the same tests. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from umpire.checks.model import FAIL, PASS, Check, Failure
from umpire.checks.scope import UNKNOWN_FAMILY, covers
from umpire.guard.store.records import Run, Verdict
from umpire.system.digest import digest

_MAX_EARLIER_FAILURES = 400
_VALUE = re.compile(r"(?i)\b(?:got|actual|received|was|want|expected|AssertionError)\b[:= ]+#")


@dataclass(frozen=True)
class Comparison:
    baseline: Run | None  # the last run of the same tests
    verdict: Verdict
    gone: Sequence[Failure] = ()
    new: Sequence[Failure] = ()


def failures_of(check: Check) -> list[Failure]:
    """A failing check that names no failure has one, which only a run of all its tests can clear."""
    if check.failures or check.verdict != FAIL:
        return check.failures
    return [Failure("", "", "", [])]


def is_failing(run: Check, failure: Failure, origin: Check) -> bool | None:
    """What `run` says of a failure seen in `origin`; None if it says nothing."""
    if run.family == origin.family and failure.key and any(_may_be(own, failure) for own in run.failures):
        return True
    if not covers(run, failure, origin):
        return None
    if run.verdict == PASS or (run.built and not origin.built):
        return False
    silent = run.partial or run.stopped or not run.failures or not failure.key or (origin.built and not run.built)
    return None if silent else False


def _may_be(failure: Failure, other: Failure) -> bool:
    """Output that was cut may name a test and not its package. Its key then starts with `::`."""
    shorter, longer = sorted((failure.key, other.key), key=len)
    return shorter == longer or (shorter.startswith("::") and longer.endswith(shorter))


def compare(check: Check, tree: str, history: Sequence[Run]) -> Comparison:
    """`history` holds conclusive runs, the latest first."""
    kin = [run for run in history if _is_kin(run, check)]
    at = next((at for at, run in enumerate(kin) if ran_same_tests(run.check, check)), len(kin))
    baseline = kin[at] if at < len(kin) else None
    evidence = [run.check for run in kin[at:] + kin[:at][::-1]]  # nearest to the baseline first
    witnesses = [check, *(run.check for run in kin[:at] if run.tree == tree)]
    gone = [
        failure
        for failure, origin in _earlier_failures(kin, check)
        if any(is_failing(witness, failure, origin) is False for witness in witnesses)
        if _was_failing(failure, origin, evidence)
    ]
    if check.verdict == PASS:
        return Comparison(baseline, Verdict.PASSED, gone)
    if switched := _failed_in_another_tool(check, history, kin, baseline):
        return switched
    before = baseline.check if baseline else None
    if check.unread and before and before.verdict == FAIL and before.signature != check.signature:
        # Something changed, and it may have been for the better.
        return Comparison(baseline, Verdict.FAILED if _only_values_differ(check, before) else Verdict.PENDING)
    new = [failure for failure in check.failures if _is_new(failure, check, evidence)]
    return Comparison(baseline, _verdict(check, before, gone, new), gone, new)


def was_run_otherwise(failed: Check, other: Check) -> bool:
    """Whether the way in which a check was started may be what made it fail."""
    return failed.setting != other.setting or (not failed.built and failed.launcher != other.launcher)


def ran_same_tests(earlier: Check, check: Check) -> bool:
    if earlier.scope.key == check.scope.key or any(covers(earlier, failure, check) for failure in failures_of(check)):
        return True
    if check.verdict != PASS and check.built:
        return False
    return any(covers(check, failure, earlier) for failure in failures_of(earlier))


def _only_values_differ(check: Check, before: Check) -> bool:
    """Whether the same complaints report other values, as in `got 6` after `got -1`."""
    keys = [failure.key for failure in check.failures]  # each number in a key is a #
    rest, values = _VALUE.subn("", " ".join(keys))
    return keys == [failure.key for failure in before.failures] and values > 0 and "#" not in rest


def _was_failing(failure: Failure, origin: Check, evidence: list[Check]) -> bool:
    answers = (is_failing(run, failure, origin) for run in evidence)
    return next((answer for answer in answers if answer is not None), False)


def _is_new(failure: Failure, check: Check, evidence: list[Check]) -> bool:
    """A run that stopped early, or listed only some of its failures, may have had this one among the rest."""
    for run in evidence:
        answer = is_failing(run, failure, check)
        if answer is not None:
            return not answer
        if (run.partial or run.stopped) and covers(run, failure, check):
            return False
    return False


def _failed_in_another_tool(
    check: Check, history: Sequence[Run], kin: list[Run], baseline: Run | None
) -> Comparison | None:
    """One command may fail in its compiler, and next time in its tests."""
    scope = digest(check.scope.key)
    earlier = next((run for run in history if run.scope == scope), None)
    if not earlier or earlier.family == check.family or earlier.check.verdict != FAIL:
        return None
    if (baseline and earlier.at <= baseline.at) or any(run.at == earlier.at for run in kin):
        return None
    if check.unread or earlier.check.unread:
        return Comparison(earlier, Verdict.PENDING)
    further = earlier.check.kind != "test" and check.kind != "build"
    return Comparison(earlier, Verdict.PROGRESSED if further else Verdict.REGRESSED)


def _is_kin(run: Run, check: Check) -> bool:
    """A task that passes in silence does not show which tools it ran, so it is known by its command."""
    if run.family == check.family:
        return True
    if run.scope != digest(check.scope.key):
        return False
    return any(side.family == UNKNOWN_FAMILY and side.verdict == PASS for side in (check, run.check))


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


def _verdict(check: Check, before: Check | None, gone: list[Failure], new: list[Failure]) -> Verdict:
    if before and before.verdict == FAIL:
        if check.built != before.built:
            return Verdict.PROGRESSED if check.built else Verdict.REGRESSED
        if moved := _where_it_stopped(check, before):
            return moved
        counted = None if gone else _by_count(check, before)
        if counted:
            return Verdict.MIXED if new and counted is Verdict.PROGRESSED else counted
    if gone:
        return Verdict.MIXED if new else Verdict.PROGRESSED
    if new or (before and before.verdict == PASS):
        return Verdict.REGRESSED
    return Verdict.FAILED


def _where_it_stopped(check: Check, before: Check) -> Verdict | None:
    """With `-x` only the first failure shows. Another first failure is either further on, or earlier."""
    keys = [failure.key for failure in check.failures]
    if not (check.stopped and keys and before.failures):
        return None
    if before.failures[0].key in keys or not covers(check, before.failures[0], before):
        return None
    if any(failure.key == keys[0] for failure in before.failures):
        return Verdict.PROGRESSED
    now, then = check.passed_count, before.passed_count
    if not before.stopped or now is None or then is None or now == then or check.scope.key != before.scope.key:
        return Verdict.MIXED
    return Verdict.PROGRESSED if now > then else Verdict.REGRESSED


def _by_count(check: Check, before: Check) -> Verdict | None:
    """Where names are missing or repeat, the runner's totals still tell."""
    now, then = check.failed_count, before.failed_count
    comparable = check.scope.key == before.scope.key and not (check.stopped or before.stopped)
    if comparable and now is not None and then is not None and check.unsettled == before.unsettled:
        if now != then:
            return Verdict.PROGRESSED if now < then else Verdict.REGRESSED
        strangers = {failure.key for failure in check.failures} - {failure.key for failure in before.failures}
        return Verdict.MIXED if check.partial and not before.partial and strangers else None
    unseen = [old for old in before.failures if covers(check, old, before) and not is_failing(check, old, before)]
    return Verdict.PENDING if check.partial and unseen and (check.failures or len(unseen) > 1) else None
