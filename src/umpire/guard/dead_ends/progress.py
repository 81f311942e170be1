"""Whether a test that still fails has got further than it did."""

from umpire.changes.diff import align
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.checks.model import Check, Failure
from umpire.guard.dead_ends.focus import is_test_code
from umpire.guard.store.records import Run
from umpire.guard.timeline import Timeline


def got_further(timeline: Timeline, earlier: Run, check: Check, tree: Tree) -> bool:
    """It stops at a later line of its own or, where a test goes on after a failed assertion, fails fewer of them."""
    before = {failure.key: failure for failure in earlier.check.failures if failure.test}
    pairs = [(before[failure.key], failure) for failure in check.failures if failure.key in before]
    if not check.partial and any(0 < now.assertions < then.assertions for then, now in pairs):
        return True
    try:
        return any(
            _stops_later(timeline, then, now, timeline.tree(earlier.tree), tree)
            for then, now in pairs
            if now.places and then.places != now.places
        )
    except Lost:
        return False


def _stops_later(timeline: Timeline, then: Failure, now: Failure, old_tree: Tree, new_tree: Tree) -> bool:
    path = now.places[0][0]
    old = timeline.workspace.content(old_tree, path) or ""
    new = timeline.workspace.content(new_tree, path) or ""
    was = {line for file, line in then.places if file == path and line}
    if old != new:
        moved = align(old.split("\n"), new.split("\n"))
        was = {moved[line - 1] + 1 for line in was if line - 1 in moved}
    lines = {line for file, line in now.places if file == path and line}
    if not (was - lines and lines - was):
        return False
    outline = timeline.outlines.of(path, new)
    left = [line for line in was - lines if is_test_code(outline, outline.place_at(line))]
    reached = [line for line in lines - was if is_test_code(outline, outline.place_at(line))]
    return bool(left and reached) and max(reached) > min(left)
