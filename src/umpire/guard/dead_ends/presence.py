"""Whether a dead end is in the files."""

from umpire.changes.syntax.outline import EXISTENCE
from umpire.changes.syntax.part import Part
from umpire.changes.syntax.statement import Statement
from umpire.changes.tree import Tree
from umpire.guard.store.records import Attempt
from umpire.guard.timeline import Timeline


def statements_at(timeline: Timeline, attempt: Attempt, part: Part, content: str | None) -> list[Statement] | None:
    """A part's definition in one version of its file; None if that version does not parse and the part's did."""
    outline = timeline.outlines.of(part.path, content, as_tokens=part.as_tokens)
    if outline.as_tokens != part.as_tokens and part.place != EXISTENCE:
        return None
    return outline.statements(part.place, prints=attempt.proof.prints)


def holds(timeline: Timeline, attempt: Attempt, part: Part, content: str | None) -> bool:
    statements = statements_at(timeline, attempt, part, content)
    return statements is not None and part.is_in([statement.key for statement in statements])


def is_present(timeline: Timeline, attempt: Attempt, tree: Tree | None = None) -> bool:
    """In a snapshot or, without one, in the files as they are."""
    workspace = timeline.workspace
    return bool(attempt.parts) and all(
        holds(timeline, attempt, part, workspace.content(tree, part.path) if tree else workspace.read(part.path))
        for part in attempt.parts
    )
