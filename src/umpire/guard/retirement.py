"""Retires the dead ends that a check has proved wrong, each with a receipt."""

from __future__ import annotations

from umpire.changes.workspace import Lost
from umpire.guard.ledger import mark, parts_mark
from umpire.guard.presence import is_present
from umpire.guard.verdicts import failures_of, is_failing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.tree import Tree
    from umpire.checks.model import Check, Failure
    from umpire.guard.context import Context
    from umpire.guard.records import Attempt

_SILENCERS = ("skip", "xfail", "expectedfailure", "xit(", "xtest(", ".todo", ".only", "[ignore", "@disabled", "pending")
_LATEST, _PER_FILE, _FILES = 50, 20, 40


def retire(context: Context, check: Check, tree: Tree, changed: list[str], gone: list[Failure], command: str) -> None:
    """Looks at the unsolved dead ends, and at those on files that changed since these tests last ran."""
    ledger = context.ledger
    marks = mark("family", check.family), mark("scope", check.scope.key)
    candidates = [each for key in marks for each in ledger.marked(key, _LATEST) if not each.solved_at]
    for path in changed[:_FILES]:
        for as_tokens in (False, True):
            candidates += ledger.marked(parts_mark(path, as_tokens), _PER_FILE)
    for attempt in {each.id: each for each in candidates}.values():
        if attempt.retired_at:
            continue
        origin = attempt.check
        passes = all(is_failing(check, each, origin) is False for each in failures_of(origin))
        passes = passes and not _was_silenced(context, attempt, tree)
        if passes and is_present(context, attempt, tree):
            receipt = f"the failing tests passed with this change in place, in `{command}`"
        elif gone and attempt.family == check.family and attempt.is_dead_end and attempt.proof["tree"] == tree.id:
            receipt = f"{gone[0].test or 'an earlier error'} passed with this change in place, in `{command}`"
        else:
            if passes and not attempt.solved_at and attempt.worktree == context.project.worktree:
                ledger.write("solve", context.now, attempt.id)
            continue
        ledger.write("retire", context.now - 1e-4, receipt, attempt.change)


def _was_silenced(context: Context, attempt: Attempt, tree: Tree) -> bool:
    """Whether a failing test has since been skipped or removed. Most runners do not say which tests they left out."""
    try:
        failed = context.tree(attempt.proof["tree"])
        for failure in attempt.check.failures:
            for path, _ in failure.places[:1] if failure.test else ():
                then, now = (context.workspace.content(each, path) or "" for each in (failed, tree))
                name = failure.key.rpartition("::")[2].partition("[")[0]
                if name in then and name not in now:
                    return True
                if then != now and any(now.lower().count(sign) > then.lower().count(sign) for sign in _SILENCERS):
                    return True
    except Lost:
        pass
    return False
