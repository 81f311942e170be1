"""Which failures still stand, given a list of runs. Pure."""

from collections.abc import Iterable

from umpire.checks.model import PASS, Check, Failure
from umpire.checks.scope import UNKNOWN_FAMILY
from umpire.guard.account.model import Red, key_of
from umpire.guard.dead_ends.verdicts import failures_of, is_failing
from umpire.guard.store.records import Run


def standing(runs: Iterable[Run]) -> list[tuple[Run, list[Failure]]]:
    """Each run with those of its failures that no later run has a result for. `runs` come the latest first."""
    later: list[Check] = []
    found = []
    for run in runs:
        failures = [
            failure
            for failure in failures_of(run.check)
            if not any(_speaks_for(check, failure, run.check) for check in reversed(later))
        ]
        if failures:
            found.append((run, failures))
        later.append(run.check)
    return [(run, failures) for run, failures in found if not _is_explained(run, found)]


def red(run: Run, failure: Failure, runs: list[Run]) -> Red:
    """Describes a standing failure, with how often it has failed in `runs` since it last passed."""
    streak = [run]
    for earlier in runs:
        if earlier.at >= run.at:
            continue
        if failure.test:
            failing = is_failing(earlier.check, failure, run.check)
        else:
            failing = earlier.check.verdict != PASS if earlier.scope == run.scope else None
        if failing is False:
            break
        if failing:
            streak.append(earlier)
    name = failure.test or run.command or run.check.tool
    error = failure.message if failure.test or not failure.key else failure.key
    return Red(key=key_of(run.check, failure), name=name, error=error, since=streak[-1].at, times=len(streak))


def _is_explained(run: Run, standing: list[tuple[Run, list[Failure]]]) -> bool:
    """Whether it names no failure, and counts as many as an earlier run of the same tests has named."""
    named = sum(bool(failure.test) for other, failures in standing if other.scope == run.scope for failure in failures)
    return not run.check.failures and run.check.failed_count == named > 0


def _may_hide(later: Check, check: Check) -> bool:
    """Whether its output was cut, and counts no fewer failures than before."""
    is_cut = later.verdict != PASS and later.built and (later.partial or not later.failures)
    return is_cut and (later.failed_count or 0) >= (check.failed_count or len(check.failures))


def _speaks_for(later: Check, failure: Failure, check: Check) -> bool:
    if later.scope.key == check.scope.key and (later.verdict == PASS or later.kind == check.kind):
        return not (failure.test and _may_hide(later, check)) or is_failing(later, failure, check) is not None
    if is_failing(later, failure, check) is not None:
        return True
    # A complaint that names no test is not followed from one way of calling a tool to another.
    is_same_tool = later.family == check.family or UNKNOWN_FAMILY in (later.family, check.family)
    is_as_wide = later.kind == check.kind and (check.kind != "test" or not (later.scope.targets or later.scope.filters))
    return not failure.test and later.verdict == PASS and is_same_tool and is_as_wide
