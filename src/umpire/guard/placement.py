"""Decides which version of the files a check has tested."""

from dataclasses import dataclass

from umpire.changes.roles import is_code
from umpire.changes.tree import Tree
from umpire.guard.account.conversation import Conversation
from umpire.guard.calls import Call, Start
from umpire.guard.store.records import Role
from umpire.guard.timeline import Timeline

CHANGED_BY_THE_CALL = "the same call changed the files, so what it tested is unknown"
CHANGED_MEANWHILE = "the files changed while it ran, so what it tested is unknown"


@dataclass(frozen=True)
class Placement:
    tree: Tree
    at: float
    role: Role = Role.WORK
    doubt: str = ""  # why the tree may not be the one that it tested


def place(conversation: Conversation, call: Call, start: Start, now: Tree) -> Placement:
    """`now` holds the files after the call."""
    timeline = conversation.timeline
    began = timeline.ledger.tree(start.tree) if start.tree else None
    if call.tests_a_stash:
        return Placement(_stashed(timeline, now) if call.unstashes else now, timeline.now, Role.BASELINE)
    if call.writes_between_checks or (call.writes_after_checks and not began):
        return Placement(now, timeline.now, Role.UNPLACED, CHANGED_BY_THE_CALL)
    role = Role.BASELINE if conversation.get("is stashed") else Role.WORK
    if began and start.started and (call.writes_after_checks or start.command):
        return Placement(began, start.started, role)
    if start.started and _changed_meanwhile(timeline, start.started, began, now):
        return Placement(began or now, timeline.now, Role.UNPLACED, CHANGED_MEANWHILE)
    return Placement(now, timeline.now, role)


def _stashed(timeline: Timeline, tree: Tree) -> Tree:
    """A stash leaves only the files that were never committed."""
    committed = tree.committed()
    new = {path: id for path, id in tree.files.items() if timeline.workspace.content(committed, path) is None}
    return Tree(tree.head, new, tree.setup)


def _changed_meanwhile(timeline: Timeline, started: float, then: Tree | None, now: Tree) -> bool:
    """Whether code changed while a check ran. A formatter that the check itself runs changes none."""
    edited = timeline.ledger.editors_since(started)
    if then is None:
        return bool(edited)
    workspace = timeline.workspace
    paths = [path for path in workspace.changed(then, now) if is_code(path) or path in edited]
    return any(
        timeline.outlines.differ(path, workspace.content(then, path), workspace.content(now, path)) for path in paths
    )
