"""Whether a dead end is in the files."""

from __future__ import annotations

from umpire.changes.outline import EXISTENCE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.part import Part
    from umpire.changes.statement import Statement
    from umpire.changes.tree import Tree
    from umpire.guard.context import Context
    from umpire.guard.records import Attempt


def statements_at(context: Context, attempt: Attempt, part: Part, content: str | None) -> list[Statement] | None:
    """A part's definition in one version of its file; None if that version does not parse and the part's did."""
    outline = context.outlines.of(part.path, content, as_tokens=part.as_tokens)
    if outline.as_tokens != part.as_tokens and part.place != EXISTENCE:
        return None
    return outline.statements(part.place, prints=attempt.proof["prints"])


def holds(context: Context, attempt: Attempt, part: Part, content: str | None) -> bool:
    statements = statements_at(context, attempt, part, content)
    return statements is not None and part.is_in([each.key for each in statements])


def is_present(context: Context, attempt: Attempt, tree: Tree | None = None) -> bool:
    """In a snapshot or, without one, on disk."""
    workspace = context.workspace
    return bool(attempt.parts) and all(
        holds(context, attempt, part, workspace.content(tree, part.path) if tree else workspace.read(part.path))
        for part in attempt.parts
    )
