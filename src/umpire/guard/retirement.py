"""Retires the dead ends that a check has proved wrong, each with a receipt."""

from __future__ import annotations

from umpire.guard.ledger import mark
from umpire.guard.presence import is_present
from umpire.guard.verdicts import failures_of, is_failing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.tree import Tree
    from umpire.checks.model import Check, Failure
    from umpire.guard.context import Context

_LATEST, _PER_FILE, _FILES = 50, 20, 40


def retire(context: Context, check: Check, tree: Tree, changed: list[str], gone: list[Failure], command: str) -> None:
    """Looks at the unsolved dead ends, and at those on files that changed since these tests last ran."""
    ledger = context.ledger
    marks = mark("family", check.family), mark("scope", check.scope.key)
    candidates = [each for key in marks for each in ledger.marked(key, _LATEST) if not each.solved_at]
    for path in changed[:_FILES]:
        for as_tokens in (False, True):
            candidates += ledger.marked(mark("parts", path, str(as_tokens)), _PER_FILE)
    for attempt in {each.id: each for each in candidates}.values():
        if attempt.retired_at:
            continue
        origin = attempt.check
        passes = all(is_failing(check, each, origin) is False for each in failures_of(origin))
        if passes and is_present(context, attempt, tree):
            receipt = f"the failing tests passed with this change in place, in `{command}`"
        elif gone and attempt.family == check.family and attempt.is_dead_end and attempt.proof["tree"] == tree.id:
            receipt = f"{gone[0].test or 'an earlier error'} passed with this change in place, in `{command}`"
        else:
            if passes and not attempt.solved_at and attempt.worktree == context.project.worktree:
                ledger.write("solve", context.now, attempt.id)
            continue
        ledger.write("retire", context.now - 1e-4, receipt, attempt.change)
