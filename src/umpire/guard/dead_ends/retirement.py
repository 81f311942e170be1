"""Retires the dead ends that a check has proved wrong, each with a receipt."""

from collections.abc import Sequence

from umpire.changes.roles import holds_runner_settings
from umpire.changes.source import Opaque
from umpire.changes.testcode import beside
from umpire.changes.testcode.bends import bending
from umpire.changes.testcode.model import FailedTest
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.checks.model import Check, Failure
from umpire.guard.account.model import Flake
from umpire.guard.dead_ends.presence import is_present
from umpire.guard.dead_ends.verdicts import failures_of, is_failing
from umpire.guard.store.ledger import Ledger, mark, parts_mark
from umpire.guard.store.records import Attempt
from umpire.guard.timeline import Timeline

_LATEST, _PER_FILE, _FILES = 50, 20, 40


def retire(
    timeline: Timeline, check: Check, tree: Tree, changed: list[str], gone: Sequence[Failure], command: str
) -> None:
    ledger = timeline.ledger
    for attempt in _candidates(ledger, check, changed):
        origin = attempt.check
        passed = [failure for failure in failures_of(origin) if is_failing(check, failure, origin) is False]
        passed = [failure for failure in passed if not _was_bent(timeline, attempt, failure, tree)]
        all_pass = len(passed) == len(failures_of(origin))
        if (all_pass or any(failure.test for failure in passed)) and is_present(timeline, attempt, tree):
            which = "the failing tests" if all_pass else passed[0].test
            _retire(timeline, attempt, f"{which} passed with this change in place, in `{command}`")
        elif gone and attempt.family == check.family and attempt.is_dead_end and attempt.proof.tree == tree.id:
            which = gone[0].test or "an earlier error"
            _retire(timeline, attempt, f"{which} passed with this change in place, in `{command}`")
        elif all_pass and not attempt.solved_at and attempt.worktree == ledger.worktree:
            ledger.write("solve", timeline.now, attempt.id)
    acquit(timeline, check, tree, command)


def acquit(timeline: Timeline, check: Check, tree: Tree, command: str) -> None:
    """Retires the changes that were blamed for a failure which shows without them too."""
    if not check.signature:
        return
    for attempt in timeline.ledger.marked(mark("error", check.signature), _PER_FILE):
        if not attempt.retired_at and _fails_without_it(timeline, attempt, tree):
            _retire(timeline, attempt, f"the same failure occurred without this change, in `{command}`")


def excuse(timeline: Timeline, flake: Flake) -> None:
    """Retires the dead ends that rest on a test which has turned out to be flaky."""
    for attempt in timeline.ledger.marked(mark("family", flake.family), _LATEST):
        if not attempt.retired_at and [failure.key for failure in attempt.check.failures] == [flake.key]:
            _retire(timeline, attempt, f"{flake.test} is flaky: it also passed with this change in place")


def _retire(timeline: Timeline, attempt: Attempt, receipt: str) -> None:
    just_before = timeline.now - 1e-4  # so that it spares the attempt which the present check closes
    timeline.ledger.write("retire", just_before, receipt, attempt.change)


def _candidates(ledger: Ledger, check: Check, changed: list[str]) -> list[Attempt]:
    """The unsolved dead ends, and those on files that changed since these tests last ran."""
    marks = mark("family", check.family), mark("scope", check.scope.key)
    found = [attempt for key in marks for attempt in ledger.marked(key, _LATEST) if not attempt.solved_at]
    for path in changed[:_FILES]:
        for as_tokens in (False, True):
            found += ledger.marked(parts_mark(path, as_tokens), _PER_FILE)
    return list({attempt.id: attempt for attempt in found if not attempt.retired_at}.values())


def _fails_without_it(timeline: Timeline, attempt: Attempt, tree: Tree) -> bool:
    """Whether the failure occurs without the change.

    This applies only to a change made before the failure was first seen: it was no fix, and now it is no cause either.
    """
    if not attempt.proof.first or attempt.source:
        return False
    try:
        origin = timeline.tree(attempt.proof.origin)
        content = timeline.workspace.content
        return all(content(tree, path) == content(origin, path) for path in attempt.previews)
    except Lost:
        return False


def _was_bent(timeline: Timeline, attempt: Attempt, failure: Failure, tree: Tree) -> bool:
    """A test that has been skipped, deselected, removed, loosened or given another value has not passed."""
    if not failure.test:
        return False
    content = timeline.workspace.content
    try:
        failed = timeline.tree(attempt.proof.tree)
        test, its_file = FailedTest(failure.test), next((path for path, _ in failure.places), "")
        for path in filter(holds_runner_settings, timeline.workspace.changed(failed, tree)):
            if beside.deselection(content(failed, path) or "", content(tree, path) or "", test, its_file):
                return True
        for path, line in failure.places[:1]:
            then, now = content(failed, path), content(tree, path)
            if then and then != now and not isinstance(then, Opaque):
                return bending(path, then, now, FailedTest(failure.test, line)) is not None
    except Lost:
        pass
    return False
