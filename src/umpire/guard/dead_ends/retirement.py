"""Retires the dead ends that a check has proved wrong, each with a receipt."""

from collections.abc import Sequence

from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.checks.model import Check, Failure
from umpire.guard.dead_ends.presence import is_present
from umpire.guard.dead_ends.verdicts import failures_of, is_failing
from umpire.guard.store.ledger import Ledger, mark, parts_mark
from umpire.guard.store.records import Attempt
from umpire.guard.timeline import Timeline

_SILENCERS = ("skip", "xfail", "expectedfailure", "xit(", "xtest(", ".todo", ".only", "[ignore", "@disabled", "pending")
_LATEST, _PER_FILE, _FILES = 50, 20, 40


def retire(
    timeline: Timeline, check: Check, tree: Tree, changed: list[str], gone: Sequence[Failure], command: str
) -> None:
    ledger = timeline.ledger
    for attempt in _candidates(ledger, check, changed):
        origin = attempt.check
        passes = all(is_failing(check, failure, origin) is False for failure in failures_of(origin))
        passes = passes and not _was_silenced(timeline, attempt, tree)
        if passes and is_present(timeline, attempt, tree):
            receipt = f"the failing tests passed with this change in place, in `{command}`"
        elif gone and attempt.family == check.family and attempt.is_dead_end and attempt.proof.tree == tree.id:
            receipt = f"{gone[0].test or 'an earlier error'} passed with this change in place, in `{command}`"
        elif _fails_without_it(timeline, attempt, check, tree):
            receipt = f"the same failure showed without this change, in `{command}`"
        else:
            if passes and not attempt.solved_at and attempt.worktree == ledger.worktree:
                ledger.write("solve", timeline.now, attempt.id)
            continue
        ledger.write("retire", timeline.now - 1e-4, receipt, attempt.change)  # not the attempt that this check closes


def _candidates(ledger: Ledger, check: Check, changed: list[str]) -> list[Attempt]:
    """The unsolved dead ends, and those on files that changed since these tests last ran."""
    marks = mark("family", check.family), mark("scope", check.scope.key)
    found = [attempt for key in marks for attempt in ledger.marked(key, _LATEST) if not attempt.solved_at]
    for path in changed[:_FILES]:
        for as_tokens in (False, True):
            found += ledger.marked(parts_mark(path, as_tokens), _PER_FILE)
    return list({attempt.id: attempt for attempt in found if not attempt.retired_at}.values())


def _fails_without_it(timeline: Timeline, attempt: Attempt, check: Check, tree: Tree) -> bool:
    """A change that was made before its failure had been seen was no fix for it. It has now proved no cause either."""
    if not attempt.proof.first or attempt.signature != check.signature or attempt.source:
        return False
    try:
        origin = timeline.tree(attempt.proof.origin)
        content = timeline.workspace.content
        return all(content(tree, path) == content(origin, path) for path in attempt.previews)
    except Lost:
        return False


def _was_silenced(timeline: Timeline, attempt: Attempt, tree: Tree) -> bool:
    """Whether a failing test has since been skipped or removed. Most runners do not say which tests they left out."""
    content = timeline.workspace.content
    try:
        failed = timeline.tree(attempt.proof.tree)
        for failure in attempt.check.failures:
            if not failure.test or not failure.places:
                continue
            path = failure.places[0][0]
            then, now = content(failed, path) or "", content(tree, path) or ""
            name = failure.key.rpartition("::")[2].partition("[")[0]
            if name in then and name not in now:
                return True
            if then != now and any(now.lower().count(sign) > then.lower().count(sign) for sign in _SILENCERS):
                return True
    except Lost:
        pass
    return False
