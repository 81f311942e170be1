"""Records a run, the attempt that it closes, and the dead ends that it retires."""

from dataclasses import replace

from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.checks.model import FAIL, INCONCLUSIVE
from umpire.guard.dead_ends import measure
from umpire.guard.dead_ends.baselines import Base, base_of, compare_with_history
from umpire.guard.dead_ends.fingerprints import Trial, fingerprint
from umpire.guard.dead_ends.retirement import retire
from umpire.guard.dead_ends.verdicts import Comparison, failures_of
from umpire.guard.facts import Best, Outcome
from umpire.guard.store.ledger import mark
from umpire.guard.store.records import Attempt, Role, Run, Verdict
from umpire.guard.timeline import Timeline
from umpire.system.digest import digest
from umpire.system.redact import redact
from umpire.system.text import flatten

_MAX_FIXES, _MAX_TESTS = 100, 10  # looked at for a wall


def record(timeline: Timeline, run: Run, trial: Trial, history: list[Run]) -> Outcome | None:
    """`history` holds the runs that may serve as a baseline, the latest first."""
    ledger, check, tree = timeline.ledger, trial.check, trial.tree
    comparison = compare_with_history(timeline, check, tree, history)
    base = base_of(timeline, check, tree, comparison.baseline, history)
    comparison = replace(comparison, baseline=base.run)
    is_settled = comparison.verdict is not Verdict.PENDING
    if not is_settled and not check.unread and run.role is Role.WORK:
        run = replace(run, role=Role.ASIDE)
    ledger.put_run(replace(run, origins=_onward_origins(comparison, base, tree)))
    if is_settled:
        retire(timeline, check, tree, base.paths, comparison.gone, run.command)

    attempt = _attempt(timeline, trial, comparison, run.command)
    try:
        attempt.previews = measure.previews(timeline, base.tree, tree, base.paths[: measure.MAX_FILES])
        if comparison.verdict.is_failure or comparison.verdict is Verdict.MIXED:
            attempt = fingerprint(timeline, attempt, trial, base, comparison.new)
    except Lost:
        return None
    if is_settled:
        _forget_reapplied(timeline, check.family)
    if not attempt.previews or _adds_nothing(timeline, attempt):
        return None
    ledger.put_attempt(attempt)
    outcome = Outcome(attempt=attempt, gone=comparison.gone, new=comparison.new)
    return _with_earlier_fixes(timeline, outcome, [run, *history]) if attempt.is_dead_end else outcome


def _with_earlier_fixes(timeline: Timeline, outcome: Outcome, runs: list[Run]) -> Outcome:
    """Adds the earlier fixes for whichever of its tests has had the most. If it names no test, those for its error."""
    ledger, attempt = timeline.ledger, outcome.attempt
    failures = len([failure for failure in ledger.failures(attempt.change) if failure.id != attempt.id]) + 1
    rivals = {"": ledger.marked(mark("error", attempt.signature), _MAX_FIXES)}
    for failure in attempt.check.failures[:_MAX_TESTS] if attempt.verdict is Verdict.FAILED else ():
        if failure.test:
            rivals[failure.test] = ledger.marked(mark("test", attempt.family, failure.key), _MAX_FIXES)
    unresolved = {
        test: [fix for fix in fixes if not (fix.retired_at or fix.solved_at)] for test, fixes in rivals.items()
    }
    test = max(unresolved, key=lambda test: (len({fix.change for fix in unresolved[test]}), bool(test)))
    fixes = unresolved[test][::-1]
    best = _best([run for run in runs if run.scope == runs[0].scope], before=(fixes or [attempt])[0].at)
    return replace(outcome, failures=failures, test=test, earlier_fixes=fixes, best=best)


def _best(runs: list[Run], before: float) -> Best:
    """The latest run with the fewest failures. Of equals, one from before the first fix is preferred."""

    def failing(run: Run) -> int:
        return max(run.check.failed_count or 0, len(failures_of(run.check)))

    best = min(runs, key=lambda run: (not run.check.built, failing(run), run.at >= before, -run.at))
    return Best(best.at, failing(best))


def _onward_origins(comparison: Comparison, base: Base, tree: Tree) -> list[str]:
    """The `origins` to store with a run.

    A change in the failures starts a new piece of work from this tree. The very first origin is kept too.
    """
    was_red = base.run is not None and base.run.check.verdict == FAIL
    if comparison.verdict is Verdict.FAILED or not was_red:
        return base.origins
    return [tree.id, *base.origins[:-1][:1], *base.origins[-1:]]


def _attempt(timeline: Timeline, trial: Trial, comparison: Comparison, command: str) -> Attempt:
    check = trial.check
    since = comparison.baseline.at if comparison.baseline else None
    id = digest(timeline.workspace.root, since, trial.tree.id, check.family, check.scope.key, size=6)
    return Attempt(
        id=digest(id, size=6) if comparison.verdict is Verdict.PENDING else id,
        at=timeline.now,
        worktree=timeline.ledger.worktree,
        verdict=comparison.verdict,
        actor=timeline.actor,
        family=check.family,
        signature=check.signature or "",
        command=command,
        error=flatten(redact(check.reason if check.verdict == INCONCLUSIVE else check.error), 400),
    )


def _forget_reapplied(timeline: Timeline, family: str) -> None:
    for id, its_family in timeline.ledger.recall_all("reapplied").items():
        if its_family == family:
            timeline.ledger.remember("reapplied", id, None)


def _adds_nothing(timeline: Timeline, attempt: Attempt) -> bool:
    """A second check that passes on the same change is no second attempt."""
    if attempt.verdict is not Verdict.PASSED:
        return False
    latest = timeline.ledger.marked(mark("file", next(iter(attempt.previews))), 1)
    return any(other.verdict is Verdict.PASSED and other.previews == attempt.previews for other in latest)
