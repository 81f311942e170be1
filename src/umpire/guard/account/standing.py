"""Which failures still stand, given a list of runs. Pure."""

from collections.abc import Iterable, Iterator

from umpire.checks.model import PASS, Check, Failure
from umpire.checks.scope import UNKNOWN_FAMILY
from umpire.guard.account.model import Red, key_of
from umpire.guard.dead_ends.verdicts import failures_of, is_failing
from umpire.guard.store.records import Run


def standing(runs: Iterable[Run]) -> Iterator[tuple[Run, list[Failure]]]:
    """Each run with those of its failures that no later run has spoken for. `runs` come the latest first."""
    later: dict[tuple[str, str], Check] = {}
    for run in runs:
        if (run.family, run.scope) in later:
            continue
        failures = [
            failure
            for failure in failures_of(run.check)
            if not any(_speaks_for(check, failure, run.check) for check in later.values())
        ]
        if failures:
            yield run, failures
        later[run.family, run.scope] = run.check


def red(run: Run, failure: Failure, runs: list[Run]) -> Red:
    """With its streak: the runs in `runs` that it has failed since it last passed."""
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


def _speaks_for(later: Check, failure: Failure, check: Check) -> bool:
    if later.scope.key == check.scope.key and (later.verdict == PASS or later.kind == check.kind):
        return True
    if is_failing(later, failure, check) is not None:
        return True
    # A complaint that names no test is not followed from one way of calling a tool to another.
    is_same_tool = later.family == check.family or UNKNOWN_FAMILY in (later.family, check.family)
    is_as_wide = later.kind == check.kind and (check.kind != "test" or not (later.scope.targets or later.scope.filters))
    return not failure.test and later.verdict == PASS and is_same_tool and is_as_wide
