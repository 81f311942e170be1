"""Finds what a check is to be compared with, and the tree from which its attempt is measured."""

from dataclasses import dataclass, replace

from umpire.changes.roles import INERT, role_of
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS, Check
from umpire.guard.dead_ends.measure import MAX_FILES
from umpire.guard.dead_ends.presence import is_present
from umpire.guard.dead_ends.progress import got_further
from umpire.guard.dead_ends.verdicts import Comparison, compare, ran_same_tests
from umpire.guard.store.records import Run, Verdict
from umpire.guard.timeline import Timeline

_MAX_UNDONE = 5  # runs to look back over


@dataclass(frozen=True)
class Base:
    """Where an attempt began."""

    run: Run | None  # the last run of the same tests
    tree: Tree
    paths: list[str]  # the files that may have changed since
    origins: list[str]  # trees from before the attempts on the present failures, the latest first


def compare_with_history(timeline: Timeline, check: Check, tree: Tree, history: list[Run]) -> Comparison:
    if check.verdict == INCONCLUSIVE:
        return Comparison(next((run for run in history if run.family == check.family), None), Verdict.PENDING)
    comparison = _compare(timeline, check, tree, history)
    if comparison.verdict in (Verdict.PROGRESSED, Verdict.MIXED):
        return _before_undone_regression(timeline, check, tree, history) or comparison
    return comparison


def base_of(timeline: Timeline, check: Check, tree: Tree, baseline: Run | None, history: list[Run]) -> Base:
    """After a far jump, such as to another branch, an attempt begins at the present commit."""
    try:
        start = timeline.tree(baseline.tree) if baseline else _untested_since(timeline, check, tree, history)
        paths = [path for path in timeline.workspace.changed(start, tree) if role_of(path) != INERT]
        if len(paths) <= MAX_FILES or start.head == tree.head:
            was_red = baseline is not None and baseline.check.verdict == FAIL
            origins = baseline.origins if baseline and was_red else [timeline.keep_tree(start)]
            return Base(baseline, start, paths, origins)
    except Lost:
        pass
    start = tree.committed()
    paths = [path for path in sorted(tree.files) if role_of(path) != INERT]
    return Base(None, start, paths, [timeline.keep_tree(start)])


def _compare(timeline: Timeline, check: Check, tree: Tree, history: list[Run]) -> Comparison:
    comparison = compare(check, tree.id, history)
    if not comparison.verdict.is_failure or not comparison.baseline:
        return comparison
    if not got_further(timeline, comparison.baseline, check, tree):
        return comparison
    verdict = Verdict.PROGRESSED if comparison.verdict is Verdict.FAILED else Verdict.MIXED
    return replace(comparison, verdict=verdict)


def _before_undone_regression(timeline: Timeline, check: Check, tree: Tree, history: list[Run]) -> Comparison | None:
    """Taking a bad guess back is no progress. If only the failures from before it remain, that run is the baseline."""
    earlier = [at for at, run in enumerate(history) if run.family == check.family][1 : _MAX_UNDONE + 1]
    guesses = [attempt for attempt in timeline.ledger.live(_MAX_UNDONE) if attempt.family == check.family]
    for at in earlier:
        since = [attempt for attempt in guesses if attempt.at > history[at].at]
        if not any(attempt.verdict is not Verdict.FAILED for attempt in since):
            continue
        if any(is_present(timeline, attempt, tree) for attempt in since):
            return None
        comparison = _compare(timeline, check, tree, history[at:])
        if comparison.verdict is Verdict.FAILED and comparison.baseline is history[at]:
            return comparison
    return None


def _untested_since(timeline: Timeline, check: Check, tree: Tree, history: list[Run]) -> Tree:
    """The tree to measure from, for tests that have not run before. Changes that passed other tests are left out."""
    kin = [run for run in history if run.family == check.family]
    test_files = {failure.places[0][0] for failure in check.failures if failure.test and failure.places}
    for at, run in enumerate(kin):
        if run.check.verdict != PASS:
            continue
        passed = timeline.tree(run.tree)
        was_fixed = any(old.check.verdict == FAIL and ran_same_tests(old.check, run.check) for old in kin[at + 1 :])
        if was_fixed or not test_files.isdisjoint(timeline.workspace.changed(passed, tree)):
            return passed
    return timeline.first_tree()
