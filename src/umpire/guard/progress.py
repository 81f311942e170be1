"""Whether a test that still fails has got further than it did."""

from __future__ import annotations

from umpire.changes.diff import align
from umpire.changes.workspace import Lost
from umpire.guard.focus import is_test_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.tree import Tree
    from umpire.checks.model import Check, Failure
    from umpire.guard.context import Context
    from umpire.guard.records import Run


def got_further(context: Context, earlier: Run, check: Check, tree: Tree) -> bool:
    """It stops at a later line of its own or, where a test goes on after a failed assertion, fails fewer of them."""
    before = {each.key: each for each in earlier.check.failures if each.test}
    pairs = [(before[each.key], each) for each in check.failures if each.key in before]
    if not check.partial and any(0 < now.assertions < then.assertions for then, now in pairs):
        return True
    try:
        return any(
            _stops_later(context, then, now, (context.tree(earlier.tree), tree))
            for then, now in pairs
            if now.places and then.places != now.places
        )
    except Lost:
        return False


def _stops_later(context: Context, then: Failure, now: Failure, trees: tuple[Tree, Tree]) -> bool:
    path = now.places[0][0]
    old, new = (context.workspace.content(tree, path) or "" for tree in trees)
    moved = align(old.split("\n"), new.split("\n"))
    was = {moved[line - 1] + 1 for file, line in then.places if file == path and line - 1 in moved}
    lines = {line for file, line in now.places if file == path and line}
    if not (was - lines and lines - was):
        return False
    outline = context.outlines.of(path, new)
    left, reached = (
        [line for line in group if is_test_code(outline, outline.place_at(line))]
        for group in (was - lines, lines - was)
    )
    return bool(left and reached) and max(reached) > min(left)
